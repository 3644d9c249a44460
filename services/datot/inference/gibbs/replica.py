"""The Gibbs engine's `datot.inference.replica.Replica`.

A round's moves mostly cancel, so a mapper nets them out in one byte a cell. That table is a quarter the size of the
counts, and stays nearer the cache. A cell that fills up is *spilled* to a list, and starts again from zero.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, Arrays
from datot.inference.compiled import kernel, pointers
from datot.inference.engine import Engine
from datot.inference.gibbs.moves import Moves, add_moves, read_move, take_page
from datot.inference.gibbs.parameters import GibbsGlobals
from datot.inference.gibbs.partition import Partition
from datot.inference.gibbs.priors import BINS
from datot.inference.gibbs.state import Tables, row_width
from datot.inference.lanes import aligned_zeros
from datot.inference.replica import Changes

FULL = 127


class _Net(NamedTuple):
    cells: Array  # int8, as Tables.counts
    spills: Array  # int32: c stands for FULL more in cell c, and ~c for FULL fewer


@kernel
def net_moves(net: _Net, moves: Moves, part: int) -> int:
    """Take one part's pages of moves into the net changes, and return how many spills there are."""
    n, m, spills = pointers(net), pointers(moves), 0
    for page in range(m.pages):
        for i in take_page(m, page, part):
            cell, step = read_move(m, i, n.cells)
            change = n.cells[cell] + step
            if abs(change) == FULL:
                n.spills[spills], change = m.cells[i], 0
                spills += 1
            n.cells[cell] = change
    return spills


class _NetCounts:
    def __init__(self, cells: Array, spills: Array) -> None:
        moves, times = np.unique(spills, return_counts=True)
        spilled = moves ^ (moves >> 31)
        order = np.argsort(spilled)
        self._cells, self._spilled = cells, spilled[order]
        self._amounts = (np.where(moves < 0, -FULL, FULL) * times)[order].astype(np.int32)

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, cells: slice) -> Array:
        first, end = np.searchsorted(self._spilled, [cells.start, cells.stop])
        if first == end:
            return self._cells[cells]
        wide = self._cells[cells].astype(np.int32)
        self._cells[cells] = 0
        np.add.at(wide, self._spilled[first:end] - cells.start, self._amounts[first:end])
        return wide


class GibbsReplica:
    def __init__(self, engine: Engine[Partition, GibbsGlobals, Moves]) -> None:
        problem = engine.problem
        self._width, self._slices = row_width(problem.topics), len(problem.slice_positions) + 1
        self._cells = (problem.words + problem.shared_users) * self._width
        self._net = aligned_zeros(self._cells, np.int8)
        self._spills: dict[int, Array] = {}  # by part
        unused = np.zeros(0, np.float32)
        self._totals = Tables(  # `add_moves` adds the changes by slice and by topic here.
            counts=np.zeros(0, np.int32),
            slice_counts=np.zeros(self._slices * self._width, np.int64),
            topic_counts=np.zeros(self._width, np.int64),
            time_factor=unused,
            alpha=unused,
            alpha_sum=np.float32(0),
            beta=np.float32(0),
            topics=problem.topics,
            width=self._width,
            words=problem.words,
            slices=self._slices,
            author_weights=0,
        )

    def blank_tally(self) -> Arrays:
        return {
            "counts": aligned_zeros(self._cells, np.int32),
            "slice_counts": aligned_zeros(self._slices * self._width, np.int64),
        }

    def blank_statistics(self) -> Arrays:
        return {"cells": np.zeros(BINS * self._width, np.int64), "rows": np.zeros(BINS, np.int64)}

    def gather(self, delta: Moves, thread: int) -> None:
        if thread < delta.parts:
            spills = np.empty(len(delta.cells) // FULL + 1, np.int32)
            self._spills[thread] = spills[: net_moves(_Net(self._net, spills), delta, thread)]
            add_moves(self._totals, delta, thread)

    def changes(self, delta: Moves) -> Sequence[Changes]:
        counts = _NetCounts(self._net, np.concatenate(list(self._spills.values())))
        return counts, self._totals.slice_counts, self._totals.topic_counts

    def tables(self, globals: GibbsGlobals) -> Sequence[Array]:
        return globals.tables.counts, globals.tables.slice_counts, globals.tables.topic_counts

    def factors(self, globals: GibbsGlobals) -> Array:
        """The priors, and each topic's Beta at every time slice."""
        tables = globals.tables
        return np.concatenate([[tables.alpha_sum, tables.beta], tables.alpha, tables.time_factor], dtype=np.float64)

    def adopt(self, globals: GibbsGlobals, sweep: int, factors: Array) -> None:
        tables = globals.tables
        (alpha_sum, beta), tables.alpha[:], tables.time_factor[:] = np.split(factors, [2, 2 + self._width])
        globals.tables = tables._replace(alpha_sum=np.float32(alpha_sum), beta=np.float32(beta))
