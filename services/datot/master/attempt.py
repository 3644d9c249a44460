"""One attempt at a job: gather workers, have the corpus prepared if it is not yet, and run the training loop."""

import time
from collections.abc import Callable, Sequence

from datot.cluster.specs import given_in
from datot.cluster.stamps import mark_of
from datot.errors import DatotError
from datot.master.crew import Crew
from datot.master.office import Office
from datot.master.progress import PREPARING, WAITING, Progress
from datot.master.remote import RemoteWorkers
from datot.master.roster import MAPPER, REDUCER, VERSION, Member
from datot.model.versions import claim
from datot.store import Store
from datot.training.checkpoints import Checkpoints
from datot.training.loop import train
from datot.training.plan import Plan
from datot.training.schedule import Schedule
from datot.v1.mapper_pb2 import PrepareRequest
from datot.v1.master_pb2 import Job
from datot.v1.worker_pb2 import Destination, LoadRequest

SETTLING_SECONDS = 1.0  # Workers come and go in groups, and each regrouping loads every shard again.
_PREPARED = "prepared"
_FIT = f"fit-{VERSION}"  # Another version of datot prepares the corpus again.


class Regrouping(Exception):
    """The workers have changed, and there is a checkpoint for the new ones."""


class NoWorkersError(DatotError):
    pass


class Attempt:
    def __init__(self, job: Job, office: Office, progress: Progress, check: Callable[[], None]) -> None:
        """`check` raises if the attempt must end."""
        self._job, self._office, self._progress, self._check = job, office, progress, check
        self._work, self._out = office.book.work(job.id), Store(job.spec.out)

    def run(self, expected_mappers: Callable[[], int]) -> None:
        office = self._office
        self._gather(expected_mappers)
        mappers, reducers = self._choose(self._job.spec.mappers)
        with Crew(mappers, reducers, office.roster, office.leadership, office.limits.stall, self._check) as crew:
            crew.begin_epoch()
            if fit := self._stored_fit() or self._prepare(crew):
                self._train(crew, fit)

    def _gather(self, expected_mappers: Callable[[], int]) -> None:
        """Wait for one worker of each kind, and for a while for all that are expected."""
        roster, limits, began = self._office.roster, self._office.limits, time.monotonic()
        while True:
            self._check()
            expected = expected_mappers()
            roster.survey()
            waited, mappers, reducers = time.monotonic() - began, len(roster.of(MAPPER)), len(roster.of(REDUCER))
            if mappers and reducers and (mappers >= expected or waited > min(limits.patience, limits.wait)):
                return
            if waited > limits.wait:
                role = REDUCER if mappers else MAPPER
                reasons = [f": {reason}" for post, reason in roster.silent.items() if post.role == role]
                raise NoWorkersError(f"no {role} has answered for {limits.wait:g} seconds{''.join(reasons[:1])}")
            if self._job.stage != WAITING:
                self._progress.enter(WAITING)
            time.sleep(min(limits.tick, max(waited / 4, 0.05)))

    def _choose(self, most: int, rather: Sequence[Member] = ()) -> tuple[list[Member], list[Member]]:
        mappers = sorted(self._office.roster.of(MAPPER), key=lambda member: member not in rather)
        return mappers[: most or None], self._office.roster.of(REDUCER)

    def _stored_fit(self) -> LoadRequest | None:
        """Only the latest preparation counts: a deposed master may yet write into the folder of an earlier one."""
        latest = max(self._work.names(_PREPARED), default=None)
        folder = self._work.child(f"{_PREPARED}/{latest}")
        return LoadRequest.FromString(bytes(folder.get(_FIT))) if latest and _FIT in folder.names() else None

    def _prepare(self, crew: Crew) -> LoadRequest | None:
        job, lead = self._job, crew.mappers[0]
        job.mappers, job.reducers = len(crew.mappers), len(crew.reducers)
        self._progress.enter(PREPARING)
        epoch = f"{crew.epoch.number:012}"
        for earlier in self._work.names(_PREPARED):
            if earlier < epoch:
                self._work.clear(f"{_PREPARED}/{earlier}")
        folder = self._work.child(f"{_PREPARED}/{epoch}")
        request = PrepareRequest(
            spec=self._office.book.whole_spec(job.id),
            roots=self._office.readable_by(job.id),
            state=self._office.state,
            folder=str(folder),
            helpers=[member.post.address for member in crew.mappers[1:]],
        )
        [outcome] = crew.call("Prepare", {lead: request})
        job.notices[:] = outcome.notices
        if not outcome.plan:
            return None
        fit = LoadRequest(plan=outcome.plan, corpus=outcome.corpus, threads=given_in(job.spec).get("threads", 0))
        folder.put(_FIT, fit.SerializeToString())
        return fit

    def _train(self, crew: Crew, fit: LoadRequest) -> None:
        job, plan, roster = self._job, Plan.from_json(fit.plan), self._office.roster
        shard_tokens, swept = plan.problem.shard_tokens, False
        most = min(job.spec.mappers or len(shard_tokens), len(shard_tokens))
        del crew.mappers[most:]
        job.mappers, job.reducers, job.tokens = len(crew.mappers), len(crew.reducers), plan.problem.tokens
        destination = Destination(location=job.spec.out, job=mark_of(job), state=self._office.state)
        workers = RemoteWorkers(crew, fit, shard_tokens, destination, self._work, self._progress.enter)
        self._progress.checkpoints = checkpoints = Checkpoints(self._out, plan.name, epoch=crew.epoch.number)

        def watch(schedule: Schedule) -> None:
            nonlocal swept
            self._progress.swept(schedule)
            self._check()
            if swept and not schedule.finished and time.monotonic() - roster.changed_at > SETTLING_SECONDS:
                mappers, reducers = self._choose(most, crew.mappers)
                if mappers and reducers and {*mappers, *reducers} != set(crew.members):
                    checkpoints.save(schedule, workers)
                    raise Regrouping
            swept = True

        claim(self._out)
        train(plan, workers, checkpoints, self._out, watch)
