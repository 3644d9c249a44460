"""The jobs, as the master's state holds them.

    pending/ID      a job that is queued or running, rewritten as it goes
    cancelled/ID    a request to stop it
    ended/ID        how it ended; this is written once, and outranks the others
    uploads/ID/     its files
    work/ID/        its corpus, and whatever else it needs until it ends

Records are never changed in memory, only replaced, so they are read without a lock even while the store is down.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy

from google.protobuf.message import DecodeError

from datot.cluster.specs import state_name
from datot.errors import NotFoundError, StoreError
from datot.master import metrics
from datot.store import AccessError, MissingKeyError, Store
from datot.v1.master_pb2 import Job, JobRecord, JobSpec

KEPT_JOBS = 1000
RECORDED_INPUTS = 100  # A record is copied, stored and sent as its job goes on, so a longer list is stored apart.
UNCLAIMED_UPLOAD_SECONDS = 24 * 3600


def has_ended(job: Job) -> bool:
    return job.state not in (Job.STATE_QUEUED, Job.STATE_RUNNING)


def order_of(job: Job) -> tuple[int, str]:
    return job.create_time.ToNanoseconds(), job.id


def _spec_key(record: JobRecord) -> str:
    """Two masters may be given different jobs with one id at once."""
    return f"spec-{record.digest.hex()}"


class Book:
    def __init__(self, state: Store) -> None:
        self.state = state
        self.cancelled: set[str] = set()
        self._records: dict[str, JobRecord] = {}
        self._taken: str | None = None  # For this job and the unsaved ones, memory is ahead of the store.
        self._unsaved: set[str] = set()
        self._stray_uploads: dict[str, float] = {}
        self._storing = threading.RLock()
        self._changed = threading.Condition()
        self.changes = 0

    def work(self, id: str) -> Store:
        return self.state.child(f"work/{id}")

    def uploads(self, id: str) -> Store:
        return self.state.child(f"uploads/{id}")

    def jobs(self) -> list[Job]:
        """Oldest first."""
        return sorted((record.job for record in list(self._records.values())), key=order_of)

    def knows(self, id: str, afresh: bool = True) -> bool:
        if afresh and id not in self._records:
            self.refresh()  # Another master may have taken it in.
        return id in self._records

    def get(self, id: str) -> JobRecord:
        if self.knows(id) and (record := self._records.get(id)):
            return record
        raise NotFoundError(f"there is no job {id!r}")

    def whole_spec(self, id: str) -> JobSpec:
        """A pending job's spec, with all its inputs."""
        record = self.get(id)
        if len(record.job.spec.inputs) < RECORDED_INPUTS:
            return record.job.spec
        try:
            return JobSpec.FromString(bytes(self.work(id).get(_spec_key(record))))
        except DecodeError as error:
            raise StoreError(f"{self.work(id)}/{_spec_key(record)} is damaged") from error

    def wait(self, changes: int, seconds: float) -> None:
        """Until there have been more changes than these."""
        with self._changed:
            self._changed.wait_for(lambda: self.changes > changes, seconds)

    def add(self, record: JobRecord) -> JobRecord:
        """Returns the earlier record if there is one with this id."""
        id = record.job.id
        with self._storing:
            if not self.knows(id):
                if len(record.job.spec.inputs) >= RECORDED_INPUTS:
                    self.work(id).put(_spec_key(record), record.job.spec.SerializeToString())
                    del record.job.spec.inputs[RECORDED_INPUTS:]
                self.state.create(f"pending/{id}", record.SerializeToString())
            return self.get(id)

    def cancel(self, id: str) -> None:
        with self._storing:
            if not has_ended(self.get(id).job):
                self.state.put(f"cancelled/{id}", b"")
                self.cancelled = self.cancelled | {id}

    @contextmanager
    def take(self) -> Iterator[JobRecord | None]:
        """The job to run now: one that another master began, or else the oldest."""
        with self._storing:
            self.refresh()
            waiting = [job for job in self.jobs() if not has_ended(job)]
            self._taken = min(waiting, key=lambda job: job.state != Job.STATE_RUNNING).id if waiting else None
        try:
            yield deepcopy(self._records[self._taken]) if self._taken else None
        finally:
            self._taken = None

    def note(self, record: JobRecord) -> None:
        """Callers see this at once, and the store has it after the next `save`."""
        self._keep(deepcopy(record))
        self._unsaved.add(record.job.id)

    def end(self, record: JobRecord, state: "Job.State.ValueType") -> None:
        job = record.job
        job.state, job.stage, job.tokens_per_second = state, "", 0
        job.end_time.GetCurrentTime()
        del job.spec.users[:]
        metrics.FINISHED.labels(state_name(state)).inc()
        with self._storing:
            try:
                self._store(record)
                self._keep(record)
            except AccessError:
                self.note(record)

    def save(self) -> None:
        """For the leader: store what has been noted, and end the jobs that were cancelled before they began."""
        with self._storing:
            for id in self.cancelled & self._records.keys() - {self._taken}:
                if self._records[id].job.state == Job.STATE_QUEUED:
                    self.end(deepcopy(self._records[id]), Job.STATE_CANCELLED)
            for id in list(self._unsaved):
                self._unsaved.discard(id)
                try:
                    self._store(self._records[id])
                except AccessError:
                    self._unsaved.add(id)
                    raise

    def forget_notes(self) -> None:
        """For a master that no longer leads."""
        self._unsaved.clear()

    def refresh(self) -> None:
        with self._storing:
            pending, ended = self.state.names("pending"), set(self.state.names("ended"))
            self.cancelled = set(self.state.names("cancelled"))
            for id in ended.union(pending) - self._unsaved - {self._taken}:
                known = self._records.get(id)
                if not (known and has_ended(known.job)):
                    record = self._read(f"{'ended' if id in ended else 'pending'}/{id}")
                    if record and record != known:
                        self._keep(record)
            for id in self._records.keys() - ended.union(pending) - self._unsaved - {self._taken}:
                del self._records[id]
        states = Counter(job.state for job in self.jobs())
        for state in Job.State.values()[1:]:
            metrics.JOBS.labels(state_name(state)).set(states[state])

    def tidy(self) -> None:
        """Delete what a crash, a late worker or a client that never submitted has left, and the oldest jobs."""
        with self._storing:
            self.refresh()
            live = {job.id for job in self.jobs() if not has_ended(job)}
            left = {id for folder in ("pending", "cancelled", "work") for id in self.state.names(folder)} - live
            now, strays = time.monotonic(), set(self.state.names("uploads")) - live
            self._stray_uploads = {id: self._stray_uploads.get(id, now) for id in strays}
            for id, since in self._stray_uploads.items():
                if id in self._records or now - since > UNCLAIMED_UPLOAD_SECONDS:
                    self.uploads(id).clear("")
            for id in (left & self._records.keys()) - self._unsaved:
                self._remove(id)
            for job in [job for job in self.jobs() if has_ended(job)][:-KEPT_JOBS]:
                self.state.delete(f"ended/{job.id}")

    def _store(self, record: JobRecord) -> None:
        id, data = record.job.id, record.SerializeToString()
        if not has_ended(record.job):
            self.state.put(f"pending/{id}", data)
            return
        try:
            self.state.create(f"ended/{id}", data)
        except AccessError:
            self.work(id).clear("")  # This may be what has filled the disk.
            raise
        self._remove(id)

    def _remove(self, id: str) -> None:
        self.work(id).clear("")
        self.uploads(id).clear("")
        self.state.delete(f"pending/{id}")
        self.state.delete(f"cancelled/{id}")

    def _read(self, key: str) -> JobRecord | None:
        id = key.partition("/")[2]
        try:
            with suppress(DecodeError):
                record = JobRecord.FromString(bytes(self.state.get(key)))
                if record.job.id == id and record.job.state:
                    return record
        except MissingKeyError:
            return None
        return JobRecord(job=Job(id=id, state=Job.STATE_FAILED, error=f"{self.state}/{key} is damaged"))

    def _keep(self, record: JobRecord) -> None:
        with self._changed:
            self._records[record.job.id] = record
            self.changes += 1
            self._changed.notify_all()
