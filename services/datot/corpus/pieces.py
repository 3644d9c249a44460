"""Documents on their way to shards: Arrow record batches, kept in pieces."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from datot.arrays import Array
from datot.corpus.threads import ranges
from datot.store import Store
from datot.text.columns import to_column


class Scratch:
    """Pieces by key. The first `memory` bytes stay in this process; with none, other processes can read them all."""

    def __init__(self, store: Store, memory: int = 0) -> None:
        self._store = store
        self._memory = memory
        self._held: dict[str, pa.RecordBatch] = {}

    def put(self, key: str, rows: pa.RecordBatch) -> None:
        if self._memory > 0:
            self._memory -= rows.nbytes
            self._held[key] = rows
            return
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, rows.schema) as writer:
            writer.write_batch(rows)
        self._write(key, memoryview(stream.getvalue()).cast("B"))

    def get(self, key: str) -> pa.RecordBatch:
        if key in self._held:
            return self._held[key]
        return pa.ipc.open_stream(pa.py_buffer(self._read(key))).read_next_batch()

    def clear(self, folder: str) -> None:
        self._held = {key: rows for key, rows in self._held.items() if not key.startswith(f"{folder}/")}
        self._store.clear(folder)

    def _write(self, key: str, data: memoryview) -> None:
        self._store.put(key, data)

    def _read(self, key: str) -> memoryview:
        return self._store.get(key)


def gathered(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """The same rows, with small batches joined until they reach this many bytes."""
    waiting, waiting_size = [], 0
    for batch in batches:
        if len(batch):
            waiting.append(batch)
            waiting_size += batch.nbytes
        if waiting_size >= size:
            batch, waiting, waiting_size = joined(waiting), [], 0
            yield batch
    if waiting:
        yield joined(waiting)


def evened(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """The same rows in batches of about this many bytes: small ones are joined, and large ones cut."""
    for batch in gathered(batches, size // 2):
        for part in ranges(len(batch), batch.nbytes // size):
            yield batch.slice(part.start, len(part))


def joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def grouped(rows: pa.RecordBatch, groups: Array) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Each group's rows, in their order. Rows of a negative group are left out."""
    if (groups[1:] < groups[:-1]).any():
        order = np.argsort(groups, kind="stable")
        rows, groups = rows.take(to_column(order)), groups[order]
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(groups)) + 1).tolist(), len(groups)]):
        if groups[start] >= 0:
            yield int(groups[start]), rows.slice(start, end - start)


def with_column(rows: pa.RecordBatch, name: str, column: pa.Array) -> pa.RecordBatch:
    return rows.set_column(rows.schema.get_field_index(name), name, column)
