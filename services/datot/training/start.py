"""Where a fit starts when it carries on from a model."""

from dataclasses import dataclass

from datot.store import Store
from datot.training.schedule import Pace


@dataclass(frozen=True)
class Start:
    store: Store  # assignments and parameters, as in a checkpoint
    pace: Pace
    digest: str  # the same for starts that lead to the same model
    names: dict[int, str]
    hidden: list[int]
    replaces: int | None  # the version that must still be current when the result is published
