"""The Reducer service's methods."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import grpc

from datot.cluster import metrics
from datot.cluster.epochs import EpochOverError
from datot.cluster.exchange import counted
from datot.cluster.sessions import Session, Worker
from datot.errors import DatotError, InputError
from datot.reducer.adder import Adder
from datot.reducer.keeper import Keeper
from datot.rpc.server import Server
from datot.rpc.settings import Settings
from datot.store import Store
from datot.v1 import reducer_pb2 as pb
from datot.v1.worker_pb2 import LoadRequest, Outcome, SaveRequest, SweepRequest, Turn, TurnRequest


@dataclass
class _Held:
    adder: Adder
    keeper: Keeper | None = None


class Reducer(Worker[_Held]):
    def __init__(self, settings: Settings) -> None:
        super().__init__(threads=1)
        self._settings = settings

    def Open(self, request: pb.OpenRequest, context: Any) -> Outcome:
        def begin(session: Session[_Held]) -> None:
            if not 0 < request.mappers < self._settings.max_streams:
                raise InputError(f"a reducer with this --max-streams cannot serve {request.mappers:,} mappers")
            session.hold(_Held(Adder(request.mappers)))
            session.on_close(session.held.adder.close)

        return self.take(request.turn, context, begin)

    def Exchange(self, messages: Iterator[pb.Pieces], context: Any) -> Iterator[bytes]:
        """The epoch cannot go on without any of its streams, so the end of one ends them all."""
        first = next(messages, pb.Pieces())
        if not first.greeting.HasField("epoch"):
            raise InputError("a stream begins with a greeting")
        session = self.session(first.greeting.epoch)
        adder, mapper = session.held.adder, first.greeting.mapper if first.greeting.HasField("mapper") else None
        outbox = adder.join(mapper)
        failures: list[DatotError] = []

        def listen() -> None:
            try:
                with suppress(grpc.RpcError):
                    for message in messages:
                        if mapper is not None:
                            adder.add(mapper, counted(message))
            except DatotError as error:
                failures.append(error)
            finally:
                session.close()

        threading.Thread(target=listen, name="datot-listen", daemon=True).start()
        for data in iter(outbox.get, None):
            metrics.SENT.inc(len(data))
            yield data
        if failures:
            raise failures[0]

    def Load(self, request: LoadRequest, context: Any) -> Outcome:
        def load(session: Session[_Held]) -> None:
            session.held.keeper = Keeper(session, session.held.adder, request, self._settings.credentials)

        return self.take(request.turn, context, load)

    def Sweep(self, request: SweepRequest, context: Any) -> Outcome:
        return self._keep(request.turn, context, lambda keeper: keeper.sweep(request.sweep, request.measure))

    def Average(self, request: TurnRequest, context: Any) -> Outcome:
        return self._keep(request.turn, context, Keeper.average)

    def Save(self, request: SaveRequest, context: Any) -> Outcome:
        return self._keep(request.turn, context, lambda keeper: keeper.save(Store(request.location)))

    def Publish(self, request: pb.PublishRequest, context: Any) -> Outcome:
        return self._keep(request.turn, context, lambda keeper: keeper.publish(request))

    def _keep(self, turn: Turn, context: Any, work: Callable[[Keeper], Outcome | None]) -> Outcome:
        def keep(session: Session[_Held]) -> Outcome | None:
            if session.held.keeper is None:
                raise EpochOverError("this reducer is not the epoch's first")
            return work(session.held.keeper)

        return self.take(turn, context, keep)


def serve(settings: Settings, warm_up: Callable[[], None]) -> None:
    reducer = Reducer(settings)
    reducer.serve(Server(pb.DESCRIPTOR.services_by_name["Reducer"], reducer, settings), warm_up)
