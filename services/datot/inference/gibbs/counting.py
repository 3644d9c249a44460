"""Kernels that count assignments: into tables and into histograms."""

from typing import NamedTuple

from datot.arrays import Array
from datot.inference.compiled import Pointer, inlined, kernel, pointers
from datot.inference.gibbs.priors import bin_of
from datot.inference.gibbs.state import LIGHT, OWN, Tokens


class Tally(NamedTuple):
    counts: Array  # as Tables.counts
    slice_counts: Array
    width: int


class Histogram(NamedTuple):
    cells: Array  # int64[BINS] rows: how many of each topic's counts fall in a bin
    rows: Array  # int64[BINS]: how many row totals do
    table: Array  # int32 rows
    width: int


@inlined
def block_tokens(tokens: Tokens, block: int) -> range:
    return range(tokens.step_starts[tokens.block_steps[block]], tokens.step_starts[tokens.block_steps[block + 1]])


@kernel
def tally_tokens(tokens: Tokens, tally: Tally) -> None:
    t, sums, width = pointers(tokens), pointers(tally), tally.width
    for block in range(len(tokens.block_kind)):
        n_ak: Pointer = t.own_counts if t.block_kind[block] == OWN else sums.counts
        for i in block_tokens(t, block):
            seat = t.block_seats[block] + t.seat[i]
            sums.counts[t.word[i] * width + t.topic[i]] += 1
            sums.slice_counts[t.seat_slice[seat] * width + t.topic[i]] += 1
            if t.block_kind[block] != LIGHT:
                n_ak[t.seat_row[seat] * width + t.topic[i]] += 1


@kernel
def bin_table(histogram: Histogram) -> None:
    h, width = pointers(histogram), histogram.width
    for row in range(0, len(histogram.table), width):
        tokens = 0
        for k in range(width):
            tokens += h.table[row + k]
            h.cells[bin_of(h.table[row + k]) * width + k] += 1
        h.rows[bin_of(tokens)] += 1


@kernel
def bin_light_owners(tokens: Tokens, histogram: Histogram, lengths: Array) -> None:
    """The same for owners with no stored row. The table and lengths are zeros to work in, and are left so."""
    t, h, width = pointers(tokens), pointers(histogram), histogram.width
    for block in range(len(tokens.block_kind)):
        if t.block_kind[block] != LIGHT:
            continue
        seats = t.block_seats[block]
        for i in block_tokens(t, block):
            h.table[t.seat_row[seats + t.seat[i]] * width + t.topic[i]] += 1
            lengths[t.seat_row[seats + t.seat[i]]] += 1
        for i in block_tokens(t, block):
            row = t.seat_row[seats + t.seat[i]]
            h.cells[bin_of(h.table[row * width + t.topic[i]]) * width + t.topic[i]] += 1
            h.rows[bin_of(lengths[row])] += 1
            h.table[row * width + t.topic[i]] = lengths[row] = 0
