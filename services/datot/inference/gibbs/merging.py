"""Merging away the spare topics that a chain starts with.

With exactly K topics, a chain often gives one subject two of them and two subjects one, and it cannot leave that state
a token at a time. With spare topics, every subject gets at least one. The pairs that tell words apart least are then
merged, by Ward's criterion with the χ² distance, which is zero for topics whose counts are in proportion:

    cost(i, j)  =  h(n_i, n_j)  −  Σ_w h(n_wi, n_wj)        h(x, y) = x y / (x + y)
"""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import kernel, pointers
from datot.inference.gibbs.parameters import GibbsGlobals
from datot.inference.gibbs.partition import Partition
from datot.inference.lanes import LANES, add_rounded, load, splat

UNIT = 2.0**10  # Sums are kept in fixed point, so that small terms count beside large ones.


class _Overlaps(NamedTuple):
    counts: Array  # int32 rows: n_wk
    sums: Array  # int64 rows: Σ_w h(n_wi, n_wj), for the topics i from first to end
    first: int
    end: int
    width: int


@kernel
def _sum_overlaps(overlaps: _Overlaps) -> None:
    o = pointers(overlaps)
    for row in range(0, len(overlaps.counts), o.width):
        for i in range(o.first, o.end):
            if o.counts[row + i] > 0:
                x = splat(np.float32(o.counts[row + i]))
                for j in range(0, o.width, LANES):
                    y = load(o.counts, row + j)
                    add_rounded(o.sums, (i - o.first) * o.width + j, x * y / (x + y) * splat(np.float32(UNIT)))


def overlaps(counts: Array, first: int, end: int) -> Array:
    sums = np.zeros((end - first, counts.shape[1]), np.int64)
    _sum_overlaps(_Overlaps(counts.ravel(), sums.ravel(), first, end, counts.shape[1]))
    return sums / UNIT


def _fold(rows: Array, source: int, target: int) -> None:
    rows[..., target] += rows[..., source]
    rows[..., source] = 0


def _merge_words(counts: Array, totals: Array, topics: int, wanted: int) -> list[tuple[int, int]]:
    """Fold columns of n_wk[V, width] and n_k until the first `wanted` hold everything.

    Returns each fold's source and target, in order, for whatever else is numbered by topic.
    """
    shared = overlaps(counts, 0, topics)
    folds: list[tuple[int, int]] = []

    def fold(source: int, target: int) -> None:
        _fold(counts, source, target)
        _fold(totals, source, target)
        folds.append((source, target))

    for last in range(topics - 1, wanted - 1, -1):
        n_k = totals[: last + 1].astype(np.float64)
        cost = n_k[:, None] * n_k / np.maximum(n_k[:, None] + n_k, 1) - shared[: last + 1, : last + 1]
        cost[np.tril_indices(last + 1)] = np.inf
        kept, freed = divmod(int(cost.argmin()), last + 1)
        fold(freed, kept)
        if freed < last:  # The last topic fills the gap.
            fold(last, freed)
        shared[freed], shared[:, freed] = shared[last], shared[:, last]
        shared[kept] = overlaps(counts, kept, kept + 1)
        shared[:, kept] = shared[kept, :topics]
    return folds


def merge_spares(globals: GibbsGlobals, local: Partition | None, topics: int) -> None:
    """Every process has the same word counts, and so chooses the same merges."""
    tables = globals.tables
    words, users = np.split(tables.counts.reshape(-1, tables.width), [tables.words])
    others = [users, tables.slice_counts, globals.lead, *([local.tokens.own_counts, local.own_lead] if local else [])]
    renumbered = np.arange(tables.width, dtype=np.uint16)
    for source, target in _merge_words(words, tables.topic_counts, tables.topics, topics):
        renumbered[renumbered == source] = target
        for table in others:
            _fold(table.reshape(-1, tables.width), source, target)
    globals.alpha = globals.alpha[:topics]
    if local:
        for span in local.spans.values():
            local.tokens.topic[span] = renumbered.take(local.tokens.topic[span])
