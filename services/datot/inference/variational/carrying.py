"""Carrying λ over. Tokens take nothing along, since the first sweep fits every owner's γ afresh."""

from collections.abc import Callable

import numpy as np

from datot.arrays import Array, Arrays
from datot.inference.carrying import Earlier
from datot.inference.engine import Documents, Problem
from datot.inference.lanes import padded
from datot.inference.variational.layout import lay_out
from datot.inference.variational.state import ONE


class VariationalCarrier:
    def __init__(self, problem: Problem, earlier: Earlier) -> None:
        self._problem, self._earlier = problem, earlier

    @staticmethod
    def tags(shard: Documents, problem: Problem, saved: Callable[[], Arrays]) -> Array:
        return np.zeros(len(shard.words), np.uint32)

    def assignments(self, index: int, shard: Documents, tags: Array) -> Arrays:
        return {"kept": lay_out(shard, self._problem).entries.kept}

    def parameters(self) -> Arrays:
        problem, earlier = self._problem, self._earlier
        nothing = np.zeros((0, problem.topics))
        return {
            "alpha": earlier.alpha,
            "beta": np.array([earlier.beta]),
            "words": self._table(earlier.word_counts),
            "shared_users": self._table(earlier.shared_user_counts() if problem.shared_users else nothing),
            "slices": self._table(np.zeros((len(problem.slice_positions) + 1, problem.topics))),
        }

    def _table(self, counts: Array) -> Array:
        table = np.zeros((len(counts), padded(self._problem.topics)), np.int64)
        np.multiply(counts, ONE, out=table[:, : self._problem.topics], casting="unsafe")
        return table
