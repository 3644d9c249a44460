"""Whatever happens to its processes, a job ends with the fingerprint of an undisturbed run, published once."""

import signal
import time
from pathlib import Path

import pytest

import datot
from datot.master.attempt import SETTLING_SECONDS
from datot.store import Store
from datot.training.workers import PARAMETERS
from tests.distributed.cluster import rows, versions, write_files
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
ASSIGNMENTS = "assignments/000000.arrays"
DAMAGE = {
    "not an archive": lambda store: store.put(ASSIGNMENTS, b"not an archive"),
    "topics out of range": lambda store: rewrite(store, ASSIGNMENTS, "topic", lambda topics: topics + 200),
    "too few priors": lambda store: rewrite(store, PARAMETERS, "alpha", lambda alpha: alpha[:2]),
}


def rewrite(store, key, name, change):
    arrays = store.get_arrays(key)
    store.put_arrays(key, arrays | {name: change(arrays[name])})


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
    assert len(versions(cluster.assert_undisturbed(job))) == 1


@pytest.mark.parametrize("moment", OTHER_MOMENTS)
def test_kill_of_whoever_is_at_work(cluster, moment):
    cluster.set_trap(OTHER_MOMENTS[moment])
    job = cluster.train()
    cluster.kill(cluster.trapped())
    cluster.release()
    cluster.revive()
    job = cluster.assert_undisturbed(job)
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
    cluster.kill(cluster.reducers[1], held)
    job = cluster.assert_undisturbed(job, engine)
    assert (job.mappers, job.reducers) == (1, 1)
    assert survivor.metric("datot_sampled_tokens_total") - before == 6 * job.tokens


def test_a_frozen_mapper_wakes_after_it_was_replaced(cluster):
    cluster.replace_master("--patience", 3)
    cluster.set_trap(r"put .*/sweeps/0000006-\d+/assignments")
    job = cluster.train()
    frozen = cluster.trapped()
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        cluster.release(then=r"sweep 10 round 0\.")
        cluster.resize(3, 2)
        assert cluster.trapped() is not frozen
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    cluster.release()
    assert cluster.assert_undisturbed(job).recoveries >= 1
    cluster.assert_undisturbed(cluster.train(mappers=3))


def test_a_frozen_publisher_cannot_undo_a_later_job(cluster):
    """It wakes before it has taken a version's number, when its model would be the newest."""
    cluster.replace_master("--patience", 3)
    first = cluster.end_of(cluster.train())
    cluster.set_trap(r"put .*/segments/000005")
    job = cluster.train(out=first.out, seed=1)
    cluster.trapped()
    cluster.release(then=r"put .*/state/corpus/shards")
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


@pytest.mark.parametrize("overtaken_at", [r"put .*/segments/", MOMENTS["publishing"]], ids=["early", "late"])
def test_a_publisher_that_outlives_its_master_makes_no_second_version(cluster, overtaken_at):
    cluster.set_trap(r"put .*/state/checksums")
    job = cluster.train()
    publisher, [sprung] = cluster.trapped(), cluster.sprung()
    cluster.set_trap(overtaken_at)
    cluster.replace_master()
    eventually(lambda: len(cluster.sprung()) == 2)
    publishing = publisher.metric("datot_rpc_open_calls", grpc_method="Publish")
    sprung.unlink()
    eventually(lambda: publisher.metric("datot_rpc_open_calls", grpc_method="Publish") < publishing)
    cluster.release()
    assert len(versions(cluster.assert_undisturbed(job))) == 1


def test_workers_that_answer_but_do_nothing_are_started_again(cluster):
    cluster.replace_master("--stall", 3)
    cluster.set_trap(MOMENTS["sampling"])
    job = cluster.train()
    cluster.trapped()
    cluster.assert_undisturbed(job)
    assert cluster.master.metric("datot_recoveries_total", cause="stall") >= 1


@pytest.mark.parametrize("engine", ["gibbs", "variational"])
def test_every_message_is_sent_twice(cluster, engine):
    def sent():
        before = cluster.mappers[0].metric("datot_exchanged_bytes_total", direction="sent")
        assert cluster.assert_undisturbed(cluster.train(engine), engine).recoveries == 0
        return cluster.mappers[0].metric("datot_exchanged_bytes_total", direction="sent") - before

    once = sent()
    with cluster.rigged("duplicate"):
        assert sent() == 2 * once


def test_two_masters_alive_at_once(cluster):
    cluster.replace_master("--patience", 3)
    cluster.set_trap(MOMENTS["sampling"])
    job, older = cluster.train(), cluster.master
    cluster.trapped()
    with cluster.start_master() as newer:
        newer.event("job resumed")
        cluster.release()
        assert len(versions(cluster.assert_undisturbed(job))) == 1  # as the older one tells it
        assert (older.metric("datot_master_leading"), newer.metric("datot_master_leading")) == (0, 1)
        cluster.set_trap(MOMENTS["sampling"])
        job = cluster.train()
        cluster.trapped()
    cluster.release()
    cluster.assert_undisturbed(job)
    assert older.metric("datot_master_leading") == 1


def test_a_frozen_master_wakes_in_the_middle_of_a_checkpoint(cluster):
    cluster.set_trap(r"put .*/sweeps/0000006-\d+/schedule")
    job, frozen = cluster.train(), cluster.master
    assert cluster.trapped() is frozen
    frozen.process.send_signal(signal.SIGSTOP)
    cluster.release(then=r"sweep 11 round 0\.")
    cluster.master = cluster.start_master()
    cluster.trapped()
    standing_by = len(frozen.events("standing by"))
    frozen.process.send_signal(signal.SIGCONT)
    frozen.event("standing by", standing_by + 1)
    cluster.release()
    assert len(versions(cluster.assert_undisturbed(job))) == 1
    cluster.kill(frozen)


def test_from_one_mapper_to_four_to_two(cluster):
    cluster.resize(4, 2)
    everyone = list(cluster.mappers)
    regroupings = cluster.master.metric("datot_regroupings_total")

    def use(mappers):
        cluster.mappers = everyone[:mappers]
        cluster.list_workers()

    def go_on_with(mappers, then=None):
        cluster.trapped()
        use(mappers)
        eventually(lambda: cluster.master.metric("datot_workers", role="mapper") == mappers)
        time.sleep(SETTLING_SECONDS)  # The master lets a change stand for this long.
        cluster.release(then)

    use(1)
    cluster.set_trap(r"sweep 4 round 0\.")
    job = cluster.train()
    cluster.trapped()
    assert cluster.jobs.get(job.id).mappers == 1
    go_on_with(4, then=MOMENTS["sampling"])
    cluster.trapped()
    assert cluster.jobs.get(job.id).mappers == 4
    go_on_with(2)
    job = cluster.assert_undisturbed(job)
    assert (job.mappers, job.recoveries) == (2, 0)
    assert cluster.master.metric("datot_regroupings_total") == regroupings + 2
    cluster.kill(*everyone[2:])


def test_more_mappers_than_shards(cluster):
    cluster.resize(7, 3)
    job = cluster.assert_undisturbed(cluster.train())
    assert (job.mappers, job.reducers) == (6, 3)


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


def test_a_frozen_master_wakes_with_a_corpus_that_has_been_replaced(cluster):
    cluster.set_trap(r"put .*/fit-")
    job, frozen = cluster.train(), cluster.master
    assert cluster.trapped() is frozen
    frozen.process.send_signal(signal.SIGSTOP)
    cluster.release(then=MOMENTS["sampling"])
    cluster.master = cluster.start_master()
    held = cluster.trapped()
    frozen.process.send_signal(signal.SIGCONT)
    eventually(lambda: len(list(Path(cluster.state).glob(f"work/{job.id}/prepared/*/fit-*"))) == 2)
    cluster.kill(held, frozen)
    cluster.assert_undisturbed(job)


@pytest.mark.parametrize("moment", MOMENTS)
def test_the_store_is_down_for_a_while(cluster, moment):
    recoveries = len(cluster.master.events("recovering"))
    cluster.set_trap(MOMENTS[moment])
    job = cluster.train()
    cluster.trapped()
    with cluster.rigged("down"):
        cluster.release()
        assert cluster.master.event("recovering", recoveries + 1)["cause"] == "store"
        assert cluster.jobs.get(job.id).state == "running"
    assert len(versions(cluster.assert_undisturbed(job))) == 1


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_costs_only_time(cluster, damage):
    cluster.set_trap(MOMENTS["sampling"])
    job = cluster.train()
    held = cluster.trapped()
    DAMAGE[damage](Store(*Path(job.out).glob("checkpoints/*/sweeps/*")))
    cluster.kill(held)
    cluster.assert_undisturbed(job)


@pytest.mark.parametrize("moment", [r"put .*/samples/", OTHER_MOMENTS["reading out"]])
def test_a_training_that_finishes_in_the_same_location_costs_only_time(cluster, moment):
    cluster.set_trap(moment)
    job = cluster.train()
    cluster.trapped()
    datot.fit(datot.read([{"text": "red green blue"}]), sweeps=1, out=job.out)
    cluster.release()
    assert len(versions(cluster.assert_undisturbed(job))) == 2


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
    cluster.assert_undisturbed(job)
