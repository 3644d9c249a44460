"""One process's share of the shards, and the threads that work on it."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from threading import BrokenBarrierError
from typing import Any, TypeVar

import numpy as np

from datot.arrays import Array
from datot.corpus.corpus import Corpus
from datot.inference.barrier import Barrier
from datot.inference.engine import Engine, Host
from datot.machine import available_cores
from datot.model.readout import ShardReadout
from datot.model.segments import Segment, segment_of
from datot.store import Store
from datot.training.workers import assignments_key

LEAST_SPILLED_BYTES = 2**27
MOST_SHARDS_AT_ONCE = 8
Result = TypeVar("Result")


class Share:
    def __init__(self, engine: Engine[Any, Any, Any], corpus: Corpus, shards: Sequence[int], threads: int) -> None:
        self.engine, self.corpus, self.shards, self.threads = engine, corpus, shards, threads
        self._pool = ThreadPoolExecutor(threads, "datot")
        self.map = self._pool.map if threads > 1 else map
        self.barrier = Barrier(threads, spin=threads <= available_cores())

    def close(self, wait: bool = True) -> None:
        self.barrier.abort()
        self._pool.shutdown(wait, cancel_futures=True)

    def each(self, work: Callable[[int], Result], shards: Iterable[int]) -> Iterator[Result]:
        """Work on a few shards at a time, since each takes many times the memory that its tokens rest in."""
        waiting = iter(shards)
        while batch := list(islice(waiting, min(self.threads, MOST_SHARDS_AT_ONCE))):
            yield from self.map(work, batch)

    def load(self, checkpoint: Store | None) -> None:
        self.local = self.engine.load(self.shards, self.corpus.shard, Host(self.threads, self.each, _spillable_zeros))
        if checkpoint:
            for shard in self.shards:
                self.engine.restore(self.local, shard, checkpoint.get_arrays(assignments_key(shard)))

    def together(self, work: Callable[[int], None]) -> None:
        """Run work(thread) on all threads at once. They may meet at the barrier."""

        def run(thread: int) -> None:
            with suppress(BrokenBarrierError):  # The thread that broke it has the reason.
                try:
                    work(thread)
                except BaseException:
                    self.barrier.abort()
                    raise

        helpers = [self._pool.submit(run, thread) for thread in range(1, self.threads)]
        run(0)
        for helper in helpers:
            helper.result()

    def save(self, store: Store) -> None:
        def save(shard: int) -> None:
            store.put_arrays(assignments_key(shard), self.engine.save(self.local, shard))

        list(self.each(save, self.shards))

    def read_out(self, globals: Any, samples: Sequence[Store]) -> Iterator[Segment]:
        """Each shard's part of the model, in order."""

        def read(index: int) -> Segment:
            shard, saved = self.corpus.shard(index), [sample.get_arrays(assignments_key(index)) for sample in samples]
            readout = ShardReadout(*self.engine.read_out(globals, shard, saved))
            return segment_of(self.corpus, index, shard, readout, self.engine.problem.topics)

        return self.each(read, self.shards)


def _spillable_zeros(size: int, dtype: Any) -> Array:
    """Long arrays live in a file with no name, so that the system can page them out."""
    if size * np.dtype(dtype).itemsize < LEAST_SPILLED_BYTES:
        return np.zeros(size, dtype)
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=size))
