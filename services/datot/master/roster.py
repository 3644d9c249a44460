"""Which of the fleet's workers answer, and whether they are busy."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import NamedTuple

from datot.errors import DatotError
from datot.master import metrics
from datot.master.fleet import Fleet
from datot.rpc.connection import Connection
from datot.rpc.credentials import Credentials
from datot.rpc.logs import log
from datot.v1 import mapper_pb2, reducer_pb2
from datot.v1.worker_pb2 import StatusRequest

MAPPER, REDUCER = "mapper", "reducer"
VERSION = version("datot")
_SERVICES = {
    MAPPER: mapper_pb2.DESCRIPTOR.services_by_name["Mapper"],
    REDUCER: reducer_pb2.DESCRIPTOR.services_by_name["Reducer"],
}
IDLE_SHARE = 0.01  # of a core: answering the master and Prometheus takes less
BURST = 0.05  # seconds of CPU beyond that share, which one scrape or probe does not reach
SECOND_CHANCE = 1.0  # seconds for a worker that did not answer last time, since everyone waits for it


class Post(NamedTuple):
    role: str
    address: str

    def __str__(self) -> str:
        return f"{self.role} {self.address}"

    def connect(self, credentials: Credentials) -> Connection:
        return Connection(self.address, _SERVICES[self.role], credentials, retry=False)


@dataclass(frozen=True)
class Member:
    """One process. A restart at the same address makes another member."""

    post: Post
    instance: str
    threads: int
    cpu_seconds: float = field(compare=False)
    seen_at: float = field(compare=False)
    busy_at: float = field(compare=False)
    excess: float = field(compare=False)  # CPU seconds beyond the idle share, since `busy_at`


class Roster:
    def __init__(self, fleet: Fleet, credentials: Credentials, patience: float) -> None:
        self.fleet, self.credentials, self._patience = fleet, credentials, patience
        self.answering: dict[Post, Member] = {}
        self.silent: dict[Post, str] = {}  # with the reason
        self.available: list[Member] = []  # listed and answering
        self.changed_at = time.monotonic()
        self.at_work: list[Post] = []  # These are watched even when the fleet no longer lists them.
        self._connections: dict[Post, Connection] = {}
        self._pool = ThreadPoolExecutor(64, "datot-survey")
        self._lock = threading.Lock()

    def survey(self) -> None:
        with self._lock:
            listed = [Post(MAPPER, address) for address in self.fleet.mappers()]
            listed += [Post(REDUCER, address) for address in self.fleet.reducers()]
            posts = list(dict.fromkeys([*listed, *self.at_work]))
            found = dict(zip(posts, self._pool.map(self._ask, posts), strict=True))
            silent = {post: reason for post, reason in found.items() if isinstance(reason, str)}
            for post in silent.keys() - self.silent.keys():
                log("a worker does not answer", logging.WARNING, worker=str(post), reason=silent[post])
            self.silent = silent
            self.answering = {post: member for post, member in found.items() if isinstance(member, Member)}
            for post in self._connections.keys() - self.answering.keys():  # The next connection has no back-off.
                self._connections.pop(post).close()
            # One process may be listed under two names.
            members = {member.instance: member for post in listed if (member := self.answering.get(post))}
            if set(members.values()) != set(self.available):
                self.changed_at = time.monotonic()
            self.available = list(members.values())
            for role in _SERVICES:
                metrics.WORKERS.labels(role).set(len(self.of(role)))

    def of(self, role: str) -> list[Member]:
        return [member for member in self.available if member.post.role == role]

    def _ask(self, post: Post) -> Member | str:
        timeout = min(self._patience, SECOND_CHANCE) if post in self.silent else self._patience
        try:
            if post not in self._connections:
                self._connections[post] = post.connect(self.credentials)
            status = self._connections[post].call("Status", StatusRequest(), timeout)
        except DatotError as error:
            return str(error)
        if status.version != VERSION:
            return f"it runs datot {status.version}, and the master runs {VERSION}"
        now, before = time.monotonic(), self.answering.get(post)
        busy_at, excess = now, 0.0
        if before:
            used = before.excess + status.cpu_seconds - before.cpu_seconds - IDLE_SHARE * (now - before.seen_at)
            if used < BURST:
                busy_at, excess = before.busy_at, max(used, 0)
        return Member(post, status.instance, max(status.threads, 1), status.cpu_seconds, now, busy_at, excess)
