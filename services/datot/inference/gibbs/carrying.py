"""Carrying assignments over. A tag's high 16 bits are the place of the token's author in its team."""

import numpy as np

from datot.arrays import Array, Arrays
from datot.errors import StoreError
from datot.inference.carrying import UNTAGGED, Carrier
from datot.inference.engine import Documents, Problem
from datot.inference.gibbs.layout import lay_out
from datot.inference.gibbs.parameters import first_parameters
from datot.inference.gibbs.state import TEAM


class GibbsCarrier(Carrier):
    @staticmethod
    def tags(shard: Documents, problem: Problem, saved: Arrays) -> Array:
        layout, tags = lay_out(shard, problem), saved["topic"].astype(np.uint32)
        if tags.shape != layout.word.shape or tags.max() >= problem.topics:
            raise StoreError("saved assignments do not fit their shard")
        if "seat" in saved:
            tags |= (saved["seat"] - layout.seat).astype(np.uint32) << 16
        return np.asarray(tags[layout.position])

    def assignments(self, index: int, shard: Documents, tags: Array) -> Arrays:
        layout = lay_out(shard, self.problem)
        saved = {"topic": np.empty(len(tags), np.uint16)}
        saved["topic"][layout.position] = self.topics(index, shard, tags)
        if TEAM in layout.block_kind:
            team = np.repeat(np.maximum(np.diff(shard.byline_starts), 1), np.diff(shard.token_starts))
            ranks = np.where(tags == UNTAGGED, np.arange(len(tags)), tags >> 16) % team  # New tokens are dealt in turn.
            saved["seat"] = layout.seat
            saved["seat"][layout.position] += ranks.astype(np.uint16)
        return saved

    def parameters(self) -> Arrays:
        return first_parameters(self.problem) | self.priors
