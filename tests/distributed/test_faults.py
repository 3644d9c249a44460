"""Whatever happens to its processes, a job ends with the fingerprint of an undisturbed run, published once."""

import signal
from pathlib import Path

import pytest

import datot
from tests.distributed.cluster import Cluster, rows, undisturbed, versions, write_files
from tests.rpc.processes import eventually

pytestmark = pytest.mark.slow

MOMENTS = {
    "sampling": r"sweep 8 round 0\.",
    "checkpoint": r"put .*/sweeps/0000006-\d+/parameters",
    "publishing": r"put .*/versions/\d+/manifest",
}
OTHER_MOMENTS = {
    "preparing": r"put .*/dealt/",
    "reading out": r"put .*/segments/",
    "just published": r"clear .*/model\d+/checkpoints$",
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), flags=["--patience", 4, "--stall", 5]) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    shared.revive()
    shared.resize(2, 2)
    yield shared
    shared.release()
    for job in shared.jobs.list():
        shared.jobs.cancel(job.id)


def assert_undisturbed(cluster, job, engine="gibbs", **options):
    job = cluster.end_of(job)
    assert (job.state, job.error) == ("succeeded", "")
    assert job.fingerprint == datot.load(job.out).fingerprint == undisturbed(engine, **options)
    assert not Path(job.out, "checkpoints").exists()
    return job


def victims(cluster, who):
    if who == "all":
        return [cluster.master, *cluster.mappers, *cluster.reducers]
    return [{"mapper": cluster.mappers[0], "reducer": cluster.reducers[0], "master": cluster.master}[who]]


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("who", ["mapper", "reducer", "master", "all"])
def test_kill(cluster, who, moment):
    cluster.set_trap(MOMENTS[moment])
    job = cluster.train()
    cluster.trapped()
    cluster.kill(*victims(cluster, who))
    cluster.release()
    cluster.revive()
    assert len(versions(assert_undisturbed(cluster, job))) == 1


@pytest.mark.parametrize("moment", OTHER_MOMENTS)
def test_kill_of_whoever_is_at_work(cluster, moment):
    cluster.set_trap(OTHER_MOMENTS[moment])
    job = cluster.train()
    cluster.kill(cluster.trapped())
    cluster.release()
    cluster.revive()
    job = assert_undisturbed(cluster, job)
    assert job.recoveries >= 1
    assert len(versions(job)) == 1


@pytest.mark.parametrize("engine", ["gibbs", "variational"])
def test_recovery_replays_only_from_the_last_checkpoint_and_older_ones_are_gone(cluster, engine):
    cluster.set_trap(MOMENTS["sampling"])
    job = cluster.train(engine)
    held = cluster.trapped()
    assert [path.name[:7] for path in Path(job.out).glob("checkpoints/*/sweeps/*")] == ["0000006"]
    [survivor] = set(cluster.mappers) - {held}
    before = survivor.metric("datot_sampled_tokens_total")
    cluster.kill(held, cluster.reducers[1])
    job = assert_undisturbed(cluster, job, engine)
    assert (job.mappers, job.reducers) == (1, 1)
    assert survivor.metric("datot_sampled_tokens_total") - before == 6 * job.tokens


def test_a_frozen_mapper_wakes_after_it_was_replaced(cluster):
    cluster.set_trap(r"put .*/sweeps/0000006-\d+/assignments")
    job = cluster.train()
    frozen = cluster.trapped()
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        cluster.release()
        cluster.set_trap(r"sweep 10 round 0\.")
        cluster.resize(3, 2)
        assert cluster.trapped() is not frozen
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    cluster.release()
    assert assert_undisturbed(cluster, job).recoveries >= 1
    assert_undisturbed(cluster, cluster.train(mappers=3))


def test_a_frozen_publisher_cannot_undo_a_later_job(cluster):
    """It wakes before it has taken a version's number, when its model would be the newest."""
    first = cluster.end_of(cluster.train())
    cluster.set_trap(r"put .*/segments/000005")
    job = cluster.train(out=first.out, seed=1)
    cluster.trapped()
    cluster.set_trap(r"put .*/state/corpus/shards")
    cluster.release()
    frozen = cluster.trapped()
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        cluster.release()
        assert cluster.end_of(job).state == "succeeded"
        last = cluster.end_of(cluster.jobs.forget(job.out, "user1"))
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: frozen.metric("datot_rpc_open_calls", grpc_method="Publish") == 0)
    assert [path.name for path in Path(job.out).glob("versions/*")] == [f"{last.version:06}"]
    assert "user1" not in datot.load(job.out).users


def test_workers_that_answer_but_do_nothing_are_started_again(cluster):
    stalls = cluster.master.metric("datot_recoveries_total", cause="stall")
    cluster.set_trap(MOMENTS["sampling"])
    job = cluster.train()
    cluster.trapped()
    assert_undisturbed(cluster, job)
    assert cluster.master.metric("datot_recoveries_total", cause="stall") == stalls + 1


@pytest.mark.parametrize("engine", ["gibbs", "variational"])
def test_every_message_is_sent_twice(cluster, engine):
    def sent():
        before = cluster.mappers[0].metric("datot_exchanged_bytes_total", direction="sent")
        assert assert_undisturbed(cluster, cluster.train(engine), engine).recoveries == 0
        return cluster.mappers[0].metric("datot_exchanged_bytes_total", direction="sent") - before

    once = sent()
    (cluster.folder / "duplicate").touch()
    try:
        assert sent() == 2 * once
    finally:
        (cluster.folder / "duplicate").unlink()


def test_two_masters_alive_at_once(cluster):
    cluster.set_trap(MOMENTS["sampling"])
    job, older = cluster.train(), cluster.master
    cluster.trapped()
    with cluster.start_master() as newer:
        newer.event("job resumed")
        cluster.release()
        assert len(versions(assert_undisturbed(cluster, job))) == 1  # as the older one tells it
        assert (older.metric("datot_master_leading"), newer.metric("datot_master_leading")) == (0, 1)
        cluster.set_trap(MOMENTS["sampling"])
        job = cluster.train()
        cluster.trapped()
    cluster.release()
    assert_undisturbed(cluster, job)
    assert older.metric("datot_master_leading") == 1


def test_a_frozen_master_wakes_in_the_middle_of_a_checkpoint(cluster):
    cluster.set_trap(r"put .*/sweeps/0000006-\d+/schedule")
    job, frozen = cluster.train(), cluster.master
    assert cluster.trapped() is frozen
    frozen.process.send_signal(signal.SIGSTOP)
    cluster.release()
    cluster.set_trap(r"sweep 11 round 0\.")
    cluster.master = cluster.start_master()
    cluster.trapped()
    standing_by = len(frozen.events("standing by"))
    frozen.process.send_signal(signal.SIGCONT)
    frozen.event("standing by", standing_by + 1)
    cluster.release()
    assert len(versions(assert_undisturbed(cluster, job))) == 1
    cluster.kill(frozen)


def test_from_one_mapper_to_four_to_two(cluster):
    cluster.resize(4, 2)
    everyone, sweeps = list(cluster.mappers), 150
    regroupings = cluster.master.metric("datot_regroupings_total")

    def use(mappers):
        cluster.mappers = everyone[:mappers]
        cluster.list_workers()

    def go_on_with(mappers, sweep):
        cluster.set_trap(rf"sweep {sweep} round 0\.")
        cluster.trapped()
        use(mappers)
        eventually(lambda: cluster.master.metric("datot_workers", role="mapper") == mappers)
        cluster.release()
        eventually(lambda: cluster.jobs.get(job.id).mappers == mappers)

    use(1)
    job = cluster.train(sweeps=sweeps)
    go_on_with(4, sweep=5)
    go_on_with(2, sweep=cluster.jobs.get(job.id).sweep + 10)
    job = assert_undisturbed(cluster, job, sweeps=sweeps)
    assert (job.mappers, job.recoveries) == (2, 0)
    assert cluster.master.metric("datot_regroupings_total") == regroupings + 2
    cluster.kill(*everyone[2:])


def test_an_update_that_is_run_again_adds_its_data_once(cluster, tmp_path):
    base = cluster.end_of(cluster.train())
    more = write_files(tmp_path / "more", [row | {"time": 1000} for row in rows()[:60]], files=1)
    cluster.set_trap(OTHER_MOMENTS["just published"])
    job = cluster.jobs.update(base.out, more)
    cluster.kill(cluster.trapped())
    cluster.release()
    cluster.revive()
    job = cluster.end_of(job)
    assert (job.state, job.version, len(versions(job))) == ("succeeded", 2, 2)
    assert datot.load(job.out).info().documents == len(rows()) + 60


def test_a_corrupt_shard_fails_the_job_and_spares_the_model(cluster):
    first = cluster.end_of(cluster.train())
    cluster.set_trap(r"put .*/work/\w+/fit-")
    job = cluster.train(out=first.out, seed=1)
    cluster.trapped()
    shard = min(Path(cluster.state).glob(f"work/{job.id}/*/corpus/shards/*"))
    shard.write_bytes(shard.read_bytes()[:200] + b"\xff" * 50 + shard.read_bytes()[250:])
    cluster.release()
    job = cluster.end_of(job)
    assert job.state == "failed"
    assert f"{shard} is damaged" in job.error
    assert "after 8 tries" in job.error
    assert datot.load(first.out).fingerprint == first.fingerprint
    assert_undisturbed(cluster, cluster.train())


def test_a_damaged_checkpoint_costs_only_time(cluster):
    cluster.set_trap(MOMENTS["sampling"])
    job = cluster.train()
    held = cluster.trapped()
    min(Path(job.out).glob("checkpoints/*/sweeps/*/assignments/*")).write_bytes(b"not an archive")
    cluster.kill(held)
    assert_undisturbed(cluster, job)


def test_a_job_that_keeps_killing_its_workers_fails(tmp_path):
    with Cluster(tmp_path, mappers=3, reducers=1, flags=["--tries", 2, "--wait", 2, "--patience", 5]) as cluster:
        cluster.set_trap(r"sweep 2 round 0\.")
        job = cluster.train()
        for _ in range(2):
            held = cluster.trapped()
            held.process.send_signal(signal.SIGSTOP)
            cluster.release()
            cluster.set_trap(r"sweep 2 round 0\.")
            cluster.kill(held)
        job = cluster.end_of(job)
        assert job.state == "failed"
        assert "after 2 tries" in job.error
        cluster.kill(*cluster.reducers)
        assert "no reducer has answered for 2 seconds" in cluster.end_of(cluster.train()).error


def test_sigterm_ends_every_service_cleanly_and_the_job_goes_on_later(cluster):
    cluster.set_trap(MOMENTS["sampling"])
    job = cluster.train()
    cluster.trapped()
    everyone = victims(cluster, "all")
    for service in everyone:
        service.process.terminate()
    cluster.release()
    assert [service.exit_status() for service in everyone] == [0] * len(everyone)
    assert all(service.events("stopped") for service in everyone)
    cluster.revive()
    assert_undisturbed(cluster, job)
