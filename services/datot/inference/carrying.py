"""Carrying a fit over to a revised corpus, whose shards, words and users have other numbers.

Each earlier token takes a *tag* along, whose low 16 bits are its topic. The other tokens are folded in.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, Arrays
from datot.inference.compiled import inlined, kernel, pointers
from datot.inference.engine import Documents, Problem
from datot.inference.randomness import sweep_key, uniforms

UNTAGGED = 0xFFFFFFFF
PASSES = 3


class Carrier(ABC):
    """Makes an engine's checkpoint for a revised corpus. Threads may share one."""

    def __init__(self, problem: Problem, word_counts: Array, totals: Array, alpha: Array, beta: float) -> None:
        """The earlier fit's counts are in the revised corpus's numbering, and zero for a new word.

        Its topics' `totals` include the words that have gone, or a topic that has lost its own would suit any word.
        """
        self.problem, self.word_counts, self.priors = problem, word_counts, {"alpha": alpha, "beta": np.array([beta])}
        self._word_weights = word_counts + np.float32(beta)
        self._word_weights /= (totals + len(word_counts) * beta).astype(np.float32)
        self._word_weights[~word_counts.any(axis=1)] = 1  # Its owner's other words alone place a new word.

    @staticmethod
    @abstractmethod
    def tags(shard: Documents, problem: Problem, saved: Arrays) -> Array:
        """The tags of an earlier shard's tokens, as uint32 in reading order, from what `Engine.save` gave."""

    @abstractmethod
    def assignments(self, index: int, shard: Documents, tags: Array) -> Arrays:
        """What `Engine.restore` takes for a revised shard."""

    @abstractmethod
    def parameters(self) -> Arrays:
        """What `Engine.start` takes, once every shard has its assignments."""

    def topics(self, index: int, shard: Documents, tags: Array) -> Array:
        """Each token's topic: that of its tag, or else one drawn to suit its word and its owner's other tokens."""
        problem, fresh = self.problem, tags == UNTAGGED
        signed = (np.diff(shard.byline_starts) > 0) & problem.by_user
        leader = np.where(signed, np.append(shard.authors, -1)[shard.byline_starts[:-1]], -1)
        folding = _Folding(
            owner_starts=shard.token_starts[np.append(~signed | (np.diff(leader, prepend=-1) != 0), True)],
            words=np.array(shard.words),
            fresh=fresh.view(np.uint8),
            topics=np.where(fresh, 0, tags).astype(np.uint16),
            word_weights=self._word_weights.ravel(),
            alpha=self.priors["alpha"].astype(np.float32),
            mixture=np.zeros(problem.topics, np.float32),
            sums=np.zeros(problem.topics, np.float32),
            width=problem.topics,
        )
        _fold_in(folding, sweep_key(problem.seed, 0), index << 40)
        return folding.topics


class _Folding(NamedTuple):
    owner_starts: Array  # into words
    words: Array
    fresh: Array  # uint8 by token: whether it needs a topic
    topics: Array  # uint16 by token
    word_weights: Array  # float32[V, K]: p(word | topic)
    alpha: Array  # float32[K]
    mixture: Array  # float32[K]: n_ak + α_k
    sums: Array  # float32[K]
    width: int


@inlined
def _draw(f: _Folding, word: int, uniform: np.float32) -> int:
    mass = np.float32(0)
    for k in range(f.width):
        mass += f.mixture[k] * f.word_weights[word * f.width + k]
        f.sums[k] = mass
    topic = 0
    for k in range(f.width - 1):
        topic += f.sums[k] <= uniform * mass
    return topic


@kernel
def _fold_in(folding: _Folding, key: np.uint64, stream: int) -> None:
    """Gibbs sampling of the fresh tokens alone, against the earlier topics: p(k) ∝ p(w | k) · (n_ak + α_k)."""
    f = pointers(folding)
    for owner in range(len(folding.owner_starts) - 1):
        first, end, any_fresh = f.owner_starts[owner], f.owner_starts[owner + 1], False
        for i in range(first, end):
            any_fresh |= f.fresh[i] > 0
        if not any_fresh:
            continue
        for k in range(f.width):
            f.mixture[k] = f.alpha[k]
        for i in range(first, end):
            f.mixture[f.topics[i]] += np.float32(f.fresh[i] == 0)
        for done in range(PASSES):
            for i in range(first, end):
                if f.fresh[i]:
                    f.mixture[f.topics[i]] -= np.float32(done > 0)
                    f.topics[i] = _draw(f, f.words[i], uniforms(key, stream + i * PASSES + done)[0])
                    f.mixture[f.topics[i]] += np.float32(done > 0)
            if done == 0:  # The first draws are independent. Under a small α, the very first would decide them all.
                for i in range(first, end):
                    f.mixture[f.topics[i]] += np.float32(f.fresh[i] > 0)
