"""A run's checkpoints and saved samples. A checkpoint counts once its schedule, which is written last, exists.

Whoever finishes in a location deletes all checkpoints there, since an abandoned one looks like any other. So a run
keeps the samples that it needs in a private store, and its checkpoints hold copies.
"""

import time
from contextlib import suppress

from datot.errors import StoreError
from datot.store import Store
from datot.training.schedule import Schedule
from datot.training.workers import Workers

CHECKPOINTS = "checkpoints"
_SCHEDULE = "schedule.json"
_SAMPLES = "samples"
_PAUSE_SECONDS = 0.5
LEAST_SECONDS_APART = 2.0
MOST_SHARE_OF_TIME = 0.02


class Checkpoints:
    def __init__(
        self, out: Store, run: str, resumable: bool = True, epoch: int = 0, private: Store | None = None
    ) -> None:
        """A master gives its epoch, so that it never writes into another master's checkpoint.

        It gives no private store, as it holds none of the corpus. To a job, lost samples are a fault like any other.
        """
        self._private = private
        self._store, self._resumable, self._epoch = out.child(f"{CHECKPOINTS}/{run}"), resumable, epoch
        self.saved_at = time.monotonic()
        self.resumed = False  # Whether the run has read anything of an earlier one's.
        self._saved_sweep = 0
        self._due = self.saved_at + LEAST_SECONDS_APART

    def latest(self, fresh: Schedule) -> tuple[Schedule, Store] | None:
        for name in reversed(self._store.names("sweeps")):
            self.resumed, checkpoint = True, self._store.child(f"sweeps/{name}")
            if _SCHEDULE in checkpoint.names():
                try:
                    schedule = fresh.resumed(bytes(checkpoint.get(_SCHEDULE)))
                except (ValueError, KeyError, TypeError) as error:
                    raise StoreError(f"{checkpoint}/{_SCHEDULE} is damaged") from error
                self._saved_sweep = schedule.done
                if self._private:
                    _copy_samples(self._store, self._private)
                return schedule, checkpoint
        return None

    def save_if_due(self, schedule: Schedule, workers: Workers) -> None:
        if self._resumable and time.monotonic() >= self._due:
            self.save(schedule, workers)

    def save(self, schedule: Schedule, workers: Workers) -> None:
        if schedule.done == self._saved_sweep:
            return
        if self._private:
            with suppress(StoreError):  # Another run may be deleting the folder. A second failure is the store's.
                return self._write(schedule, workers)
            time.sleep(_PAUSE_SECONDS)
        self._write(schedule, workers)

    def _write(self, schedule: Schedule, workers: Workers) -> None:
        began, sweep = time.monotonic(), f"{schedule.done:07}"
        checkpoint = self._store.child(f"sweeps/{sweep}-{self._epoch}")
        if self._private:
            _copy_samples(self._private, self._store)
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
        return (self._private or self._store).child(f"{_SAMPLES}/{sweep:07}")

    def discard(self) -> None:
        self._store.clear("")
        self._saved_sweep = 0


def _copy_samples(source: Store, target: Store) -> None:
    for key in set(source.keys(_SAMPLES)).difference(target.keys(_SAMPLES)):
        target.put(key, source.get(key))
