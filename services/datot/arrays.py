"""Array types that every layer shares."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

# Python 3.11's ast.literal_eval, which reads an array's header, can fail if two threads are in it (CPython gh-106905).
LITERAL_EVAL_LOCK = Lock()


def starts_of(lengths: Array) -> Array:
    """Offsets of consecutive runs with these lengths: one more entry than there are runs."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


class SparseRows(NamedTuple):
    """Compressed sparse rows: row i has `values[starts[i]:starts[i + 1]]` in ascending `columns`."""

    starts: Array
    columns: Array
    values: Array


@dataclass(frozen=True, eq=False)
class Strings(Sequence[str]):
    """Many strings as two arrays, which can be memory-mapped. The layout is Arrow's large_string."""

    starts: Array  # int64
    utf8: Array  # uint8

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        encoded = [string.encode() for string in strings]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        return cls(starts_of(lengths), np.frombuffer(b"".join(encoded), np.uint8))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        i = range(len(self))[index]
        return self.utf8[self.starts[i] : self.starts[i + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        utf8 = self.utf8.tobytes()
        return (utf8[start:end].decode() for start, end in pairwise(self.starts.tolist()))
