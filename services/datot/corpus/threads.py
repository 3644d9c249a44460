"""Running a step's independent parts on threads. Arrow, NumPy and the URL scanner release the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def mapped(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, ended: threading.Event | None = None
) -> Iterator[Result]:
    """Like `map`, and in its order, with no more items in hand than it takes to keep the threads busy.

    Long work should watch `ended`, which is set when an error or Ctrl-C makes its result useless.
    """
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads, "datot-read")
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        if ended:
            ended.set()
        pool.shutdown(cancel_futures=True)


def ranges(size: int, parts: int) -> list[range]:
    """range(size) in at most this many nearly equal parts."""
    parts = max(1, min(size, parts))
    return [range(size * part // parts, size * (part + 1) // parts) for part in range(parts)]
