"""Who runs an engine: here, the threads of one process, as both mapper and reducer."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import BrokenBarrierError
from typing import Any, Protocol, Self

import numpy as np

from datot.arrays import Array
from datot.corpus.corpus import Corpus
from datot.inference.barrier import Barrier
from datot.inference.engine import Engine, Estimate, Host
from datot.machine import available_cores
from datot.model.readout import ShardReadout
from datot.model.segments import Segment, segment_of
from datot.store import Store

PARAMETERS = "parameters.npz"
LEAST_SPILLED_BYTES = 2**27


class Workers(Protocol):
    """The steps of training. State passes through stores, so that the loop never holds any of the corpus."""

    def start(self, checkpoint: Store | None) -> None:
        """Load the shards, with fresh assignments or those of a checkpoint."""

    def sweep(self, sweep: int) -> None:
        """Run every round of a sweep."""

    def refit(self, sweep: int, measure: bool) -> float | None: ...

    def average(self) -> None: ...

    def save_assignments(self, store: Store) -> None: ...

    def save_parameters(self, store: Store) -> None: ...

    def estimate(self) -> Estimate: ...

    def read_out(self, samples: Sequence[Store]) -> Iterator[Segment]:
        """Each shard's part of the model in order, from stores that `save_assignments` wrote."""


class ThreadWorkers:
    def __init__(self, engine: Engine[Any, Any, Any], corpus: Corpus, threads: int) -> None:
        self._engine, self._corpus, self._threads = engine, corpus, threads
        self._shards = range(len(corpus.shard_tokens))
        self._pool = ThreadPoolExecutor(threads, "datot")
        self._each = self._pool.map if threads > 1 else map
        self._barrier = Barrier(threads, spin=threads <= available_cores())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._barrier.abort()
        self._pool.shutdown(cancel_futures=True)

    def start(self, checkpoint: Store | None) -> None:
        engine, parameters = self._engine, None
        self._local = engine.load(self._shards, self._corpus.shard, Host(self._threads, self._each, _spillable_zeros))
        if checkpoint:
            parameters = checkpoint.get_arrays(PARAMETERS)
            for shard in self._shards:
                engine.restore(self._local, shard, checkpoint.get_arrays(assignments_key(shard)))
        self._globals = engine.start(engine.tally(self._local), parameters)

    def sweep(self, sweep: int) -> None:
        helpers = [self._pool.submit(self._run_rounds, sweep, thread) for thread in range(1, self._threads)]
        self._run_rounds(sweep, 0)
        for helper in helpers:
            helper.result()

    def _run_rounds(self, sweep: int, thread: int) -> None:
        with suppress(BrokenBarrierError):  # The thread that broke it has the reason.
            try:
                for round in range(self._engine.problem.rounds):
                    delta = self._engine.map(self._local, self._globals, sweep, round, thread)
                    self._barrier.wait()
                    self._engine.reduce(self._globals, delta, thread)
                    self._barrier.wait()
            except BaseException:
                self._barrier.abort()
                raise

    def refit(self, sweep: int, measure: bool) -> float | None:
        return self._engine.refit(self._globals, sweep, self._engine.measure(self._local) if measure else None)

    def average(self) -> None:
        self._engine.average(self._globals)

    def save_assignments(self, store: Store) -> None:
        def save(shard: int) -> None:
            store.put_arrays(assignments_key(shard), self._engine.save(self._local, shard))

        list(self._each(save, self._shards))

    def save_parameters(self, store: Store) -> None:
        store.put_arrays(PARAMETERS, self._engine.parameters(self._globals))

    def estimate(self) -> Estimate:
        return self._engine.estimate(self._globals)

    def read_out(self, samples: Sequence[Store]) -> Iterator[Segment]:
        def read(shard: int) -> Segment:
            saved = [sample.get_arrays(assignments_key(shard)) for sample in samples]
            readout = ShardReadout(*self._engine.read_out(self._globals, self._corpus.shard(shard), saved))
            return segment_of(self._corpus, shard, readout, self._engine.problem.topics)

        for first in range(0, len(self._shards), self._threads):  # A few at a time, to bound the memory.
            yield from self._each(read, self._shards[first : first + self._threads])


def assignments_key(shard: int) -> str:
    return f"assignments/{shard:06}.npz"


def _spillable_zeros(size: int, dtype: Any) -> Array:
    """Long arrays live in a file with no name, so that the system can page them out."""
    if size * np.dtype(dtype).itemsize < LEAST_SPILLED_BYTES:
        return np.zeros(size, dtype)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=size))
