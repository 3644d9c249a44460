"""The threads of one process as `Workers`: they are both mapper and reducer."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from datot.corpus.corpus import Corpus
from datot.model.versions import OvertakenError
from datot.store import Store
from datot.training.plan import Plan
from datot.training.result import publish_fit
from datot.training.schedule import Schedule
from datot.training.share import Share
from datot.training.workers import PARAMETERS


class ThreadWorkers:
    def __init__(self, plan: Plan, corpus: Corpus, threads: int) -> None:
        self._plan, self._engine = plan, plan.engine()
        self._share = Share(self._engine, corpus, range(len(corpus.shard_tokens)), threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._share.close()

    def start(self, checkpoint: Store | None) -> None:
        parameters = checkpoint.get_arrays(PARAMETERS) if checkpoint else None
        self._share.load(checkpoint)
        self._globals = self._engine.start(self._engine.tally(self._share.local), parameters)

    def sweep(self, sweep: int, measure: bool) -> float | None:
        engine, share = self._engine, self._share

        def run_rounds(thread: int) -> None:
            for round in range(engine.problem.rounds):
                delta = engine.map(share.local, self._globals, sweep, round, thread)
                share.barrier.wait()
                engine.reduce(self._globals, delta, thread)
                share.barrier.wait()

        with engine.sweeping(share.local, self._globals, sweep):
            share.together(run_rounds)
        return engine.refit(self._globals, sweep, engine.measure(share.local) if measure else None)

    def average(self) -> None:
        self._engine.average(self._globals)

    def save_assignments(self, store: Store) -> None:
        self._share.save(store)

    def save_parameters(self, store: Store) -> None:
        store.put_arrays(PARAMETERS, self._engine.parameters(self._globals))

    def publish(self, out: Store, schedule: Schedule, samples: Sequence[Store]) -> int:
        del self._share.local  # The last sample holds the same, and publishing can use the memory.
        estimate = self._engine.estimate(self._globals)
        while True:  # Each turn but the last lets another writer finish.
            with suppress(OvertakenError):
                segments = self._share.read_out(self._globals, samples)
                return publish_fit(out, self._share.corpus, self._plan, schedule, estimate, segments, samples[-1])
