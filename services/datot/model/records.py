"""A user's *record*: their tokens by time slice and topic, at about two bytes a cell.

With K topics, a cell's place is slice * (K + 1) + topic, and "topic" K counts the slice's documents. A record
lists its cells in order, each as two varints: the distance from the place before, and the count in 64ths.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, starts_of
from datot.model.ranking import sums_by_key

UNITS = 64  # to a token


class Cells(NamedTuple):
    """The cells of some users, ordered by row, slice and topic."""

    rows: Array  # which of those users
    slices: Array
    topics: Array
    counts: Array


@dataclass(frozen=True)
class Grid:
    """The shape of a record. kernels/records.py writes records, and this reads them."""

    topics: int
    slices: int  # including the last, which is for documents with no time

    def decode(self, lengths: Array, data: Array) -> Cells:
        """The cells of records that lie end to end."""
        ends = np.flatnonzero(data < 128)
        numbers = data[ends].astype(np.int64)
        longer, back = np.flatnonzero(np.diff(ends, prepend=-1) > 1), 1
        while len(longer):
            numbers[longer] = numbers[longer] << 7 | data[ends[longer] - back] & 127
            back += 1
            longer = longer[data[ends[longer] - back] > 127]  # At worst this wraps to the last byte, an end.
        firsts = np.searchsorted(ends, starts_of(lengths)) // 2
        reached, sizes = starts_of(numbers[::2]), np.diff(firsts)
        places = reached[1:] - np.repeat(reached[firsts[:-1]], sizes)
        rows, slices = np.repeat(np.arange(len(lengths)), sizes), places // (self.topics + 1)
        return Cells(rows, slices, places - slices * (self.topics + 1), numbers[1::2] / UNITS)

    def totals(self, cells: Cells) -> tuple[Array, Array, Array]:
        """Rows, topics and tokens, added up over time."""
        real = cells.topics < self.topics
        pairs, totals = sums_by_key((cells.rows * self.topics + cells.topics)[real], cells.counts[real])
        rows = pairs // self.topics
        return rows, pairs - rows * self.topics, totals
