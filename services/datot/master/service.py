"""The Master service's methods."""

import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from grpc import StatusCode

from datot.errors import InputError
from datot.master.admission import admit, digest_of, job_id, upload_key
from datot.master.book import has_ended, order_of
from datot.master.office import Office
from datot.rpc.status import ServiceError
from datot.v1 import master_pb2 as pb

PAGE, LARGEST_PAGE = 50, 1000
CANCELLING_SECONDS = 5.0
NEWS_APART = 0.05  # Seconds. A small corpus has hundreds of sweeps a second.


@dataclass
class _Uploaded:
    sizes: dict[str, int] = field(default_factory=dict)  # by name
    total: int = 0


class Master:
    office: Office  # The server is listening, but not yet answering, while this is set up.

    def __init__(self) -> None:
        self._uploaded: dict[str, _Uploaded] = {}  # by job

    def Upload(self, messages: Iterator[pb.UploadRequest], context: Any) -> pb.UploadResponse:
        first = next(messages, pb.UploadRequest())
        if not first.request_id:
            raise InputError("an upload needs the request id of its job")
        id, key, book = job_id(first.request_id), upload_key(first.name), self.office.book
        reply = pb.UploadResponse(input=f"{book.uploads(id)}/{key}")
        if book.knows(id, afresh=id not in self._uploaded):  # The files of a job that was submitted must not change.
            return reply
        uploaded, limit, failures = self._uploaded.setdefault(id, _Uploaded()), self.office.limits.upload_limit, []
        uploaded.total -= uploaded.sizes.get(key, 0)
        uploaded.sizes[key] = 0

        def chunks() -> Iterator[bytes]:
            try:
                for message in chain([first], messages):
                    uploaded.sizes[key] += len(message.data)
                    uploaded.total += len(message.data)
                    if uploaded.total > limit * 1e9:
                        raise InputError(f"a job may upload {limit:g} GB: put the files under the master's --inputs")
                    yield message.data
                    if message.last:
                        return
                raise InputError("the upload ended before its last message")
            except Exception as error:
                failures.append(error)
                raise

        try:
            book.uploads(id).put_chunks(key, chunks())
        except Exception as error:  # The store's library wraps the cause in an error of its own.
            if uploaded.total > limit * 1e9:  # No job will come to claim the earlier files.
                book.uploads(id).clear("")
                self._uploaded.pop(id, None)
            raise (failures or [error])[0] from None
        return reply

    def SubmitJob(self, request: pb.SubmitJobRequest, context: Any) -> pb.Job:
        id, book = job_id(request.request_id), self.office.book
        self._uploaded.pop(id, None)
        try:
            record = book.get(id) if book.knows(id) else book.add(admit(id, request.spec, self.office))
        except InputError:
            book.uploads(id).clear("")
            raise
        if record.digest != digest_of(id, request.spec):
            raise ServiceError(StatusCode.ALREADY_EXISTS, f"the request id was used for a different job, {id}")
        return _shown(record.job)

    def GetJob(self, request: pb.GetJobRequest, context: Any) -> pb.Job:
        return _shown(self.office.book.get(request.id).job)

    def ListJobs(self, request: pb.ListJobsRequest, context: Any) -> pb.ListJobsResponse:
        jobs, size = self.office.book.jobs()[::-1], min(request.page_size or PAGE, LARGEST_PAGE)
        if request.page_token:
            created, _, id = request.page_token.partition("-")
            if not (created.isascii() and created.isdecimal() and len(created) < 30):
                raise InputError("the page token is not one that a list of jobs gave")
            jobs = [job for job in jobs if order_of(job) < (int(created), id)]
        token = "{}-{}".format(*order_of(jobs[size - 1])) if len(jobs) > size else ""
        return pb.ListJobsResponse(jobs=map(_shown, jobs[:size]), next_page_token=token)

    def WatchJob(self, request: pb.WatchJobRequest, context: Any) -> Iterator[pb.Job]:
        book, last = self.office.book, None
        while context.is_active():
            changes, job = book.changes, book.get(request.id).job
            if job != last:
                yield _shown(last := job)
            if has_ended(job):
                return
            if self.office.stopping.wait(NEWS_APART):
                raise ServiceError(StatusCode.UNAVAILABLE, "the master is stopping")
            book.wait(changes, self.office.limits.tick)

    def CancelJob(self, request: pb.CancelJobRequest, context: Any) -> pb.Job:
        book, deadline = self.office.book, time.monotonic() + CANCELLING_SECONDS
        book.cancel(request.id)
        while not has_ended(job := book.get(request.id).job) and time.monotonic() < deadline:
            time.sleep(NEWS_APART)
        return _shown(job)


def _shown(job: pb.Job) -> pb.Job:
    shown = deepcopy(job)
    del shown.spec.users[:]
    return shown
