"""`datot.Jobs`: submit, follow and cancel the jobs of a master."""

import os
import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from grpc import StatusCode

from datot.cluster.locations import is_url
from datot.cluster.specs import files_among, kind_name, options_of, state_name
from datot.errors import DatotError, InputError
from datot.options import Option
from datot.rpc.connection import TIMEOUT, Closing, Connection
from datot.rpc.credentials import Credentials
from datot.rpc.status import ServiceError
from datot.store import Location
from datot.v1 import master_pb2 as pb

MAPPERS = Option("the most mappers to use", int, bounds=(1, 1000), metavar="P")
UPLOAD_BYTES = 1 << 18
STREAM_SECONDS = 86400
_PASSING = (StatusCode.UNAVAILABLE, StatusCode.CANCELLED, StatusCode.DEADLINE_EXCEEDED, StatusCode.RESOURCE_EXHAUSTED)

Inputs = Location | Iterable[Location]


@dataclass(frozen=True)
class Job:
    """A job at one moment. protos/datot/v1/master.proto explains the fields."""

    id: str
    kind: str  # train, update or forget
    out: str
    state: str  # queued, running, succeeded, failed or cancelled
    stage: str
    created: str
    ended: str | None
    sweep: int
    sweeps: int
    sweeps_known: bool
    fit: float | None
    tokens: int
    tokens_per_second: float
    mappers: int
    reducers: int
    recoveries: int
    notices: list[str]
    error: str
    bad_input: bool
    version: int
    fingerprint: str

    @classmethod
    def of(cls, job: pb.Job) -> Self:
        values: dict[str, Any] = {
            "kind": kind_name(job.spec),
            "out": job.spec.out,
            "state": state_name(job.state),
            "created": job.create_time.ToJsonString(),
            "ended": job.end_time.ToJsonString() if job.HasField("end_time") else None,
            "fit": job.fit if job.HasField("fit") else None,
            "notices": list(job.notices),
        }
        return cls(**values, **{each.name: getattr(job, each.name) for each in fields(cls) if each.name not in values})

    def raise_unless_succeeded(self) -> None:
        if self.state != "succeeded":
            raise (InputError if self.bad_input else DatotError)(self.error or f"job {self.id} is {self.state}")


class Jobs(Closing):
    """A client of the master at "host:port". Credentials are as for `datot.connect`.

    A submitting method takes the options of its command, and also:

    - `mappers`: the most to use;
    - `request_id`: submitting again with the same one returns the first job;
    - `remote`: paths are the master's, under its --inputs. Otherwise they are uploaded. URLs are always the master's.
    """

    def __init__(self, address: str, *, timeout: float = 30, **credentials: Any) -> None:
        self._timeout = TIMEOUT.checked("timeout", timeout)
        service = pb.DESCRIPTOR.services_by_name["Master"]
        self._connection = Connection(address, service, Credentials.from_environment(**credentials))
        self.notices: list[str] = []  # about the files of the last submission

    def train(self, inputs: Inputs, *, out: Location, **options: Any) -> Job:
        return self._submit(pb.JobSpec(kind=pb.JobSpec.KIND_TRAIN, out=os.fspath(out)), inputs, **options)

    def update(self, model: Location, inputs: Inputs = (), *, out: Location | None = None, **options: Any) -> Job:
        spec = pb.JobSpec(kind=pb.JobSpec.KIND_UPDATE, model=os.fspath(model), out=os.fspath(out or ""))
        return self._submit(spec, inputs, **options)

    def forget(self, model: Location, users: str | Iterable[str], **options: Any) -> Job:
        names = [users] if isinstance(users, str) else list(map(str, users))
        return self._submit(pb.JobSpec(kind=pb.JobSpec.KIND_FORGET, model=os.fspath(model), users=names), (), **options)

    def get(self, id: str) -> Job:
        return Job.of(self._connection.call("GetJob", pb.GetJobRequest(id=id), self._timeout))

    def cancel(self, id: str) -> Job:
        return Job.of(self._connection.call("CancelJob", pb.CancelJobRequest(id=id), self._timeout))

    def watch(self, id: str, patience: float = 600) -> Iterator[Job]:
        """The job after each change, until it ends. A master that goes away is given `patience` seconds to return."""
        yield self.get(id)
        lost_at = None
        while True:
            try:
                for job in self._connection.call("WatchJob", pb.WatchJobRequest(id=id), STREAM_SECONDS):
                    lost_at = None
                    yield Job.of(job)
                return
            except ServiceError as error:
                lost_at = lost_at or time.monotonic()
                if error.code not in _PASSING or time.monotonic() - lost_at > patience:
                    raise
            self._reconnecting()

    def wait(self, id: str) -> Job:
        """The job once it has succeeded. If it ends in any other way, its error is raised."""
        for job in self.watch(id):  # noqa: B007
            pass
        job.raise_unless_succeeded()
        return job

    def close(self) -> None:
        self._connection.close()

    def _reconnecting(self) -> None:
        time.sleep(0.2)

    def _submit(
        self,
        spec: pb.JobSpec,
        inputs: Inputs,
        /,
        *,
        mappers: int | None = None,
        request_id: str | None = None,
        remote: bool = False,
        **given: Any,
    ) -> Job:
        spec.mappers = 0 if mappers is None else MAPPERS.checked("mappers", mappers)
        request_id = request_id or secrets.token_hex(16)
        checked = _checked(spec.kind, given)
        for name in files_among(checked):
            checked[name] = self._option_file(name, checked[name], request_id, remote)
        spec.options.update(checked)
        items = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
        if not all(isinstance(item, str | os.PathLike) for item in items):
            raise InputError("a job's inputs are files: save rows or a data frame first")
        paths = [os.fspath(item) for item in items]
        spec.inputs.extend(path for path in paths if remote or is_url(path))
        if local := [path for path in paths if not (remote or is_url(path))]:
            from datot.corpus.reading.sources import list_files
            from datot.corpus.reading.tally import Tally

            found = Tally()
            for file in list_files(local, found):
                spec.inputs.append(self._hand_over(file.path, f"inputs/{file.name}", request_id))
            self.notices = found.notices()
        request = pb.SubmitJobRequest(request_id=request_id, spec=spec)
        return Job.of(self._connection.call("SubmitJob", request, self._timeout))

    def _option_file(self, name: str, value: str, request_id: str, remote: bool) -> str:
        from datot.corpus.lexicon import names_a_file

        if name == "stop_words" and not names_a_file(value):
            return f"{value},"
        if remote or is_url(value):
            return value
        path = Path(value).expanduser()
        return self._hand_over(str(path), f"{name}/{name}{path.suffix}", request_id)

    def _hand_over(self, path: str, name: str, request_id: str) -> str:
        """Where the master's workers will find a local file."""
        from datot.corpus.reading.streams import opened

        def messages(file: Any) -> Iterator[pb.UploadRequest]:
            yield pb.UploadRequest(request_id=request_id, name=name)
            while data := file.read(UPLOAD_BYTES):
                yield pb.UploadRequest(data=data)
            yield pb.UploadRequest(last=True)

        with opened(path) as file:
            return str(self._connection.call("Upload", messages(file), STREAM_SECONDS).input)

    def list(self) -> Iterator[Job]:
        """Newest first."""
        request = pb.ListJobsRequest()
        while True:
            page = self._connection.call("ListJobs", request, self._timeout)
            yield from map(Job.of, page.jobs)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


def _checked(kind: int, given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, in the plain form that their classes give them."""
    given = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in given.items()}
    values = {name: value for options in options_of(kind, given) for name, value in vars(options).items()}
    return {name: values[name] for name in given if values[name] is not None}
