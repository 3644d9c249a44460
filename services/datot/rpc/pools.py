"""The threads that calls run on. Each kind of call has its own, so that none can starve another."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from time import perf_counter
from typing import Any

from datot.rpc.metrics import Meter

# The handler running on this thread leaves its status code here.
outcome = threading.local()


class Pool:
    """Threads that start on demand. They are daemons, so that a stuck handler cannot keep the process alive."""

    def __init__(self, threads: int, capacity: float, timed: bool = True) -> None:
        self._threads = threads
        self._capacity = capacity
        self._timed = timed
        self._started = 0
        self._open: deque[None] = deque()  # A counter that needs no lock.
        self._calls: SimpleQueue[Any] = SimpleQueue()

    def is_full(self) -> bool:
        return len(self._open) >= self._capacity

    def run(self, meter: Meter, work: Callable[..., Any], args: tuple[Any, ...]) -> Future[None]:
        """Only gRPC's polling thread calls this."""
        meter.started += 1
        self._open.append(None)
        if self._started < self._threads and self._started < len(self._open):
            self._started += 1
            threading.Thread(target=self._work, name="datot-call", daemon=True).start()
        done: Future[None] = Future()
        self._calls.put((meter, perf_counter(), work, args, done))
        return done

    def close(self) -> None:
        for _ in range(self._started):
            self._calls.put(None)

    def _work(self) -> None:
        while call := self._calls.get():
            meter, arrived, work, args, done = call
            outcome.code = "CANCELLED"  # If the caller gives up, the handler never starts or never ends.
            work(*args)  # gRPC's own wrapper, which raises nothing.
            self._open.pop()
            meter.finish(outcome.code, perf_counter() - arrived if self._timed else None)
            done.set_result(None)
            del call, work, args


class Entrance(ThreadPoolExecutor):
    """One method's way into a pool, in the shape that gRPC demands of a handler's own executor."""

    def __init__(self, pool: Pool, meter: Meter) -> None:
        super().__init__()
        self._pool = pool
        self._meter = meter

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._pool.run(self._meter, fn, args)
