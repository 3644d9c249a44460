"""Carrying λ and γ over. An owner's γ travels as whole tokens, which are tagged in its proportions."""

import threading

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.inference.carrying import UNTAGGED, Carrier
from datot.inference.engine import Documents, Problem
from datot.inference.lanes import padded
from datot.inference.variational.layout import lay_out, restore_kept
from datot.inference.variational.state import ONE, WHOLE_SHARE


class VariationalCarrier(Carrier):
    def __init__(self, problem: Problem, word_counts: Array, totals: Array, alpha: Array, beta: float) -> None:
        super().__init__(problem, word_counts, totals, alpha, beta)
        self._width, self._lock = padded(problem.topics), threading.Lock()
        self._shared_users = np.zeros((problem.shared_users, self._width), np.int64)

    @staticmethod
    def tags(shard: Documents, problem: Problem, saved: Arrays) -> Array:
        """A shared user's tokens have none, as a shard does not keep their γ."""
        entries, _, document_starts = lay_out(shard, problem)
        restore_kept(entries, saved, problem.topics)
        cells = np.flatnonzero(entries.kept)
        kept, owner = entries.kept[cells], np.searchsorted(entries.kept_starts, cells, side="right") - 1
        whole_row = np.diff(entries.kept_starts)[owner] == padded(problem.topics)
        topics = np.where(whole_row, cells - entries.kept_starts[owner], kept >> 16)
        weights = np.where(whole_row, (kept.view(np.float32) * WHOLE_SHARE).astype(np.int64), kept & WHOLE_SHARE)
        reached = starts_of(weights)
        bounds = reached[np.searchsorted(cells, entries.kept_starts)]
        token_starts = shard.token_starts[document_starts]
        tokens = np.diff(token_starts)
        owner = np.repeat(np.arange(len(tokens)), tokens)
        mass, share = np.diff(bounds)[owner], (np.arange(len(owner)) - token_starts[owner] + 0.5) / tokens[owner]
        chosen = np.searchsorted(reached, bounds[owner] + (share * mass).astype(np.int64), side="right") - 1
        return np.where(mass > 0, np.append(topics, 0)[chosen], UNTAGGED).astype(np.uint32)

    def assignments(self, index: int, shard: Documents, tags: Array) -> Arrays:
        (entries, _, document_starts), width = lay_out(shard, self.problem), self._width
        tokens = np.diff(shard.token_starts[document_starts])
        keys = np.repeat(np.arange(len(tokens)) * width, tokens) + self.topics(index, shard, tags)
        keys, counts = np.unique(keys, return_counts=True)
        owner, topic = np.divmod(keys, width)
        user, first, cells = entries.shared_user[owner], entries.kept_starts[owner], np.diff(entries.kept_starts)[owner]
        shared, whole_row, light = user >= 0, cells == width, (cells > 0) & (cells < width)
        with self._lock:
            np.add.at(self._shared_users, (user[shared], topic[shared]), counts[shared] * ONE)
        entries.kept[(first + topic)[whole_row]] = counts[whole_row].astype(np.float32).view(np.int32)
        place = np.arange(len(owner)) - np.searchsorted(owner, owner)
        entries.kept[(first + place)[light]] = (topic << 16 | counts * WHOLE_SHARE // tokens[owner])[light]
        return {"kept": entries.kept}

    def parameters(self) -> Arrays:
        problem = self.problem
        words = np.zeros((problem.words, self._width), np.int64)
        np.multiply(self.word_counts, ONE, out=words[:, : problem.topics], casting="unsafe")
        slices = np.zeros((len(problem.slice_positions) + 1, self._width), np.int64)
        return self.priors | {"words": words, "shared_users": self._shared_users, "slices": slices}
