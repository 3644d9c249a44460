"""What publishing works out for every document."""

import zlib

import numpy as np

from datot.arrays import Array, SparseRows, Strings
from datot.inference.compiled import kernel
from datot.model.stored import WHOLE_SHARE

LEADING_TOPICS = 5
_CRC_TABLE = np.array([~zlib.crc32(bytes([byte]), 0xFFFFFFFF) & 0xFFFFFFFF for byte in range(256)], np.uint32)


def leading_topics(counts: SparseRows, tokens: Array) -> tuple[Array, Array]:
    """Each document's largest topics and their shares in 16 bits, largest first, padded with zeros."""
    topics, shares = np.zeros((2, len(tokens), LEADING_TOPICS), np.uint16)
    _leading(*counts, tokens, topics, shares)
    return topics, shares


@kernel
def _leading(starts: Array, columns: Array, values: Array, tokens: Array, topics: Array, shares: Array) -> None:
    for row in range(len(tokens)):
        a = b = c = d = e = 0  # The best keys so far. They stay in registers, and sorting them takes no branch.
        scale = WHOLE_SHARE / tokens[row]
        for cell in range(starts[row], starts[row + 1]):
            key = min(int(values[cell] * scale + 0.5), WHOLE_SHARE) << 16 | 0xFFFF - columns[cell]
            a, b, c, d, e = (
                max(a, key),
                max(b, min(a, key)),
                max(c, min(b, key)),
                max(d, min(c, key)),
                max(e, min(d, key)),
            )
        for rank in range(LEADING_TOPICS):
            topics[row, rank], shares[row, rank] = -1 - a if a else 0, a >> 16
            a, b, c, d = b, c, d, e


def checksums(strings: Strings) -> Array:
    """`zlib.crc32` of each string."""
    sums = np.empty(len(strings), np.uint32)
    _checksums(np.array(strings.starts), np.frombuffer(strings.utf8.data.toreadonly(), np.uint8), _CRC_TABLE, sums)
    return sums


@kernel
def _checksums(starts: Array, utf8: Array, table: Array, sums: Array) -> None:
    for row in range(len(sums)):
        crc = 0xFFFFFFFF
        for at in range(starts[row], starts[row + 1]):
            crc = table[(crc ^ utf8[at]) & 255] ^ crc >> 8
        sums[row] = ~crc
