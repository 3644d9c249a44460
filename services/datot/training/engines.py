"""The engines, each with what training must know of it."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from datot.inference.engine import Engine, Problem
from datot.inference.replica import Replica
from datot.training.schedule import Pace


@dataclass(frozen=True)
class EngineKind:
    home: str  # Only the engine in use is imported.
    replica_home: str
    carrier: str  # likewise, for `datot.inference.carrying.Carrier`
    pace: Pace
    cell_bytes: int  # of memory, for each word and topic
    first_priors: Callable[[int, float], tuple[float, float]]  # where α and β start, given K and tokens a mixture
    revision_sweeps: tuple[int, int]  # of an update: the least, and how many if all of the corpus were new

    def __call__(self, problem: Problem) -> Engine[Any, Any, Any]:
        engine: Engine[Any, Any, Any] = resolve_name(self.home)(problem)
        return engine

    def replica_of(self, engine: Engine[Any, Any, Any]) -> Replica[Any, Any]:
        replica: Replica[Any, Any] = resolve_name(self.replica_home)(engine)
        return replica


ENGINES = {
    "gibbs": EngineKind(
        "datot.inference.gibbs.engine:GibbsEngine",
        "datot.inference.gibbs.replica:GibbsReplica",
        "datot.inference.gibbs.carrying:GibbsCarrier",
        Pace(measure_every=10, least_burn_in=110, most_burn_in=350, settled_gain=0.03, averaged_share=0.3),
        cell_bytes=12,  # The counts, their sums over late sweeps, and the result.
        first_priors=lambda topics, length: (min(min(length / 2, 25) / topics, 0.5), min(5 / topics, 0.03)),
        revision_sweeps=(22, 200),
    ),
    "variational": EngineKind(
        "datot.inference.variational.engine:VariationalEngine",
        "datot.inference.variational.replica:VariationalReplica",
        "datot.inference.variational.carrying:VariationalCarrier",
        Pace(measure_every=1, least_burn_in=20, most_burn_in=300, settled_gain=0.01, averaged_share=0),
        cell_bytes=24,  # Two tables of int64, the weights, and the result.
        first_priors=lambda topics, _: (min(10 / topics, 0.5), 0.05),
        revision_sweeps=(4, 50),
    ),
}
