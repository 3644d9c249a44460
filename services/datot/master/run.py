"""A job from its start to its end: attempts, and what to do when one fails."""

import logging
import time
from contextlib import closing, suppress

from datot.cluster.specs import state_name
from datot.cluster.stamps import published_by
from datot.errors import DatotError, InputError, StoreError
from datot.master import metrics
from datot.master.attempt import Attempt, NoWorkersError, Regrouping
from datot.master.crew import StalledError
from datot.master.leadership import Deposed
from datot.master.office import Office
from datot.master.progress import Progress
from datot.master.remote import PUBLISHING
from datot.model.stored import PARTS
from datot.model.versions import current_version, delete_abandoned, keep_only, read_manifest, version_store
from datot.rpc.logs import log
from datot.store import AccessError, Store
from datot.training.checkpoints import CHECKPOINTS
from datot.v1.master_pb2 import Job, JobRecord, JobSpec

_CAUSES = {StalledError: "stall", StoreError: "store", DatotError: "worker", Exception: "error"}


class _Cancelled(Exception):
    pass


def finish_forgetting(jobs: list[Job]) -> None:
    """A publisher that was frozen during a forget may wake, write its users' data again, and be killed."""
    for out in {job.spec.out for job in jobs if job.spec.kind == JobSpec.KIND_FORGET and job.version}:
        with suppress(DatotError):
            delete_abandoned(Store(out))


class Run:
    def __init__(self, record: JobRecord, office: Office) -> None:
        self._record, self._job, self._office = record, record.job, office
        self._out = Store(record.job.spec.out)
        self._progress = Progress(record, office.book)
        self._first_attempt = True

    def run(self) -> None:
        """Returns when the job has ended. Raises `Deposed` to leave it to another master."""
        job = self._job
        with closing(self._progress):
            try:
                resumed, job.state = job.state == Job.STATE_RUNNING, Job.STATE_RUNNING
                log("job resumed" if resumed else "job started", job=job.id)
                if resumed:
                    self._count_fault("master", "the master stopped")
                self._office.book.note(self._record)
                with suppress(AccessError):
                    self._office.book.save()
                while not self._attempt():
                    self._first_attempt = False
                state = Job.STATE_SUCCEEDED
            except _Cancelled:
                state = self._give_up(Job.STATE_CANCELLED)
            except DatotError as error:
                job.error, job.bad_input = str(error), isinstance(error, InputError)
                state = self._give_up(Job.STATE_FAILED)
        self._office.book.end(self._record, state)
        log("job ended", job=job.id, state=state_name(state))

    def _attempt(self) -> bool:
        try:
            if not self._finish_if_published():
                Attempt(self._job, self._office, self._progress, self._check).run(self._expected_mappers)
                if not self._finish_if_published():  # There was nothing to change.
                    version = current_version(self._out)
                    self._finish(version, read_manifest(version_store(self._out, version))["fingerprint"])
            return True
        except Regrouping:
            log("regrouping", job=self._job.id)
            metrics.REGROUPINGS.inc()
        except (Deposed, _Cancelled, NoWorkersError, InputError):
            raise
        except Exception as error:
            cause = next(cause for kind, cause in _CAUSES.items() if isinstance(error, kind))
            if cause == "error":
                log("attempt failed", logging.ERROR, error, job=self._job.id)
            self._count_fault(cause, str(error) if cause != "error" else f"unexpected {type(error).__name__}")
            if isinstance(error, AccessError):
                self._wait_for_store(error)
        return False

    def _finish_if_published(self) -> bool:
        if published := published_by(self._job, self._out):
            self._finish(*published)
        return bool(published)

    def _finish(self, version: int, fingerprint: str) -> None:
        if self._job.spec.kind == JobSpec.KIND_FORGET:
            version = keep_only(self._out, version, PARTS.values())
        self._out.clear(CHECKPOINTS)
        self._job.version, self._job.fingerprint, self._job.error = version, fingerprint, ""
        self._job.bad_input = False

    def _give_up(self, state: "Job.State.ValueType") -> "Job.State.ValueType":
        """A new epoch stops the workers from publishing, unless they have done so already."""
        with suppress(AccessError):
            self._office.leadership.claim()
        with suppress(DatotError):
            if self._finish_if_published():
                return Job.STATE_SUCCEEDED
            if self._progress.checkpoints:
                self._progress.checkpoints.discard()
        return state

    def _count_fault(self, cause: str, message: str) -> None:
        self._record.tries += 1
        if self._record.tries >= self._office.limits.tries:
            raise DatotError(f"{message} (given up after {self._record.tries} tries)")
        log("recovering", logging.WARNING, job=self._job.id, cause=cause, reason=message)
        metrics.RECOVERIES.labels(cause).inc()
        self._job.recoveries += 1
        self._office.book.note(self._record)

    def _wait_for_store(self, error: AccessError) -> None:
        """An outage is one fault, however long it lasts. A store that can be read but not written is retried."""
        limits, began = self._office.limits, time.monotonic()
        self._sleep(min(limits.tick * 2 ** min(self._record.tries - 1, 10), limits.patience))
        while True:
            with suppress(AccessError):
                self._office.book.state.names()
                self._out.names()
                return
            if time.monotonic() - began > limits.wait:
                raise DatotError(f"{error} (given up after {limits.wait:g} seconds)")
            self._sleep(limits.tick)

    def _sleep(self, seconds: float) -> None:
        self._office.stopping.wait(seconds)
        self._check()

    def _expected_mappers(self) -> int:
        """After a fault, the job goes on with whoever is left. If they fail too, they may be too few to hold it."""
        try:
            expected = self._office.roster.fleet.want(self._job.spec.mappers or None)
        except Exception as error:
            log("cannot ask for mappers", logging.WARNING, error)
            return 0
        return expected if self._first_attempt or self._record.tries > 1 else 0

    def _check(self) -> None:
        office = self._office
        if office.stopping.is_set() or not office.leadership.leading:
            raise Deposed
        # A version may appear at any moment while it is being published, so by then it is too late.
        if self._job.id in office.book.cancelled and self._job.stage != PUBLISHING:
            raise _Cancelled
