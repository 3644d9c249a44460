import pytest

from tests.distributed.cluster import Cluster


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    """Two mappers, two reducers, and a master with the default limits."""
    shared.revive()
    shared.resize(2, 2)
    master = shared.master
    yield shared
    (shared.folder / "trap").unlink(missing_ok=True)
    shared.release()
    for job in shared.jobs.list():
        if not job.ended:
            shared.jobs.cancel(job.id)
    if shared.master is not master:
        shared.kill(master, shared.master)
