"""A piece of an array is refused, or adds what a plain decoder reads from it and touches nothing else."""

import numpy as np
from google.protobuf.message import DecodeError

from datot.rpc.arrays import ESCAPE, BadPieceError, add_piece, take_piece
from datot.v1.reducer_pb2 import Piece

GUARD = 128
SEEDS = [
    take_piece(np.array(cells, np.int64), Piece()).SerializeToString()
    for cells in ([0], [1, 0, -128, 2**40], [0, 5, -300] * 43, [0] * 63 + [1])
]


def _decoded(piece: Piece, size: int) -> list[int] | None:
    bits = int.from_bytes(piece.present, "little")
    if piece.size != size or len(piece.present) not in (0, (size + 63) // 64 * 8) or bits >> size:
        return None
    small = np.frombuffer(piece.small, np.int8).tolist()
    if len(small) != bits.bit_count() or 8 * small.count(ESCAPE) != len(piece.large):
        return None
    large = iter(np.frombuffer(piece.large, "<i8").tolist())
    values = (next(large) if value == ESCAPE else value for value in small)
    return [next(values) if bits >> cell & 1 else 0 for cell in range(size)]


def check(data: bytes) -> None:
    try:
        piece = Piece.FromString(data)
    except DecodeError:
        return
    size = piece.size % 1000
    cells, expected = np.zeros(size + 2 * GUARD, np.int64), _decoded(piece, size)
    try:
        add_piece(cells[GUARD:-GUARD], piece)
    except BadPieceError:
        assert expected is None and not cells.any()
    else:
        assert expected is not None and cells.tolist() == [0] * GUARD + expected + [0] * GUARD
