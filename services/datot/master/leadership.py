"""Which master runs the jobs: the newest to start, or an older one if that falls silent."""

import secrets
import threading
import time
from contextlib import suppress

from datot.cluster.epochs import claim_epoch, latest_epoch
from datot.master import metrics
from datot.rpc.logs import log
from datot.store import AccessError, MissingKeyError, Store
from datot.v1.worker_pb2 import Epoch

_CLUSTER, _HEARTBEAT = "cluster", "heartbeat"


class Deposed(Exception):
    """This master must leave the job to another."""


class Leadership:
    def __init__(self, state: Store, patience: float) -> None:
        self._state, self._patience = state, patience
        self._name = secrets.token_hex(8).encode()
        self._lock = threading.Lock()
        self._claiming = False  # whether the next epoch may be ours already, from a claim that seemed to fail
        self._heard = b"", time.monotonic()
        state.create(_CLUSTER, self._name)
        self._cluster = bytes(state.get(_CLUSTER)).decode()
        self._epoch, self.leading = 0, False
        while not self.leading:
            self._take_over()

    def claim(self) -> Epoch:
        """Begin an epoch, which ends all earlier ones."""
        with self._lock:
            if self.leading:
                self._claiming = True
                self._lead(claim_epoch(self._state, self._epoch + 1, self._name))
                self._epoch, self._claiming = self._epoch + 1, False
            if not self.leading:
                raise Deposed
            return Epoch(cluster=self._cluster, number=self._epoch)

    def tick(self) -> None:
        with self._lock:
            if self.leading:
                self._lead(latest_epoch(self._state) <= self._epoch + self._claiming)
            if self.leading:
                self._state.put(_HEARTBEAT, secrets.token_hex(8).encode())
            elif self._leader_is_silent():
                self._take_over()

    def _leader_is_silent(self) -> bool:
        beat = b""
        try:
            with suppress(MissingKeyError):
                beat = bytes(self._state.get(_HEARTBEAT))
        except AccessError:  # Then the leader cannot be heard either.
            beat = secrets.token_bytes(8)
        if beat != self._heard[0]:
            self._heard = beat, time.monotonic()
        return time.monotonic() - self._heard[1] > self._patience

    def _take_over(self) -> None:
        self._epoch = latest_epoch(self._state) + 1
        self._lead(claim_epoch(self._state, self._epoch, self._name))

    def _lead(self, leading: bool) -> None:
        if leading != self.leading:
            log("leading" if leading else "standing by")
            self._heard = b"", time.monotonic()
        self.leading = leading
        metrics.LEADING.set(leading)
