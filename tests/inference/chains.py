"""Hand-made shards, and the Gibbs engine run on them directly."""

import numpy as np

from datot.arrays import starts_of
from datot.corpus.shard import Shard
from datot.inference.engine import Host, Problem
from datot.inference.gibbs.engine import GibbsEngine
from datot.inference.gibbs.layout import lay_out

SLICES = 4


def shard_of(documents):
    """From (authors, slice, words) triples."""
    authors, slices, words = zip(*documents, strict=True)
    return Shard(
        token_starts=starts_of(np.array([len(each) for each in words])),
        words=np.concatenate(words).astype(np.uint32),
        byline_starts=starts_of(np.array([len(each) for each in authors])),
        authors=np.concatenate(authors).astype(np.int32),
        slices=np.array(slices, np.uint16),
    )


def problem_of(shard, **choices):
    defaults = {
        "topics": 3,
        "words": int(shard.words.max()) + 1,
        "shared_users": 3 * choices.get("by_user", True),
        "shard_tokens": (len(shard.words),),
        "slice_positions": tuple((np.arange(SLICES) + 0.5) / SLICES),
        "slice_widths": (1 / SLICES,) * SLICES,
        "by_user": True,
        "author_weights": "equal",
        "time_weight": 0.0,
        "alpha": 0.3,
        "beta": 0.2,
        "learn_alpha": False,
        "learn_beta": False,
        "rounds": 4,
        "seed": 0,
    }
    return Problem(**defaults | choices)


def mixed_shard(seed=0):
    """Every kind of block: teams, lone shared users, heavy and light own users, no author, and no time."""
    random = np.random.default_rng(seed)
    shapes = [([0, 1, 2], 0, 9), ([0], 1, 6), ([2, 1], 3, 7), ([3], 0, 20), ([3], 2, 25), ([4], 1, 3), ([4], 3, 2)]
    shapes += [([5], SLICES, 2), ([], 2, 4)]
    return shard_of([(authors, time, random.integers(12, size=length)) for authors, time, length in shapes])


class Chain:
    def __init__(self, shard, problem):
        self.engine, self.layout = GibbsEngine(problem), lay_out(shard, problem)
        self.local = self.engine.load([0], lambda _: shard, Host())
        self.globals = self.engine.start(self.engine.tally(self.local), None)

    def sweep(self, number):
        with self.engine.sweeping(self.local, self.globals, number):
            for round in range(self.engine.problem.rounds):
                self.engine.reduce(self.globals, self.engine.map(self.local, self.globals, number, round, 0), 0)
        self.engine.refit(self.globals, number, None)

    def assignments(self):
        """Each token's topic and its author's place in the byline, in the shard's order."""
        tokens, position = self.local.tokens, self.layout.position
        return tokens.topic[position].astype(int), (tokens.seat[position] - self.layout.seat[position]).astype(int)
