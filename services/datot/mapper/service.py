"""The Mapper service's methods."""

from collections.abc import Callable
from typing import Any

from datot.cluster.epochs import EpochOverError
from datot.cluster.outcomes import failure
from datot.cluster.sessions import Session, Worker
from datot.mapper.sampler import Sampler
from datot.rpc.server import Server
from datot.rpc.settings import Settings
from datot.store import Store
from datot.v1 import mapper_pb2 as pb
from datot.v1.worker_pb2 import LoadRequest, Outcome, SaveRequest, SweepRequest


class Mapper(Worker[Sampler]):
    """Reading files is imported only when it is asked for: a mapper that only samples never needs its memory."""

    def __init__(self, settings: Settings, threads: int) -> None:
        super().__init__(threads)
        self._credentials = settings.credentials

    def Prepare(self, request: pb.PrepareRequest, context: Any) -> Outcome:
        from datot.mapper.jobs import Preparer

        return self.take(
            request.turn, context, lambda session: Preparer(session, request, self.threads, self._credentials).run()
        )

    def Help(self, request: pb.HelpRequest, context: Any) -> Outcome:
        from datot.mapper.steps import help_with

        try:
            session = self.session(request.epoch)
        except EpochOverError as error:
            return failure(error)
        return session.outcome_of(lambda: help_with(request, session.check, self.threads))

    def Load(self, request: LoadRequest, context: Any) -> Outcome:
        def load(session: Session[Sampler]) -> None:
            session.hold(Sampler(session, request, self.threads, self._credentials))

        return self.take(request.turn, context, load)

    def Sweep(self, request: SweepRequest, context: Any) -> Outcome:
        return self.take(request.turn, context, lambda session: session.held.sweep(request.sweep, request.measure))

    def Save(self, request: SaveRequest, context: Any) -> Outcome:
        return self.take(request.turn, context, lambda session: session.held.save(Store(request.location)))

    def ReadOut(self, request: pb.ReadOutRequest, context: Any) -> Outcome:
        samples, segments = list(map(Store, request.samples)), Store(request.segments)
        return self.take(request.turn, context, lambda session: session.held.read_out(samples, segments))


def serve(settings: Settings, threads: int, warm_up: Callable[[], None]) -> None:
    mapper = Mapper(settings, threads)
    mapper.serve(Server(pb.DESCRIPTOR.services_by_name["Mapper"], mapper, settings), warm_up)
