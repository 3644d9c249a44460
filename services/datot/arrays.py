"""Array types that every layer shares, and named arrays as bytes."""

import json
import math
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

_PLAIN_TYPE = re.compile(r"[<>|][biuf][1248]")
_WORD = struct.Struct("<I")


def starts_of(lengths: Array) -> Array:
    """Offsets of consecutive runs with these lengths: one more entry than there are runs."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def pack(arrays: Arrays) -> bytes:
    """A CRC-32 of the rest, the length of a JSON header, the header, and the arrays. An npz is far slower to read."""
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = json.dumps({name: (array.dtype.str, array.shape) for name, array in plain.items()}).encode()
    pieces: list[bytes | memoryview] = [_WORD.pack(len(header)), header]
    pieces += (array.reshape(-1).view(np.uint8).data for array in plain.values())
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return b"".join([_WORD.pack(checksum), *pieces])


def unpack(data: memoryview) -> Arrays:
    """Arrays of their own, which can be written to. Raises ValueError for anything that `pack` does not make."""
    if len(data) < 2 * _WORD.size or _WORD.unpack_from(data)[0] != zlib.crc32(data[_WORD.size :]):
        raise ValueError("it fails its checksum")
    arrays, at = {}, 2 * _WORD.size + _WORD.unpack_from(data, _WORD.size)[0]
    try:
        for name, (dtype, shape) in json.loads(bytes(data[2 * _WORD.size : at])).items():
            if not (isinstance(dtype, str) and _PLAIN_TYPE.fullmatch(dtype)):
                raise ValueError("an array holds neither numbers nor flags")
            arrays[name] = np.frombuffer(data, dtype, math.prod(map(int, shape)), at).reshape(shape).copy()
            at += arrays[name].nbytes
    except (ArithmeticError, AttributeError, RecursionError, TypeError) as error:
        raise ValueError(f"its header does not describe arrays: {error!r}") from error
    if at != len(data):
        raise ValueError("it is longer than its arrays")
    return arrays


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
