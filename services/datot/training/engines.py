"""The engines, each with what training must know of it."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from datot.inference.engine import Engine, Problem
from datot.training.schedule import Pace


@dataclass(frozen=True)
class EngineKind:
    home: str  # Only the engine in use is imported.
    pace: Pace
    cell_bytes: int  # of memory, for each word and topic
    first_priors: Callable[[int], tuple[float, float]]  # where learning α and β starts, given K

    def __call__(self, problem: Problem) -> Engine[Any, Any, Any]:
        engine: Engine[Any, Any, Any] = resolve_name(self.home)(problem)
        return engine


ENGINES = {
    "gibbs": EngineKind(
        "datot.inference.gibbs.engine:GibbsEngine",
        Pace(measure_every=10, least_burn_in=110, most_burn_in=350, settled_gain=0.04, averaged_share=0.3),
        cell_bytes=12,  # The counts, their sums over late sweeps, and the result.
        first_priors=lambda topics: (min(25 / topics, 0.5), min(5 / topics, 0.1)),
    ),
    "variational": EngineKind(
        "datot.inference.variational.engine:VariationalEngine",
        Pace(measure_every=1, least_burn_in=20, most_burn_in=300, settled_gain=0.01, averaged_share=0),
        cell_bytes=24,  # Two tables of int64, the weights, and the result.
        first_priors=lambda topics: (min(10 / topics, 0.5), 0.05),
    ),
}
