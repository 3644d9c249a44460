"""The topics of new words, by EM against fixed topics.

The order of every float32 operation is that of the compiled twin in kernels/infer.py, so the two agree to the bit.
"""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array

LANES = 16
MOST_STEPS = 30
SETTLED = np.float32(0.002)  # Stop once less than this share of all tokens, the prior's included, changes topic.


class Topics(NamedTuple):
    """p(w | k) = (word_counts[w, k] + beta) * scale[k]."""

    word_counts: Array  # float32[V, K]
    beta: np.float32
    scale: Array  # float32[K]


def fold_in(word_counts: Array, topics: Topics, weights: Array, prior: Array) -> Array:
    """The expected tokens by topic of some distinct words, given their rows of `word_counts` and their weights."""
    padding = (0, -len(prior) % LANES)
    rows = np.pad(word_counts + topics.beta, ((0, 0), padding))
    scale, prior = np.pad(topics.scale, padding), np.pad(prior.astype(np.float32), padding)
    weights, counts = weights.astype(np.float32), np.zeros_like(prior)
    for _ in range(MOST_STEPS if len(weights) else 0):
        mixture = (counts + prior) * scale
        responsibilities = rows * (weights / _lane_sum(rows * mixture))[:, None]
        before, counts = counts, responsibilities.sum(axis=0) * mixture
        if _lane_sum(np.abs(counts - before)) <= SETTLED * _lane_sum(counts + prior):
            break
    return counts[: len(topics.scale)].astype(np.float64)


def _lane_sum(values: Array) -> Array:
    """The sum along the last axis, in the order of a vector unit."""
    lanes = values.reshape(*values.shape[:-1], -1, LANES).sum(axis=-2)
    for half in (8, 4, 2, 1):
        lanes = lanes[..., :half] + lanes[..., half:]
    return np.asarray(lanes[..., 0])
