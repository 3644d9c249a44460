"""A user's *record*: their tokens by time slice and topic, at about two bytes a cell.

With K topics, a cell's place is slice * (K + 1) + topic, and "topic" K counts the slice's documents. A record
lists its cells in order, each as two varints: the distance from the place before, and the count in 64ths.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, starts_of
from datot.model.ranking import run_starts, sums_by_key

UNITS = 64  # to a token


class Cells(NamedTuple):
    """The cells of some users, ordered by row, slice and topic."""

    rows: Array  # which of those users
    slices: Array
    topics: Array
    counts: Array


@dataclass(frozen=True)
class Grid:
    """Numbers every user's cells with one integer each."""

    topics: int
    slices: int  # including the last, which is for documents with no time

    @property
    def places(self) -> int:
        return self.slices * (self.topics + 1)

    def keys(self, rows: Array, slices: Array, topics: Array | int) -> Array:
        keys: Array = (rows.astype(np.int64) * self.slices + slices) * (self.topics + 1) + topics
        return keys

    def encode(self, keys: Array, counts: Array, users: int) -> tuple[Array, Array, Cells]:
        """Offsets and bytes of the records of cells with distinct ascending keys, and the cells as rounded."""
        # Rounding the running sum keeps totals whole. Documents are whole already.
        units = np.diff(np.floor(np.cumsum(counts * UNITS) + 0.5), prepend=0).astype(np.int64)
        keys, units = keys[units > 0], units[units > 0]
        rows = keys // self.places
        places = keys - rows * self.places
        steps, firsts = np.diff(places, prepend=0), run_starts(rows)
        steps[firsts] = places[firsts]
        offsets, data = _varints(np.stack([steps, units], axis=1).ravel())
        return offsets[2 * starts_of(np.bincount(rows, minlength=users))], data, self._cells(rows, places, units)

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
        return self._cells(np.repeat(np.arange(len(lengths)), sizes), places, numbers[1::2])

    def totals(self, cells: Cells) -> tuple[Array, Array, Array]:
        """Rows, topics and tokens, added up over time."""
        real = cells.topics < self.topics
        pairs, totals = sums_by_key((cells.rows * self.topics + cells.topics)[real], cells.counts[real])
        rows = pairs // self.topics
        return rows, pairs - rows * self.topics, totals

    def _cells(self, rows: Array, places: Array, units: Array) -> Cells:
        slices = places // (self.topics + 1)
        return Cells(rows, slices, places - slices * (self.topics + 1), units / UNITS)


def _varints(numbers: Array) -> tuple[Array, Array]:
    """Protobuf's varints: seven bits a byte, lowest first, with the top bit set on all but the last."""
    lengths = np.ones(len(numbers), np.int64)
    for bits in range(7, int(numbers.max(initial=0)).bit_length(), 7):
        lengths += numbers >= 1 << bits
    offsets = starts_of(lengths)
    data, at = np.empty(offsets[-1], np.uint8), offsets[:-1]
    while len(numbers):
        data[at] = numbers.astype(np.uint8) & 127
        more = np.flatnonzero(numbers > 127)
        data[at[more]] |= 128
        numbers, at = numbers[more] >> 7, at[more] + 1
    return offsets, data
