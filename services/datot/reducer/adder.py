"""Adding up the mappers' pieces, each exactly once. The adder knows nothing of engines or tables."""

import threading
from collections import defaultdict
from queue import SimpleQueue

import numpy as np

from datot.cluster import metrics
from datot.cluster.epochs import EpochOverError
from datot.cluster.exchange import NOWHERE, Place
from datot.cluster.metrics import spent
from datot.rpc.arrays import MOST_CELLS, BadPieceError, add_piece, take_piece
from datot.v1.reducer_pb2 import Piece, Pieces

Outbox = SimpleQueue[bytes | None]  # of serialised Pieces; None ends it
MOST_HELD = 16  # pieces for one place, which bounds the memory however many mappers there are


class Adder:
    def __init__(self, mappers: int) -> None:
        self._mappers = range(mappers)
        # The first reducer, None, comes last: its broadcast must follow the sums that it was refitted from.
        self._outboxes: dict[int | None, Outbox] = {caller: SimpleQueue() for caller in [*self._mappers, None]}
        self._joined: set[int | None] = set()
        self._reached = [NOWHERE] * mappers
        self._held: defaultdict[Place, list[Piece]] = defaultdict(list)
        self._arrivals: defaultdict[Place, int] = defaultdict(int)
        self._sum = np.zeros(MOST_CELLS, np.int64)
        self._lock = threading.Lock()

    def join(self, caller: int | None) -> Outbox:
        with self._lock:
            if caller in self._joined or caller not in self._outboxes:
                raise EpochOverError("the epoch has no room for this stream")
            self._joined.add(caller)
            return self._outboxes[caller]

    def add(self, mapper: int, message: Pieces) -> None:
        """A place's sum goes out as soon as its last piece is in."""
        with self._lock, spent(metrics.EXCHANGING):
            to_mappers, to_first = b"", b""
            for piece in message.pieces:
                place = Place.of(piece)
                if place <= self._reached[mapper]:
                    continue
                self._reached[mapper] = place
                self._arrivals[place] += 1
                held = self._held[place]
                held.append(piece)
                if self._arrivals[place] == len(self._mappers):
                    del self._held[place], self._arrivals[place]
                    data = self._summed(held).SerializeToString()
                    to_first += data
                    to_mappers += b"" if piece.statistics else data
                elif len(held) == MOST_HELD:
                    held[:] = self._summed(held).pieces
            if to_mappers:
                self.broadcast(to_mappers)
            if to_first:
                self._outboxes[None].put(to_first)

    def broadcast(self, data: bytes) -> None:
        for mapper in self._mappers:
            self._outboxes[mapper].put(data)

    def close(self) -> None:
        for outbox in self._outboxes.values():
            outbox.put(None)

    def _summed(self, pieces: list[Piece]) -> Pieces:
        if len(pieces) == 1:
            return Pieces(pieces=pieces)
        if pieces[0].size > MOST_CELLS:
            raise BadPieceError("a piece of an array is too large")
        cells, message = self._sum[: pieces[0].size], Pieces()
        for piece in pieces:
            add_piece(cells, piece)
        take_piece(cells, message.pieces.add(**Place.of(pieces[0])._asdict()))
        return message
