"""A worker's streams to the reducers. Tables are cut into pieces, and the reducers take the pieces in turn."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import SimpleQueue
from typing import Any, NamedTuple

from datot.arrays import Array, Arrays
from datot.cluster import metrics
from datot.cluster.epochs import EpochOverError
from datot.cluster.metrics import spent
from datot.cluster.sessions import Session
from datot.inference.replica import Changes
from datot.rpc.arrays import MOST_CELLS, BadPieceError, add_piece, take_piece
from datot.rpc.connection import Connection
from datot.rpc.credentials import Credentials
from datot.v1.reducer_pb2 import DESCRIPTOR, Piece, Pieces

LEAST_MESSAGE_BYTES = 1 << 20  # Pieces travel together, since each message wakes several threads at each end.


class Place(NamedTuple):
    """Where a piece comes in a stream."""

    step: int
    table: int
    start: int

    @classmethod
    def of(cls, piece: Piece) -> "Place":
        return cls(piece.step, piece.table, piece.start)


NOWHERE = Place(-1, 0, 0)


class Link:
    """Both directions to one reducer. `put` takes serialised `Pieces`."""

    def __init__(self, put: Callable[[bytes], None], messages: Iterator[Pieces]) -> None:
        self._put, self._messages = put, messages
        self._arrived: deque[Piece] = deque()
        self._last = NOWHERE

    def send(self, messages: Iterable[Pieces]) -> None:
        waiting = b""  # Serialised messages, end to end, are one message with all their pieces.
        for message in messages:
            waiting += message.SerializeToString()
            if len(waiting) >= LEAST_MESSAGE_BYTES:
                self._put(waiting)
                waiting = b""
        if waiting:
            self._put(waiting)

    def receive(self, due: Place) -> Piece:
        while True:
            while not self._arrived:
                with spent(metrics.WAITING):
                    message = next(self._messages, None)
                if message is None:
                    raise EpochOverError("a reducer has ended the exchange")
                self._arrived.extend(message.pieces)
            piece = self._arrived.popleft()
            if Place.of(piece) == due:
                self._last = due
                return piece
            if Place.of(piece) > self._last:
                raise BadPieceError("a reducer sent a piece that was not due")


def dial(session: Session[Any], address: str, credentials: Credentials, mapper: int | None) -> Link:
    """A stream that lasts as long as the session."""
    connection = Connection(address, DESCRIPTOR.services_by_name["Reducer"], credentials, retry=False)
    outbox: SimpleQueue[bytes | None] = SimpleQueue()
    session.on_close(lambda: outbox.put(None))
    session.on_close(connection.close)
    outbox.put(Pieces(greeting=Pieces.Greeting(epoch=session.epoch, mapper=mapper)).SerializeToString())

    def put(data: bytes) -> None:
        metrics.SENT.inc(len(data))
        outbox.put(data)

    replies = connection.call("Exchange", iter(outbox.get, None), timeout=None)
    session.on_close(replies.cancel)  # If a failure dropped the stream, its echoes would reach the master first.
    return Link(put, map(counted, replies))


def counted(message: Pieces) -> Pieces:
    metrics.RECEIVED.inc(sum(len(piece.present) + len(piece.small) + len(piece.large) for piece in message.pieces))
    return message


class Exchange:
    """Every worker of an epoch takes the same steps. In each it sends, or receives the sums, or both."""

    def __init__(self, links: Sequence[Link], each: Callable[..., Iterable[None]] = map) -> None:
        """`each` is a `map`, which may serve the links in parallel."""
        self._links, self._each = links, each
        self._step = 0

    def counts(self, send: Sequence[Changes] = (), into: Sequence[Array] = ()) -> None:
        """What is sent is zeroed, so it can also be what the sums are added to."""
        self._take_step(len(self._links), send, into, counts=True)

    def statistics(self, send: Sequence[Changes] = (), into: Sequence[Array] = ()) -> None:
        """From the mappers to the first reducer."""
        self._take_step(len(self._links), send, into, statistics=True)

    def broadcast(self, send: Sequence[Changes] = (), into: Sequence[Array] = ()) -> None:
        """From the first reducer to the mappers."""
        self._take_step(1, send, into)

    def _take_step(
        self, links: int, send: Sequence[Changes], into: Sequence[Array], counts: bool = False, statistics: bool = False
    ) -> None:
        self._step += 1

        def encode(place: Place, cells: slice) -> Pieces:
            message = Pieces()
            with spent(metrics.EXCHANGING):
                take_piece(send[place.table][cells], message.pieces.add(statistics=statistics, **place._asdict()))
            return message

        def give(link: int) -> None:
            self._links[link].send(encode(*part) for part in self._parts(send, link, links))

        def get(link: int) -> None:
            for place, cells in self._parts(into, link, links):
                piece = self._links[link].receive(place)
                with spent(metrics.EXCHANGING):
                    add_piece(into[place.table][cells], piece, counts)

        each = self._each if links > 1 else map
        list(each(give, range(links)))
        list(each(get, range(links)))

    def _parts(self, tables: Sequence[Changes], link: int, links: int) -> Iterator[tuple[Place, slice]]:
        """One reducer's pieces. Words are in order of frequency, so ranges that take turns share the load evenly."""
        for table, cells in enumerate(map(len, tables)):
            size = min(MOST_CELLS, cells // links + 1)
            for start in range(link * size, cells, links * size):
                yield Place(self._step, table, start), slice(start, min(start + size, cells))


def flat(arrays: Arrays) -> list[Array]:
    """Views of named arrays, in an order that every worker agrees on."""
    return [arrays[name].reshape(-1) for name in sorted(arrays)]
