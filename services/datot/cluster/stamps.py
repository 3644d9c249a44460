"""A version that a job publishes bears the job's id, so that a job which is run again finds its work done."""

from collections.abc import Iterator

from datot.cluster.epochs import EpochOverError, latest_epoch
from datot.model.versions import CLAIM, MANIFEST, STATE, all_versions, read_manifest
from datot.store import Store
from datot.v1.master_pb2 import Job
from datot.v1.worker_pb2 import Destination, Epoch


def mark_of(job: Job) -> str:
    """A request id gives the same job id again once its job is no longer kept, or under another master."""
    return f"{job.id}-{job.create_time.ToNanoseconds()}"


def stamp(state: Store, destination: Destination, epoch: Epoch) -> None:
    """Mark the state of a version that is about to appear, unless the epoch is over.

    The version has its number by now. So if this passes, whatever a later epoch publishes gets a higher one.
    An earlier epoch may have passed too, and still be at work: it loses its claim, unless it has finished.
    """
    state.put(_key(destination.job), b"")
    if latest_epoch(Store(destination.state)) != epoch.number:
        raise EpochOverError
    for version in _stamped(destination.job, Store(destination.location)):
        if str(version.child(STATE)) != str(state):
            version.delete(CLAIM)
            if MANIFEST in version.names():
                raise EpochOverError("an earlier epoch has published the job's model")


def published_by(job: Job, out: Store) -> tuple[int, str] | None:
    """The number and fingerprint of the job's version."""
    for version in _stamped(mark_of(job), out):
        if MANIFEST in version.names():
            manifest = read_manifest(version)
            return manifest["version"], manifest["fingerprint"]
    return None


def _stamped(job: str, out: Store) -> Iterator[Store]:
    """Newest first."""
    return (version for version in reversed(all_versions(out)) if _key(job) in version.names(STATE))


def _key(job: str) -> str:
    return f"job-{job}"
