"""Running the engine by hand, as mappers and a reducer would."""

import numpy as np

from datot.inference.engine import Host
from datot.inference.variational.engine import VariationalEngine
from datot.options import Options
from datot.training.defaults import pose, resolve


def added(parts):
    return {name: sum(part[name] for part in parts) for name in parts[0]}


class Run:
    def __init__(self, corpus, effort=None, mappers=None, **options):
        self.engine = VariationalEngine(pose(resolve(Options(engine="variational", **options), corpus), corpus), effort)
        mappers = mappers or [range(len(corpus.shard_tokens))]
        self.locals = [self.engine.load(shards, corpus.shard, Host()) for shards in mappers]
        self.globals = self.engine.start(added([self.engine.tally(local) for local in self.locals]), None)
        self.bounds = []

    def sweep(self, times=1):
        engine = self.engine
        for sweep in range(len(self.bounds) + 1, len(self.bounds) + times + 1):
            for delta in [engine.map(local, self.globals, sweep, 0, 0) for local in self.locals]:
                assert all(array.dtype == np.int64 for array in delta)
                engine.reduce(self.globals, delta, 0)
            statistics = added([engine.measure(local) for local in self.locals])
            self.bounds.append(engine.refit(self.globals, sweep, statistics))
        return self

    @property
    def estimate(self):
        return self.engine.estimate(self.globals)

    @property
    def lambdas(self):
        return self.estimate.word_counts.T.astype(float) + self.estimate.beta
