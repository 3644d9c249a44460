"""Each topic's Beta distribution over time, and the factor that it adds to the conditional."""

import numpy as np

from datot.arrays import Array
from datot.inference.exact_math import exp, log, log_gamma, total

UNIFORM_TOKENS = 2.0  # Every topic also gets this many tokens spread evenly, so that an empty one is uniform.
LEAST_LOG_FACTOR = -27.0  # Keeps weights clear of float32's underflow, and so every topic within reach.


def fit_betas(counts: Array, positions: Array, widths: Array) -> Array:
    """ψ[K, 2] by the method of moments (equation 6), from counts[T, K].

    Tokens count as spread across their slice, so a topic inside one slice still has a variance.
    """
    counts = np.vstack([counts, np.full(counts.shape[1], UNIFORM_TOKENS)])
    positions, widths = np.append(positions, 0.5)[:, None], np.append(widths, 1.0)[:, None]
    tokens = total(counts, 0)
    mean = total(counts * positions, 0) / tokens
    offsets = positions - mean
    variance = total(counts * (offsets * offsets + widths * widths / 12), 0) / tokens
    concentration = mean * (1 - mean) / variance - 1
    return np.stack([mean * concentration, (1 - mean) * concentration], axis=1)


def time_factors(psi: Array, positions: Array, weight: float) -> Array:
    """Beta(t; ψ_k) ^ weight as [T, K], scaled so that each slice's largest is 1."""
    a, b = psi.T
    log_a, log_b, log_sum = log_gamma(np.stack([a, b, a + b]))
    log_t, log_rest = log(np.stack([positions, 1 - positions]))[:, :, None]
    tempered = weight * ((a - 1) * log_t + (b - 1) * log_rest - (log_a + log_b - log_sum))
    return exp(np.maximum(tempered - tempered.max(axis=1, keepdims=True), LEAST_LOG_FACTOR))
