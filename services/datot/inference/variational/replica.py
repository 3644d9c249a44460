"""The variational engine's `datot.inference.replica.Replica`. A sweep's counts replace the last ones."""

from collections.abc import Sequence

import numpy as np

from datot.arrays import Array, Arrays
from datot.inference.engine import Engine
from datot.inference.lanes import padded
from datot.inference.replica import Changes
from datot.inference.variational.engine import Counts, VariationalGlobals
from datot.inference.variational.partition import Partition


class VariationalReplica:
    def __init__(self, engine: Engine[Partition, VariationalGlobals, Counts]) -> None:
        self._engine = engine

    def blank_tally(self) -> Arrays:
        return {"word_tokens": np.zeros(self._engine.problem.words, np.int64)}

    def blank_statistics(self) -> Arrays:
        width = padded(self._engine.problem.topics)
        return {"bound": np.array(0), "log_sums": np.zeros(width, np.int64), "owners": np.array(0)}

    def gather(self, delta: Counts, thread: int) -> None:
        """The map step has added its blocks up already."""

    def changes(self, delta: Counts) -> Sequence[Changes]:
        return [table.ravel() for table in delta]

    def tables(self, globals: VariationalGlobals) -> Sequence[Array]:
        for table in globals.counts:
            table[:] = 0
        return [table.ravel() for table in globals.counts]

    def factors(self, globals: VariationalGlobals) -> Array:
        return np.append(globals.alpha, globals.beta)

    def adopt(self, globals: VariationalGlobals, sweep: int, factors: Array) -> None:
        """Working the words' weights out again costs less than sending them."""
        globals.alpha, globals.beta = factors[:-1], factors[-1:]
        self._engine.refit(globals, sweep, None)
