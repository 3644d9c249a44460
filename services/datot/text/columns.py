"""Arrow columns as NumPy arrays and back, without copies.

`pyarrow.array` would do some of this, but it imports pandas, which takes longer than reading a small corpus.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from datot.arrays import Array, Strings, starts_of


def to_column(numbers: Array) -> pa.Array:
    numbers = np.ascontiguousarray(numbers)
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, pa.py_buffer(numbers)])


def to_numbers(column: pa.Array, dtype: type) -> Array:
    """The values of a column of this type. A null gives whatever lies in its place."""
    return np.frombuffer(column.buffers()[1] or bytearray(), dtype, len(column) + column.offset)[column.offset :]


def to_mask(column: pa.Array) -> Array:
    whole_bytes, skipped = divmod(column.offset, 8)
    bits = np.frombuffer(column.buffers()[1] or b"", np.uint8)[whole_bytes:]
    return np.unpackbits(bits, count=skipped + len(column), bitorder="little")[skipped:].view(np.bool)


def text_column(strings: Strings) -> pa.Array:
    buffers = [None, pa.py_buffer(strings.starts), pa.py_buffer(strings.utf8)]
    return pa.Array.from_buffers(pa.large_string(), len(strings), buffers)


def to_strings(column: pa.Array) -> Strings:
    offsets = _offsets(column)
    return Strings(offsets - offsets[0], np.frombuffer(column.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]])


def list_starts(column: pa.Array) -> Array:
    """Where each list of a large_list column starts in `column.flatten()`, and where the last ends."""
    offsets = _offsets(column)
    return np.asarray(offsets - offsets[0])


def _offsets(column: pa.Array) -> Array:
    if not len(column):
        return np.zeros(1, np.int64)
    return np.frombuffer(column.buffers()[1], np.int64, len(column) + 1, 8 * column.offset)


class Texts(NamedTuple):
    """Texts as numbered words: text i is `numbers[starts[i]:starts[i + 1]]`."""

    starts: Array  # int64
    numbers: Array  # uint32

    @classmethod
    def of(cls, column: pa.Array) -> Self:
        return cls(list_starts(column), to_numbers(column.flatten(), np.uint32))

    def column(self) -> pa.Array:
        return pa.LargeListArray.from_arrays(to_column(self.starts), to_column(self.numbers))

    def renumbered(self, table: Array) -> "Texts":
        """NumPy would first widen the numbers to 64 bits, in memory that it must fault in anew."""
        return Texts(self.starts, to_numbers(to_column(table).take(to_column(self.numbers)), np.uint32))

    def of_texts(self, chosen: Array) -> "Texts":
        """Only the texts that a mask selects."""
        if chosen.all():
            return self
        lengths = np.diff(self.starts)
        return Texts(starts_of(lengths[chosen]), self.numbers[np.repeat(chosen, lengths)])

    def without(self, number: int) -> "Texts":
        kept = np.flatnonzero(self.numbers != number)
        if len(kept) == len(self.numbers):
            return self
        return Texts(np.searchsorted(kept, self.starts), self.numbers.take(kept))
