"""Documents on their way to shards: Arrow record batches, kept in the store in pieces."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from datot.arrays import Array
from datot.store import Store
from datot.text.columns import to_column


def put_piece(store: Store, key: str, rows: pa.RecordBatch) -> None:
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, rows.schema) as writer:
        writer.write_batch(rows)
    store.put(key, memoryview(stream.getvalue()).cast("B"))


def get_piece(store: Store, key: str) -> pa.RecordBatch:
    return pa.ipc.open_stream(pa.py_buffer(store.get(key))).read_next_batch()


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


def joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def grouped(rows: pa.RecordBatch, groups: Array) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Each group's rows, in their order. Rows of a negative group are left out."""
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    for number, members in zip(numbers.tolist(), np.split(order, starts[1:]), strict=True):
        if number >= 0:
            yield number, rows.take(to_column(members))


def with_column(rows: pa.RecordBatch, name: str, column: pa.Array) -> pa.RecordBatch:
    return rows.set_column(rows.schema.get_field_index(name), name, column)
