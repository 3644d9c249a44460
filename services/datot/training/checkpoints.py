"""A run's checkpoints and saved samples. A checkpoint counts once its schedule, which is written last, exists."""

import time

from datot.errors import StoreError
from datot.store import Store
from datot.training.schedule import Schedule
from datot.training.workers import Workers

CHECKPOINTS = "checkpoints"
_SCHEDULE = "schedule.json"
LEAST_SECONDS_APART = 2.0
MOST_SHARE_OF_TIME = 0.02


class Checkpoints:
    def __init__(self, out: Store, run: str, resumable: bool = True, epoch: int = 0) -> None:
        """A master gives its epoch, so that it never writes into another master's checkpoint."""
        self._store, self._resumable, self._epoch = out.child(f"{CHECKPOINTS}/{run}"), resumable, epoch
        self.saved_at = time.monotonic()
        self._saved_sweep = 0
        self._due = self.saved_at + LEAST_SECONDS_APART

    def latest(self, fresh: Schedule) -> tuple[Schedule, Store] | None:
        for name in reversed(self._store.names("sweeps")):
            checkpoint = self._store.child(f"sweeps/{name}")
            if _SCHEDULE in checkpoint.names():
                try:
                    schedule = fresh.resumed(bytes(checkpoint.get(_SCHEDULE)))
                except (ValueError, KeyError, TypeError) as error:
                    raise StoreError(f"{checkpoint}/{_SCHEDULE} is damaged") from error
                self._saved_sweep = schedule.done
                return schedule, checkpoint
        return None

    def exist(self) -> bool:
        return bool(self._store.names("sweeps"))

    def save_if_due(self, schedule: Schedule, workers: Workers) -> None:
        if self._resumable and time.monotonic() >= self._due:
            self.save(schedule, workers)

    def save(self, schedule: Schedule, workers: Workers) -> None:
        if schedule.done == self._saved_sweep:
            return
        began, sweep = time.monotonic(), f"{schedule.done:07}"
        checkpoint = self._store.child(f"sweeps/{sweep}-{self._epoch}")
        workers.save_assignments(checkpoint)
        workers.save_parameters(checkpoint)
        checkpoint.put(_SCHEDULE, schedule.progress().encode())
        for older in self._store.names("sweeps"):
            if older < sweep:
                self._store.delete(f"sweeps/{older}/{_SCHEDULE}")  # First, so that no half of it counts.
                self._store.clear(f"sweeps/{older}")
        self.saved_at, self._saved_sweep = time.monotonic(), schedule.done
        self._due = self.saved_at + max(LEAST_SECONDS_APART, (self.saved_at - began) / MOST_SHARE_OF_TIME)

    def sample(self, sweep: int) -> Store:
        """Where an averaged sweep's assignments wait for the read-out. Every attempt writes the same there."""
        return self._store.child(f"samples/{sweep:07}")

    def discard(self) -> None:
        self._store.clear("")
        self._saved_sweep = 0
