"""A run's checkpoints and saved samples. A checkpoint counts once its schedule, which is written last, exists."""

import json
import time
from dataclasses import replace

from datot.store import Store
from datot.training.schedule import Schedule
from datot.training.workers import Workers

_SCHEDULE = "schedule.json"
_PROGRESS = ("total", "done", "history")
LEAST_SECONDS_APART = 2.0
MOST_SHARE_OF_TIME = 0.02


class Checkpoints:
    def __init__(self, store: Store, resumable: bool) -> None:
        self._store, self._resumable = store, resumable
        self._due = time.monotonic() + LEAST_SECONDS_APART

    def latest(self, fresh: Schedule) -> tuple[Schedule, Store] | None:
        for name in reversed(self._store.names("sweeps")):
            checkpoint = self._store.child(f"sweeps/{name}")
            if _SCHEDULE in checkpoint.names():
                saved = json.loads(bytes(checkpoint.get(_SCHEDULE)))
                history = [(sweep, fit) for sweep, fit in saved["history"]]
                schedule = replace(fresh, total=saved["total"], done=saved["done"], history=history)
                self._check_samples(schedule, checkpoint)
                return schedule, checkpoint
        return None

    def save_if_due(self, schedule: Schedule, workers: Workers) -> None:
        began = time.monotonic()
        if not self._resumable or began < self._due:
            return
        name = f"{schedule.done:07}"
        checkpoint = self._store.child(f"sweeps/{name}")
        workers.save_assignments(checkpoint)
        workers.save_parameters(checkpoint)
        checkpoint.put(_SCHEDULE, json.dumps({name: getattr(schedule, name) for name in _PROGRESS}).encode())
        for older in self._store.names("sweeps"):
            if older < name:
                self._store.clear(f"sweeps/{older}")
        ended = time.monotonic()
        self._due = ended + max(LEAST_SECONDS_APART, (ended - began) / MOST_SHARE_OF_TIME)

    def sample(self, sweep: int) -> Store:
        """Where the assignments of an averaged sweep wait for the read-out."""
        return self._store.child(f"samples/{sweep:07}")

    def _check_samples(self, schedule: Schedule, checkpoint: Store) -> None:
        """Found at the read-out, damage would fail every later run in the same way."""
        for sweep in schedule.sampled_sweeps:
            for key in checkpoint.keys("assignments") if sweep <= schedule.done else ():
                self.sample(sweep).get_arrays(key)

    def discard(self) -> None:
        self._store.clear("")
