"""Stored arrays with a true checksum are refused, or are plain data that survives being stored again."""

import struct
import zlib

import numpy as np

from datot.arrays import pack, unpack

SEEDS = [
    pack(arrays)[8:]
    for arrays in ({}, {"a": np.arange(6, dtype="<u2").reshape(2, 3), "b": np.float32(1)}, {"none": np.zeros((0, 2))})
]
SEEDS += [
    b'{"a": ["|O", [1]]}12345678',
    b'{"a": ["<i8", [-1]]}12345678',
    b'{"a": ["<U0", [99999999999]]}',
    b'{"":[[],""]}',
]


def check(data: bytes) -> None:
    """The header ends with the first brace."""
    rest = struct.pack("<I", data.find(b"}") + 1) + data
    try:
        arrays = unpack(memoryview(struct.pack("<I", zlib.crc32(rest)) + rest))
    except ValueError:
        return
    assert not any(array.dtype.hasobject for array in arrays.values())
    assert pack(unpack(memoryview(pack(arrays)))) == pack(arrays)
