"""Jobs whose inputs, state and models are all on a real S3 server."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

import datot
from datot.cluster.epochs import claim_epoch
from datot.store import Store
from tests.distributed.cluster import Cluster, rows, small_shards, versions, write_files
from tests.rpc.processes import eventually
from tests.s3 import s3, s3_server  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("s3")]


class Relay:
    """The services' way to the server. While it is down, it hangs up on everyone."""

    def __init__(self, port):
        self.listener, self.refused = socket.create_server(("127.0.0.1", 0)), 0
        self._port, self._down = port, False
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def down(self):
        self._down = True
        yield
        self._down = False

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                for pair in (ends, ends[::-1]):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=pair, daemon=True).start()

    def _pass_on(self, source, target):
        with suppress(OSError), source:
            while (data := source.recv(1 << 16)) and not self._down:
                target.sendall(data)
            self.refused += self._down
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def relay(s3_server):  # noqa: F811
    relay = Relay(s3_server.port)
    with relay.listener:
        yield relay


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, s3_server, relay):  # noqa: F811
    environment = s3_server.environment(relay.listener.getsockname()[1])
    with Cluster(tmp_path_factory.mktemp("cluster"), store=s3_server.new_location(), env=environment) as cluster:
        yield cluster


def upload(folder, location):
    for file in folder.iterdir():
        Store(location).put(file.name, file.read_bytes())
    return location


def test_train_update_and_forget(cluster, tmp_path):
    inputs = upload(cluster.inputs / "gibbs", f"{cluster.store}/inputs/first")
    job = cluster.assert_undisturbed(cluster.train(inputs=f"{inputs}/*.jsonl"))
    datot.load(job.out).save(tmp_path / "copy")
    more = write_files(tmp_path / "more", [row | {"time": 1000} for row in rows()[:60]], files=2)
    updated = cluster.jobs.wait(cluster.jobs.update(job.out, upload(more, f"{cluster.store}/inputs/more")).id)
    forgotten = cluster.jobs.wait(cluster.jobs.forget(job.out, "user1").id)
    with small_shards():
        assert updated.fingerprint == datot.update(tmp_path / "copy", more).fingerprint
        assert forgotten.fingerprint == datot.forget(tmp_path / "copy", "user1").fingerprint
    assert versions(job) == [3]
    assert not Store(cluster.state).keys("work")


def test_everything_is_killed_during_a_checkpoint(cluster):
    cluster.set_trap(r"put .*/sweeps/0000006-\d+/parameters")
    job = cluster.train(inputs=cluster.inputs / "gibbs", remote=False)
    cluster.trapped()
    cluster.kill(cluster.master, *cluster.mappers, *cluster.reducers)
    cluster.release()
    cluster.revive()
    assert versions(cluster.assert_undisturbed(job)) == [1]


def test_the_server_is_down_for_a_while(cluster, relay):
    cluster.set_trap(r"put .*/sweeps/0000006-\d+/assignments")
    job = cluster.train()
    cluster.trapped()
    with relay.down():
        cluster.release()
        eventually(lambda: relay.refused >= 15)
        assert cluster.jobs.get(job.id).state == "running"
    cluster.assert_undisturbed(job)


def test_only_one_of_many_masters_gets_an_epoch(s3_server):  # noqa: F811
    state = Store(s3_server.new_location())
    with ThreadPoolExecutor(8) as pool:
        for epoch in range(1, 6):
            assert sum(pool.map(claim_epoch, [state] * 8, [epoch] * 8, [bytes([n]) for n in range(8)])) == 1
