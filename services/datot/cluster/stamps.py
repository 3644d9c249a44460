"""A version that a job publishes bears the job's id, so that a job which is run again finds its work done."""

from datot.cluster.epochs import EpochOverError, latest_epoch
from datot.model.versions import MANIFEST, STATE, read_manifest
from datot.store import Store
from datot.v1.worker_pb2 import Destination, Epoch


def stamp(state: Store, destination: Destination, epoch: Epoch) -> None:
    """Mark the state of a version that is about to appear, unless the epoch is over.

    The version has its number by now. So if this passes, whatever a later epoch publishes gets a higher one.
    """
    state.put(_key(destination.job), b"")
    if latest_epoch(Store(destination.state)) != epoch.number:
        raise EpochOverError


def published_by(job: str, out: Store) -> tuple[int, str] | None:
    """The number and fingerprint of the job's version."""
    for name in reversed(out.names("versions")):
        version = out.child(f"versions/{name}")
        if _key(job) in version.names(STATE) and MANIFEST in version.names():
            manifest = read_manifest(version)
            return manifest["version"], manifest["fingerprint"]
    return None


def _key(job: str) -> str:
    return f"job-{job}"
