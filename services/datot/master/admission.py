"""From a request to a job that is safe to run."""

import hashlib
import re
import secrets
from copy import deepcopy

from datot.cluster.locations import absolute, confined
from datot.cluster.specs import files_among, given_in, kind_name, options_of
from datot.errors import InputError
from datot.master.office import Office
from datot.model.versions import check_writable
from datot.store import Store
from datot.v1.master_pb2 import Job, JobRecord, JobSpec

MOST_REQUEST_ID = 256
_NEEDS = {
    JobSpec.KIND_TRAIN: ("inputs", "out"),
    JobSpec.KIND_UPDATE: ("model",),
    JobSpec.KIND_FORGET: ("model", "users"),
}
_TAKES = {JobSpec.KIND_TRAIN: (), JobSpec.KIND_UPDATE: ("inputs", "out"), JobSpec.KIND_FORGET: ()}


def job_id(request_id: str) -> str:
    if len(request_id) > MOST_REQUEST_ID:
        raise InputError(f"a request id has at most {MOST_REQUEST_ID} characters")
    return hashlib.sha256(request_id.encode()).hexdigest()[:16] if request_id else secrets.token_hex(8)


def digest_of(id: str, spec: JobSpec) -> bytes:
    return hashlib.sha256(id.encode() + spec.SerializeToString(deterministic=True)).digest()


def upload_key(name: str) -> str:
    if len(name.encode()) > 900 or re.search(r"(^|/) *\.{0,2} *(/|$)", name):
        raise InputError(f"cannot keep a file called {name!r}: give it a plain relative name")
    return re.sub(r"[%\\?#*\[\x00-\x1f\x7f]", lambda found: f"~{ord(found[0]):02x}", name)  # for URLs and globs


def admit(id: str, asked: JobSpec, office: Office) -> JobRecord:
    """Check a spec, and give it full locations."""
    if asked.kind not in _NEEDS:
        raise InputError("a job is a train, an update or a forget")
    kind, given = kind_name(asked), given_in(asked)
    for name in ("inputs", "model", "out", "users"):
        if name in _NEEDS[asked.kind] and not getattr(asked, name):
            raise InputError(f"a job to {kind} needs `{name}`")
        if name not in (*_NEEDS[asked.kind], *_TAKES[asked.kind]) and getattr(asked, name):
            raise InputError(f"a job to {kind} takes no `{name}`")
    options_of(asked.kind, given)

    def readable(location: str) -> str:
        if not office.inputs and not location.startswith(str(office.book.uploads(id))):
            raise InputError(f"the master has no --inputs, so it cannot read {location!r}: upload the file")
        return confined(location, office.readable_by(id), office.state)

    spec = deepcopy(asked)
    spec.inputs[:] = map(readable, asked.inputs)
    for name in files_among(given):
        spec.options[name] = readable(given[name])
    if asked.model:
        spec.model = absolute(confined(asked.model, office.models, office.state))
    spec.out = absolute(confined(asked.out, office.models, office.state)) if asked.out else spec.model
    check_writable(Store(spec.out))
    job = Job(id=id, spec=spec, state=Job.STATE_QUEUED)
    job.create_time.GetCurrentTime()
    return JobRecord(job=job, digest=digest_of(id, asked))
