"""The Dirichlet-multinomial likelihood of the counts, and the priors that maximise it.

Both need only how often each count occurs. Histograms are integers, so mappers' parts add up exactly. The update
is the fixed point of Minka, "Estimating a Dirichlet distribution" (2000), equation 55.
"""

from typing import NamedTuple, Self

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import inlined
from datot.inference.exact_math import digamma, log_gamma, total

# Counts below EXACT have a bin each. Larger ones keep their leading 8 bits, and are off by under 0.4%.
EXACT, _HALF = 256, 128
BINS = EXACT + 32 * _HALF
_SHIFTS = np.maximum(np.arange(BINS) // _HALF - 1, 0)
BIN_COUNTS = ((np.arange(BINS) - _SHIFTS * _HALF) << _SHIFTS) + ((1 << _SHIFTS) - 1) / 2
STEPS = 10
ALPHA_RANGE, BETA_RANGE = (1e-4, 1e3), (1e-6, 1e3)


@inlined
def bin_of(count: int) -> int:
    shift = 0
    while count >> shift >= EXACT:
        shift += 1
    return shift * _HALF + (count >> shift)


class Counts(NamedTuple):
    """Rows of counts drawn from one Dirichlet, in brief. Zeros and empty rows tell nothing and are left out."""

    cell: Array  # a count that occurs
    cell_column: Array
    cell_times: Array
    row: Array  # a row total that occurs
    row_times: Array

    @classmethod
    def of(cls, cell_bins: Array, rows: Array, row_times: Array) -> Self:
        """From a histogram [BINS, columns] of the cells, and the rows' totals."""
        bins, columns = np.nonzero(cell_bins[1:])
        used = (rows > 0) & (row_times > 0)
        return cls(BIN_COUNTS[bins + 1], columns, cell_bins[1:][bins, columns], rows[used], row_times[used])

    def log_likelihood(self, prior: Array, copies: int = 1) -> float:
        """log p(counts | prior). Each entry of the prior stands for `copies` columns."""
        mass = total(prior) * copies
        cells = log_gamma(self.cell + prior[self.cell_column]) - log_gamma(prior)[self.cell_column]
        rows = log_gamma(self.row + mass) - log_gamma(mass)
        return float(total(cells * self.cell_times) - total(rows * self.row_times))

    def improve(self, prior: Array, bounds: tuple[float, float], copies: int = 1) -> Array:
        for _ in range(STEPS):
            mass = total(prior) * copies
            cells = digamma(self.cell + prior[self.cell_column]) - digamma(prior)[self.cell_column]
            rows = total((digamma(self.row + mass) - digamma(mass)) * self.row_times)
            gain = np.bincount(self.cell_column, cells * self.cell_times, len(prior)) / (copies * rows)
            prior = np.clip(prior * gain, *bounds)
        return prior
