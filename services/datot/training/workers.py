"""Who runs an engine: the threads of one process, or mappers and reducers."""

from collections.abc import Sequence
from typing import Protocol

from datot.store import Store
from datot.training.schedule import Schedule

PARAMETERS = "parameters.arrays"


class Workers(Protocol):
    """The steps of training. State passes through stores, so that the loop never holds any of the corpus."""

    def start(self, checkpoint: Store | None) -> None:
        """Load the shards, with fresh assignments or those of a checkpoint."""

    def sweep(self, sweep: int, measure: bool) -> float | None:
        """Run every round of a sweep, and refit. With `measure`, learn the priors too and return the fit."""

    def average(self) -> None: ...

    def save_assignments(self, store: Store) -> None: ...

    def save_parameters(self, store: Store) -> None: ...

    def publish(self, out: Store, schedule: Schedule, samples: Sequence[Store]) -> int:
        """Read the model out of stores that `save_assignments` wrote, and return the number of its version."""


def assignments_key(shard: int) -> str:
    return f"assignments/{shard:06}.arrays"
