"""Hashes that are the same in every process and on every machine."""

import hashlib

import numpy as np

from datot.arrays import Array, Strings

_HASHED_BYTES = 256
UNMISTAKABLE_BYTES = 8  # Up to this, strings of one length and one hash are equal: `scrambled` can be undone.


def scrambled(numbers: Array) -> Array:
    numbers = numbers.astype(np.uint64)
    for _ in range(2):
        numbers *= np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
        numbers ^= numbers >> np.uint64(32)
    return numbers


def hashes_of(strings: Strings) -> Array:
    """64 bits for each string, from its length and its first 256 bytes, read eight at a time."""
    padded = np.append(strings.utf8, np.zeros(8, np.uint8))
    eights: Array = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    lengths = np.diff(strings.starts)
    hashes = scrambled(lengths)
    for offset in range(0, min(int(lengths.max(initial=0)), _HASHED_BYTES), 8):
        rows = np.flatnonzero(lengths > offset)
        beyond_end = 8 * np.maximum(0, offset + 8 - lengths[rows]).view(np.uint64)
        hashes[rows] = scrambled(hashes[rows] ^ eights[strings.starts[rows] + offset] << beyond_end)
    return hashes


def digest_of(*parts: Array | bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part if isinstance(part, bytes) else part.data)
    return digest.hexdigest()
