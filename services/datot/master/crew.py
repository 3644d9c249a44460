"""The workers of one attempt at a job, and the master's calls to them."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Self

from datot.cluster.outcomes import DEADLINE, raise_fault
from datot.errors import DatotError
from datot.master.leadership import Leadership
from datot.master.roster import Member, Roster
from datot.rpc.connection import Connection
from datot.v1.worker_pb2 import Epoch, Outcome, Turn, TurnRequest

RELEASE_DEADLINE = 1.0
CHECKS_APART = 0.1

Requests = Mapping[Member, Any]


class LostError(DatotError):
    """A worker has died, frozen or become unreachable."""


class StalledError(DatotError):
    """The workers answer, but do nothing."""


class Crew:
    def __init__(
        self,
        mappers: Sequence[Member],
        reducers: Sequence[Member],
        roster: Roster,
        leadership: Leadership,
        stall: float,
        check: Callable[[], None],
    ) -> None:
        """`check` is called while workers are waited for, and raises to abandon them."""
        self.mappers, self.reducers = list(mappers), list(reducers)
        self.epoch = Epoch()
        self._roster, self._leadership, self._stall, self._check = roster, leadership, stall, check
        self._pool = ThreadPoolExecutor(len(mappers) + len(reducers), "datot-call")
        self._connections: dict[Member, Connection] = {}
        self._turns = 0

    def __enter__(self) -> Self:
        self._roster.at_work = [member.post for member in self.members]
        return self

    def __exit__(self, *_: object) -> None:
        self._roster.at_work = []
        self._dismiss()
        self._pool.shutdown()

    @property
    def members(self) -> list[Member]:
        return self.mappers + self.reducers

    def begin_epoch(self) -> None:
        self._dismiss()
        self.epoch = self._leadership.claim()
        self._connections = {member: member.post.connect(self._roster.credentials) for member in self.members}

    def call(self, method: str, requests: Requests) -> list[Outcome]:
        """Call some members at once. The first failure is raised, and the epoch is of no more use after it."""
        self._turns += 1
        for request in requests.values():
            request.turn.CopyFrom(Turn(epoch=self.epoch, number=self._turns))
        began = time.monotonic()
        calls = [self._pool.submit(self._call, member, method, request) for member, request in requests.items()]
        while True:
            done, running = wait(calls, CHECKS_APART, FIRST_EXCEPTION)
            # What follows from a failure elsewhere is the least telling.
            for error in sorted(filter(None, (call.exception() for call in done)), key=_is_echo):
                raise error
            if not running:
                return [call.result() for call in calls]
            self._check()
            self._watch(began)

    def _call(self, member: Member, method: str, request: Any) -> Outcome:
        try:
            outcome: Outcome = self._connections[member].call(method, request, DEADLINE)
        except DatotError as error:
            raise LostError(f"{member.post.role} {error}") from error
        return raise_fault(outcome)

    def _watch(self, began: float) -> None:
        answering, busy_at = self._roster.answering, began
        for member in self.members:
            present = answering.get(member.post)
            if present is None or present != member:
                raise LostError(f"{member.post} is lost: {self._roster.silent.get(member.post, 'it was restarted')}")
            busy_at = max(busy_at, present.busy_at)
        if time.monotonic() - busy_at > self._stall:
            raise StalledError(f"the workers have done nothing for {self._stall:g} seconds")

    def _dismiss(self) -> None:
        """A worker ends its epoch when a call is cancelled. An idle one must be told, to free its memory."""

        def release(member: Member) -> None:
            request = TurnRequest(turn=Turn(epoch=self.epoch))
            with suppress(DatotError), member.post.connect(self._roster.credentials) as connection:
                connection.call("Release", request, RELEASE_DEADLINE)

        connections, self._connections = self._connections, {}
        for connection in connections.values():
            connection.close()
        list(self._pool.map(release, [member for member in connections if member.post in self._roster.answering]))


def _is_echo(error: BaseException) -> bool:
    return type(error) is DatotError
