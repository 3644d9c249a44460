"""A *profile*: a user's topic counts, mixed with the population's profile.

    weight_k = (n_k + s · population_k) / (n + s),    s = smoothing · (1 + √n)

A fixed s would be a Dirichlet prior. It grows here because tokens come in bursts and people drift, so that n tokens
say less about someone's future than n independent draws would.
"""

from typing import Any

import numpy as np

from datot.arrays import Array


def prior_tokens(tokens: Any, smoothing: Any) -> Any:
    """s: how many tokens of the population's profile are mixed with a user's own."""
    return smoothing * (1 + np.sqrt(tokens))


def mixed(counts: Array, tokens: Any, population: Any, prior: Any) -> Array:
    weights: Array = (counts + prior * population) / (tokens + prior)
    return weights


def profile_weights(counts: Array, tokens: Any, population: Any, smoothing: Any) -> Array:
    """The weight in a profile of `counts` out of `tokens`."""
    return mixed(counts, tokens, population, prior_tokens(tokens, smoothing))


def confidence(tokens: Array, smoothing: float) -> Array:
    """The share of a profile that comes from the user's own tokens."""
    return profile_weights(tokens, tokens, 0.0, smoothing)


def closeness_factors(tokens: Array, norms: Array, smoothing: float) -> Array:
    """What turns a dot product with users' counts into a cosine, discounted where they have few tokens."""
    return np.asarray(np.sqrt(confidence(tokens, smoothing)) / np.maximum(norms, 1e-9), np.float32)
