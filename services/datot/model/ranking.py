"""Array steps that rankings share. Ties always go to the lower index, so every machine gives the same order."""

import numpy as np

from datot.arrays import Array, starts_of


def best(scores: Array, count: int) -> Array:
    """The indices of the highest scores, best first."""
    if len(scores) <= max(count, 256):
        return np.argsort(-scores, kind="stable")[:count]
    least = np.partition(scores, -count)[-count]
    contenders = np.flatnonzero(scores >= least)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def ranges(starts: Array, ends: Array) -> Array:
    """The numbers of each range in turn."""
    offsets = starts_of(ends - starts)
    return np.asarray(np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts))


def owners(starts: Array) -> Array:
    """For each entry of some consecutive runs, the number of its run."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def run_starts(ascending: Array) -> Array:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate([ascending[:1] == ascending[:1], ascending[1:] != ascending[:-1]]))


def places(groups: Array) -> Array:
    """Each entry's place, from 0, in its run of equal values."""
    starts = run_starts(groups)
    return np.asarray(np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups))))


def sums_by_key(keys: Array, values: Array) -> tuple[Array, Array]:
    """The distinct keys, ascending, and the sum of each one's values."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = run_starts(keys)
    return keys[starts], np.add.reduceat(values[order], starts, dtype=np.float64)
