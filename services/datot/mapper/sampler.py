"""A mapper's part in a fit: its shards, and its copy of the globals."""

from typing import Any

import numpy as np

from datot.cluster import metrics
from datot.cluster.exchange import Exchange, dial, flat
from datot.cluster.fits import open_fit, segment_key
from datot.cluster.metrics import spent
from datot.cluster.sessions import Session
from datot.errors import InputError
from datot.rpc.arrays import BadPieceError
from datot.rpc.credentials import Credentials
from datot.store import Store
from datot.training.defaults import LEAST_TOKENS_A_THREAD
from datot.training.share import Share
from datot.training.workers import PARAMETERS
from datot.v1.worker_pb2 import LoadRequest


class Sampler:
    def __init__(self, session: Session[Any], request: LoadRequest, threads: int, credentials: Credentials) -> None:
        fit, shards = open_fit(request), list(request.shards)
        if not shards or max(shards) >= len(fit.corpus.shard_tokens) or len(set(shards)) < len(shards):
            raise InputError("a mapper needs some of the corpus's shards, each once")
        self._session, self._engine, self._replica = session, fit.engine, fit.replica
        self._tokens = sum(fit.corpus.shard_tokens[shard] for shard in shards)
        threads = min(threads, request.threads or threads, self._tokens // LEAST_TOKENS_A_THREAD + 1)
        self._share = share = Share(fit.engine, fit.corpus, shards, threads)
        session.on_close(lambda: share.close(wait=False))
        links = [dial(session, address, credentials, request.mapper) for address in request.reducers]
        self._exchange = Exchange(links, share.map)

        share.load(fit.checkpoint)
        totals = fit.engine.tally(share.local)
        self._exchange.counts(send=flat(totals), into=flat(totals))
        self._globals = fit.engine.start(totals, fit.checkpoint.get_arrays(PARAMETERS) if fit.checkpoint else None)
        self._adopt(0)

    def sweep(self, sweep: int, measure: bool) -> None:
        metrics.SWEEP.set(sweep)
        with self._engine.sweeping(self._share.local, self._globals, sweep):
            for round in range(self._engine.problem.rounds):
                metrics.ROUND.set(round)
                with spent(metrics.SAMPLING):
                    delta = self._sample(sweep, round)
                self._session.check()  # Closing cuts a round short.
                self._exchange.counts(send=self._replica.changes(delta), into=self._replica.tables(self._globals))
        metrics.TOKENS.inc(self._tokens)
        if measure:
            statistics = {name: np.asarray(part) for name, part in self._engine.measure(self._share.local).items()}
            self._exchange.statistics(send=flat(statistics))
        self._adopt(sweep)

    def save(self, store: Store) -> None:
        self._share.save(store)

    def read_out(self, samples: list[Store], segments: Store) -> None:
        for shard, segment in zip(self._share.shards, self._share.read_out(self._globals, samples), strict=True):
            self._session.check()
            segments.put_arrays(segment_key(shard), segment.to_arrays())

    def _sample(self, sweep: int, round: int) -> Any:
        share, deltas = self._share, []

        def sample(thread: int) -> None:
            deltas.append(self._engine.map(share.local, self._globals, sweep, round, thread))
            share.barrier.wait()
            self._replica.gather(deltas[0], thread)

        share.together(sample)
        return deltas[0]

    def _adopt(self, sweep: int) -> None:
        factors = np.zeros_like(self._replica.factors(self._globals))
        self._exchange.broadcast(into=[factors.view(np.int64)])
        if not ((factors >= 0) & (factors <= np.finfo(np.float32).max)).all():
            raise BadPieceError("the first reducer sent impossible priors")
        with spent(metrics.REFITTING):
            self._replica.adopt(self._globals, sweep, factors)
