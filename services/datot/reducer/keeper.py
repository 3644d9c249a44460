"""The first reducer's part in a fit: it follows every sum, and so keeps the globals as one process would."""

from typing import Any

import numpy as np

from datot.cluster import metrics
from datot.cluster.exchange import Exchange, Link, dial, flat
from datot.cluster.fits import open_fit, segment_key
from datot.cluster.metrics import spent
from datot.cluster.sessions import Session
from datot.cluster.stamps import stamp
from datot.model.segments import Segment
from datot.reducer.adder import Adder
from datot.reducer.segments import read_segment
from datot.rpc.credentials import Credentials
from datot.store import Store
from datot.training.result import publish_fit
from datot.training.schedule import Schedule
from datot.training.workers import PARAMETERS
from datot.v1.reducer_pb2 import Pieces, PublishRequest
from datot.v1.worker_pb2 import LoadRequest, Outcome


class Keeper:
    def __init__(self, session: Session[Any], adder: Adder, request: LoadRequest, credentials: Credentials) -> None:
        self._session, self._fit = session, open_fit(request)
        self._engine, self._replica, checkpoint = self._fit.engine, self._fit.replica, self._fit.checkpoint
        own = Link(adder.broadcast, map(Pieces.FromString, iter(adder.join(None).get, None)))
        self._exchange = Exchange([own, *(dial(session, other, credentials, None) for other in request.reducers[1:])])

        parameters, totals = checkpoint.get_arrays(PARAMETERS) if checkpoint else None, self._replica.blank_tally()
        self._exchange.counts(into=flat(totals))
        self._globals = self._engine.start(totals, parameters)
        self._broadcast()

    def sweep(self, sweep: int, measure: bool) -> Outcome:
        metrics.SWEEP.set(sweep)
        with self._engine.sweeping(None, self._globals, sweep):
            for round in range(self._engine.problem.rounds):
                metrics.ROUND.set(round)
                self._exchange.counts(into=self._replica.tables(self._globals))
        statistics = self._replica.blank_statistics() if measure else None
        if statistics:
            self._exchange.statistics(into=flat(statistics))
        with spent(metrics.REFITTING):
            fit = self._engine.refit(self._globals, sweep, statistics)
        self._broadcast()
        return Outcome(fit=fit)

    def average(self) -> None:
        self._engine.average(self._globals)

    def save(self, store: Store) -> None:
        store.put_arrays(PARAMETERS, self._engine.parameters(self._globals))

    def publish(self, request: PublishRequest) -> Outcome:
        plan, corpus, shards = self._fit.plan, self._fit.corpus, range(len(self._fit.corpus.shard_tokens))
        stored, assignments = Store(request.segments), Store(request.assignments)

        def segment(shard: int) -> Segment:
            self._session.check()
            return read_segment(stored, segment_key(shard), corpus, shard, plan.problem.topics)

        def seal(state: Store) -> None:
            stamp(state, request.destination, self._session.epoch)

        out, schedule = Store(request.destination.location), Schedule(plan.pace, None).resumed(request.schedule)
        estimate, segments = self._engine.estimate(self._globals), map(segment, shards)
        return Outcome(version=publish_fit(out, corpus, plan, schedule, estimate, segments, assignments, seal))

    def _broadcast(self) -> None:
        self._exchange.broadcast(send=[self._replica.factors(self._globals).view(np.int64)])
