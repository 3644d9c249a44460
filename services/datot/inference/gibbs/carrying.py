"""Carrying assignments over. A tag is a token's topic, plus its author's place in the team times 2^16."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, Arrays
from datot.errors import StoreError
from datot.inference.carrying import UNTAGGED, Earlier
from datot.inference.compiled import inlined, kernel, pointers
from datot.inference.engine import Documents, Problem
from datot.inference.gibbs.layout import lay_out
from datot.inference.gibbs.state import TEAM
from datot.inference.lanes import padded
from datot.inference.randomness import sweep_key, uniforms

PASSES = 3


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
                    f.mixture[f.topics[i]] += np.float32(1)


class GibbsCarrier:
    def __init__(self, problem: Problem, earlier: Earlier) -> None:
        self._problem, self._alpha, self._beta = problem, earlier.alpha, earlier.beta
        self._word_weights = earlier.word_counts + np.float32(earlier.beta)
        self._word_weights /= np.add.reduce(self._word_weights, axis=0, dtype=np.float64).astype(np.float32)

    @staticmethod
    def tags(shard: Documents, problem: Problem, saved: Callable[[], Arrays]) -> Array:
        layout, assignments = lay_out(shard, problem), saved()
        tags = assignments["topic"].astype(np.uint32)
        if tags.shape != layout.word.shape or tags.max() >= problem.topics:
            raise StoreError("saved assignments do not fit their shard")
        if "seat" in assignments:
            tags |= (assignments["seat"] - layout.seat).astype(np.uint32) << 16
        return np.asarray(tags[layout.position])

    def assignments(self, index: int, shard: Documents, tags: Array) -> Arrays:
        problem, fresh = self._problem, tags == UNTAGGED
        topics, layout = np.where(fresh, 0, tags).astype(np.uint16), lay_out(shard, problem)
        authors = np.diff(shard.byline_starts) * problem.by_user
        leader = np.where(authors > 0, np.append(shard.authors, -1)[shard.byline_starts[:-1]], -1)
        new_owner = np.append((leader < 0) | (np.diff(leader, prepend=-1) != 0), True)
        folding = _Folding(
            shard.token_starts[new_owner],
            np.array(shard.words),
            fresh.view(np.uint8),
            topics,
            self._word_weights.ravel(),
            self._alpha.astype(np.float32),
            np.zeros(problem.topics, np.float32),
            np.zeros(problem.topics, np.float32),
            problem.topics,
        )
        _fold_in(folding, sweep_key(problem.seed, 0), index << 40)
        saved = {"topic": np.empty_like(topics)}
        saved["topic"][layout.position] = topics
        if TEAM in layout.block_kind:
            team = np.repeat(np.maximum(authors, 1), np.diff(shard.token_starts))
            ranks = np.where(fresh, np.arange(len(tags)), tags >> 16) % team  # Fresh tokens go to the authors in turn.
            saved["seat"] = layout.seat
            saved["seat"][layout.position] += ranks.astype(np.uint16)
        return saved

    def parameters(self) -> Arrays:
        slices = len(self._problem.slice_positions) + 1
        return {
            "alpha": self._alpha,
            "beta": np.array([self._beta]),
            "word_sums": np.zeros(0, np.uint32),
            "slice_sums": np.zeros(slices * padded(self._problem.topics), np.int64),
            "averaged": np.array(0),
        }
