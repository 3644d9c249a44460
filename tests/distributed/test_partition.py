"""A cable between two network namespaces is pulled, and plugged in again."""

from contextlib import contextmanager

import pytest

from tests.distributed.cluster import Cluster
from tests.distributed.isolation import isolated, run
from tests.rpc.processes import eventually

pytestmark = pytest.mark.slow

NEAR, FAR = "192.0.2.1", "192.0.2.2"


def connect_two_hosts():
    run("ip netns add far")
    run("ip link add name near type veth peer name cable netns far")
    run(f"ip address add {NEAR}/24 dev near")
    run(f"ip -n far address add {FAR}/24 dev cable")
    run("ip link set near up")
    run("ip -n far link set lo up")
    run("ip -n far link set cable up")


@contextmanager
def partition():
    run("ip -n far link set cable down")
    yield
    run("ip -n far link set cable up")


@isolated
def test_a_partition_that_heals(tmp_path):
    connect_two_hosts()
    with Cluster(tmp_path, 0, 0, flags=["--patience", 3], env={"DATOT_WORKER_PLAINTEXT": "1"}) as cluster:
        near, far = (
            {role: cluster.start(role, "--no-warm-up", "--host", host, within=within) for role in ("mapper", "reducer")}
            for host, within in ((NEAR, []), (FAR, ["ip", "netns", "exec", "far"]))
        )

        def answering(mappers, reducers):
            wanted = {"mapper": mappers, "reducer": reducers}
            eventually(lambda: wanted == {role: cluster.master.metric("datot_workers", role=role) for role in wanted})

        cluster.mappers, cluster.reducers = [near["mapper"], far["mapper"]], [far["reducer"], near["reducer"]]
        cluster.list_workers()
        answering(2, 2)
        cluster.set_trap(r"sweep 5 round 0\.")
        job = cluster.train()
        cluster.trapped()
        with partition():  # The near side goes on alone.
            cluster.release(then=r"sweep 8 round 0\.")
            assert cluster.trapped() is near["mapper"]
            assert cluster.jobs.get(job.id).mappers == 1
        answering(2, 2)
        cluster.release()
        assert cluster.assert_undisturbed(job).recoveries >= 1

        cluster.reducers = [far["reducer"]]
        cluster.list_workers()
        cluster.set_trap(r"sweep 5 round 0\.")
        job = cluster.train()
        cluster.trapped()
        with partition():  # With no reducer, the near side must wait.
            cluster.release()
            eventually(lambda: cluster.jobs.get(job.id).stage == "waiting for workers")
        assert cluster.assert_undisturbed(job).recoveries >= 1
