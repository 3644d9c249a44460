"""A run's checkpoints and saved samples. A checkpoint counts once its schedule, which is written last, exists."""

import json
import time
from dataclasses import asdict

from datot.store import Store
from datot.training.schedule import Schedule
from datot.training.workers import Workers

_SCHEDULE = "schedule.json"
LEAST_SECONDS_APART = 2.0
MOST_SHARE_OF_TIME = 0.02


class Checkpoints:
    def __init__(self, store: Store, resumable: bool) -> None:
        self._store, self._resumable = store, resumable
        self._due = time.monotonic() + LEAST_SECONDS_APART

    def latest(self) -> tuple[Schedule, Store] | None:
        for name in reversed(self._store.names("sweeps")):
            checkpoint = self._store.child(f"sweeps/{name}")
            if _SCHEDULE in checkpoint.names():
                saved = json.loads(bytes(checkpoint.get(_SCHEDULE)))
                history = [(sweep, fit) for sweep, fit in saved["history"]]
                return Schedule(saved["total"], saved["done"], history), checkpoint
        return None

    def save_if_due(self, schedule: Schedule, workers: Workers) -> None:
        began = time.monotonic()
        if not self._resumable or began < self._due:
            return
        name = f"{schedule.done:07}"
        checkpoint = self._store.child(f"sweeps/{name}")
        workers.save_assignments(checkpoint)
        workers.save_parameters(checkpoint)
        checkpoint.put(_SCHEDULE, json.dumps(asdict(schedule)).encode())
        for older in self._store.names("sweeps"):
            if older < name:
                self._store.clear(f"sweeps/{older}")
        ended = time.monotonic()
        self._due = ended + max(LEAST_SECONDS_APART, (ended - began) / MOST_SHARE_OF_TIME)

    def sample(self, sweep: int) -> Store:
        """Where the assignments of an averaged sweep wait for the read-out."""
        return self._store.child(f"samples/{sweep:07}")

    def discard(self) -> None:
        self._store.clear("")
