"""From a row of counts to the weights that E1 multiplies, and to the row's part of the bound."""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import Pointer, inlined, kernel, pointers
from datot.inference.lanes import LANES, add_rounded, first_lane, load, max_across, splat, store, sum_across, where
from datot.inference.variational.special import Vector, digamma, dirichlet_term, exp
from datot.inference.variational.state import ONE, Prior, Scratch

LEAST_LOG_WEIGHT = -36.0  # The product of two weights stays clear of float32's underflow.
PADDING_LOG = -1e30


@inlined
def weigh(prior: Prior, s: Scratch, weights: Pointer, row: int, width: int) -> Vector:
    """Set s.logs to ψ(prior + s.counts) - log_totals, and a row of weights to exp(logs - top). Return that top."""
    top = splat(PADDING_LOG)
    for k in range(0, width, LANES):
        logs = digamma(load(prior.cells, k) + load(s.counts, k)) - load(prior.log_totals, k)
        store(s.logs, k, logs)
        top = where(top <= logs, logs, top)
    top, least = max_across(top), splat(LEAST_LOG_WEIGHT)
    for k in range(0, width, LANES):
        logs = load(s.logs, k)
        weight = exp(where(logs - top <= least, least, logs - top))
        store(weights, row + k, where(logs <= splat(PADDING_LOG), splat(0), weight))
    return top


@inlined
def add_logs(s: Scratch, log_total: Vector, width: int) -> None:
    """After `weigh`, add the row's E[ln p] to s.log_sums."""
    for k in range(0, width, LANES):
        logs = load(s.logs, k)
        add_rounded(s.log_sums, k, where(logs <= splat(PADDING_LOG), splat(0), logs - log_total) * splat(ONE))


@inlined
def cell_terms(prior: Prior, s: Scratch, width: int) -> Vector:
    """The cells' part of -KL(Dir(prior + s.counts) ‖ Dir(prior)), spread over the lanes."""
    terms = splat(0)
    for k in range(0, width, LANES):
        terms = terms + (dirichlet_term(load(s.counts, k), load(prior.cells, k)) - load(prior.empty_terms, k))
    return terms


@inlined
def fixed_point(value: Vector) -> int:
    """The first lane, in units of 1 / ONE."""
    return int(np.rint(first_lane(value) * np.float32(ONE)))


class WordRows(NamedTuple):
    counts: Array  # int64[V] rows
    weights: Array  # float32[V] rows, to fill
    tops: Array  # float32[V], to fill: the logarithm of what each row of weights was divided by
    width: int


@kernel
def weigh_words(rows: WordRows, prior: Prior, scratch: Scratch) -> None:
    r, p, s, width = pointers(rows), pointers(prior), pointers(scratch), rows.width
    for word in range(len(rows.tops)):
        for k in range(width):
            s.counts[k] = np.float32(r.counts[word * width + k]) * np.float32(1 / ONE)
        r.tops[word] = first_lane(weigh(p, s, r.weights, word * width, width))
        add_logs(s, splat(0), width)
        s.bound[0] += fixed_point(sum_across(cell_terms(p, s, width)))


@kernel
def _fill_empty_terms(prior: Prior) -> None:
    p = pointers(prior)
    for k in range(0, len(prior.cells), LANES):
        store(p.empty_terms, k, dirichlet_term(splat(0), load(p.cells, k)))


def prior_of(cells: Array, log_totals: Array, mass: float, width: int) -> Prior:
    rows = np.array([[1], [0], [-PADDING_LOG]], np.float32).repeat(width, axis=1)
    rows[0, : len(cells)], rows[2, : len(cells)] = cells, log_totals
    prior = Prior(rows[0], rows[1], rows[2], np.float32(mass))
    _fill_empty_terms(prior)
    return prior
