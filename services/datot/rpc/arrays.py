"""Integer arrays on the wire, in pieces: a bit for each cell, and a byte for each cell that is not zero."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from datot.arrays import Array
from datot.errors import DatotError
from datot.inference.compiled import inlined, kernel, pointers
from datot.v1.reducer_pb2 import Piece

MOST_CELLS = 1 << 19  # Of one piece: about 200 KiB of a round's changes, and few enough to add up in the cache.
ESCAPE = -128  # Among the small values, it stands for the next large one.


class BadPieceError(DatotError):
    """A piece is malformed, or is not the one that was due."""


class _Coded(NamedTuple):
    cells: Array  # the plain integers
    present: Array  # uint64: bit j of word i is set if cell 64i + j is not zero
    small: Array  # int8
    large: Array  # int64


@inlined
def _bits_of(cells: Array, first: int, count: int) -> np.uint64:
    bits = np.uint64(0)
    for j in range(count):
        bits |= np.uint64(cells[first + j] != 0) << np.uint64(j)
    return bits


@kernel
def _take(coded: _Coded) -> tuple[int, int]:
    """Move the cells' values into the code, and return how many small and large ones there are."""
    c, size, smalls, larges = pointers(coded), len(coded.cells), 0, 0
    for first in range(0, size, 64):
        bits = _bits_of(c.cells, first, 64) if first + 64 <= size else _bits_of(c.cells, first, size - first)
        c.present[first >> 6] = bits
        while bits:
            cell = first + np.int64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            value, c.cells[cell] = np.int64(c.cells[cell]), 0
            if value <= ESCAPE or value >= -ESCAPE:
                c.large[larges], value = value, np.int64(ESCAPE)
                larges += 1
            c.small[smalls] = value
            smalls += 1
    return smalls, larges


@kernel
def _add(coded: _Coded) -> bool:
    """Add the code's values to the cells, and tell whether any of those is now negative."""
    c, smalls, larges, signs = pointers(coded), 0, 0, 0
    for word in range(len(coded.present)):
        bits = c.present[word]
        while bits:
            cell = 64 * word + np.int64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            value = np.int64(c.small[smalls])
            smalls += 1
            if value == ESCAPE:
                value = c.large[larges]
                larges += 1
            c.cells[cell] += value
            signs |= c.cells[cell]
    return signs < 0


def take_piece(cells: Array, piece: Piece) -> Piece:
    """Encode contiguous int8, int32 or int64 cells into the piece, and leave zeros in their place."""
    piece.size = size = len(cells)
    coded = _Coded(cells, np.empty(-(-size // 64), "<u8"), np.empty(size, np.int8), np.empty(size, "<i8"))
    smalls, larges = _take(coded)
    if smalls:
        piece.present = coded.present.tobytes()
        piece.small, piece.large = coded.small[:smalls].tobytes(), coded.large[:larges].tobytes()
    return piece


def add_piece(cells: Array, piece: Piece, counts: bool = False) -> None:
    """Add a piece to contiguous int32 or int64 cells. If they are `counts`, none may become negative."""
    present, small, large, size = piece.present, piece.small, piece.large, len(cells)
    if piece.size != size or len(present) not in (0, -(-size // 64) * 8) or len(large) % 8:
        raise BadPieceError("a piece of an array has the wrong size")
    coded = _Coded(cells, np.frombuffer(present, "<u8"), np.frombuffer(small, np.int8), np.frombuffer(large, "<i8"))
    if (
        np.bitwise_count(coded.present).sum() != len(coded.small)
        or np.count_nonzero(coded.small == ESCAPE) != len(coded.large)
        or int.from_bytes(present[size // 8 :], "little") >> size % 8
    ):
        raise BadPieceError("a piece of an array has values that do not match its cells")
    if _add(coded) and counts:
        raise BadPieceError("a piece of an array makes a count negative")


def warm_up() -> None:
    for source in (np.int8, np.int32, np.int64):
        for target in (np.int32, np.int64):
            add_piece(np.zeros(1, target), take_piece(np.ones(1, source), Piece()))
