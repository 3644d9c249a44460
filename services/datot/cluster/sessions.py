"""A worker's part in one epoch, and the rules that make a master's calls safe to repeat and to abandon."""

import os
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any, Generic, TypeVar

import grpc

from datot.cluster import metrics
from datot.cluster.epochs import EpochOverError
from datot.cluster.outcomes import FORESEEN, failure
from datot.rpc.logs import log
from datot.rpc.server import Server
from datot.v1.worker_pb2 import Epoch, Outcome, StatusRequest, StatusResponse, Turn, TurnRequest

Held = TypeVar("Held")


class Session(Generic[Held]):
    def __init__(self, epoch: Epoch) -> None:
        self.epoch = epoch
        self.closed = False
        self._held: Held | None = None
        self._closers: list[Callable[[], object]] = []
        self._closing = threading.Lock()
        self._turn = threading.Lock()
        self._last = 0, Outcome()

    @property
    def held(self) -> Held:
        held = self._held
        if held is None:
            raise EpochOverError("the worker holds nothing for this epoch; it may have been restarted")
        return held

    def hold(self, held: Held) -> None:
        self._held = held
        self.on_close(lambda: setattr(self, "_held", None))

    def on_close(self, closer: Callable[[], object]) -> None:
        """Closers run last first. They must not block."""
        with self._closing:
            self._closers.append(closer)
        if self.closed:
            self.close()
            self.check()

    def check(self) -> None:
        if self.closed:
            raise EpochOverError

    def close(self) -> None:
        with self._closing:
            self.closed, closers, self._closers = True, self._closers, []
        for closer in reversed(closers):
            closer()

    def once(self, number: int, work: Callable[[], Outcome]) -> Outcome:
        with self._turn:
            if number < self._last[0]:
                raise EpochOverError("a later turn has been taken")
            if number > self._last[0]:
                self._last = number, self.outcome_of(work)
            return self._last[1]

    def outcome_of(self, work: Callable[[], Outcome | None]) -> Outcome:
        """A failure leaves the session open, so that its cause reaches the master before its echoes do."""
        try:
            self.check()
            return work() or Outcome()
        except Exception as error:
            if self.closed:
                return failure(EpochOverError("the worker lost a peer, or was told to stop"))
            if isinstance(error, FORESEEN):
                return failure(error)
            raise


class Worker(Generic[Held]):
    """The methods that the Mapper and Reducer services have in common."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._instance, self._version = secrets.token_hex(8), version("datot")
        self._lock = threading.Lock()
        self._session: Session[Held] = Session(Epoch())

    def Status(self, request: StatusRequest, context: Any) -> StatusResponse:
        return StatusResponse(
            instance=self._instance, threads=self.threads, cpu_seconds=time.process_time(), version=self._version
        )

    def Release(self, request: TurnRequest, context: Any) -> Outcome:
        with suppress(EpochOverError):
            self.session(request.turn.epoch).close()
        return Outcome()

    def session(self, epoch: Epoch) -> Session[Held]:
        with self._lock:
            present = self._session.epoch
            if epoch.cluster == present.cluster and epoch.number < present.number:
                log("refused an old epoch", epoch=epoch.number)
                raise EpochOverError
            if epoch != present:
                self._session.close()
                self._session = Session(Epoch(cluster=epoch.cluster, number=epoch.number))
                self._session.on_close(lambda: metrics.SWEEP.set(0))
                log("epoch", epoch=epoch.number)
            return self._session

    def take(self, turn: Turn, context: grpc.ServicerContext, work: Callable[[Session[Held]], Any]) -> Outcome:
        """Do a turn's work, which returns an `Outcome` or nothing. If the caller leaves meanwhile, the epoch ends."""
        done = False
        try:
            session = self.session(turn.epoch)
            if not context.add_callback(lambda: None if done else session.close()):  # The caller has left already.
                session.close()
            return session.once(turn.number, lambda: work(session))
        except EpochOverError as error:
            return failure(error)
        finally:
            done = True

    def serve(self, server: Server, warm_up: Callable[[], None]) -> None:
        def end_with_server() -> None:
            server.stopping.wait()
            self._session.close()

        threading.Thread(target=end_with_server, daemon=True).start()
        server.run(warm_up)
        os._exit(0)  # Python would wait for threads that are still busy with the abandoned epoch.
