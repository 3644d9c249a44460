"""The master's jobs, from Python and from the command line."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import trustme
from grpc import StatusCode

import datot
from datot.cli import main
from datot.corpus.corpus import Corpus
from datot.errors import DatotError, InputError, NotFoundError
from datot.rpc.connection import Connection
from datot.rpc.credentials import Credentials
from datot.rpc.status import ServiceError
from datot.v1 import mapper_pb2, master_pb2
from datot.v1.worker_pb2 import Epoch, Outcome, StatusRequest, SweepRequest, Turn
from tests.distributed.cluster import TOKEN, WORKER_TOKEN, Cluster, rows, small_shards, versions, write_files
from tests.rpc.processes import eventually, health

pytestmark = pytest.mark.slow

SAMPLING = r"sweep 8 round 0\."
MASTER, MAPPER = master_pb2.DESCRIPTOR.services_by_name["Master"], mapper_pb2.DESCRIPTOR.services_by_name["Mapper"]


@pytest.mark.parametrize("engine", ["gibbs", "variational"])
def test_train_update_and_forget_give_what_one_process_gives(cluster, engine, tmp_path):
    job = cluster.assert_undisturbed(cluster.train(engine), engine)
    assert (job.mappers, job.reducers, job.recoveries) == (2, 2, 0)
    copy = shutil.copytree(job.out, tmp_path / "copy")
    more = write_files(tmp_path / "more", [row | {"time": 1000} for row in rows(engine)[:60]], files=2)
    updated = cluster.jobs.wait(cluster.jobs.update(job.out, more).id)
    again = cluster.jobs.wait(cluster.jobs.update(job.out, more).id)
    forgotten = cluster.jobs.wait(cluster.jobs.forget(job.out, ["user1", "user2"]).id)
    with small_shards():
        assert updated.fingerprint == again.fingerprint == datot.update(copy, more).fingerprint != job.fingerprint
        assert forgotten.fingerprint == datot.forget(copy, ["user1", "user2"]).fingerprint
    assert versions(job) == [3]
    assert not any(b"user1" in path.read_bytes() for path in Path(cluster.state).glob("*/*") if path.is_file())


@pytest.mark.parametrize("mappers", [1, 2])
@pytest.mark.parametrize("kind", ["text", "urls"])
def test_the_corpus_is_the_same_however_many_mappers_prepare_it(cluster, tmp_path, kind, mappers):
    events = rows()
    if kind == "urls":
        visits = [(row, word) for row in events for word in row["text"].split()[:8]]
        events = [
            {"user": row["authors"][0], "time": row["time"] * 100 + i % 97, "url": f"https://{word}.example/{word}s"}
            for i, (row, word) in enumerate(visits)
        ]
    files = write_files(tmp_path / "files", events, files=5)
    (tmp_path / "stop.txt").write_text("waaq\nwaca\n")
    options = {"stop_words": str(tmp_path / "stop.txt"), "min_count": 3}
    job = cluster.jobs.wait(cluster.jobs.train(files, out=f"{kind}{mappers}", sweeps=1, mappers=mappers, **options).id)
    with small_shards():
        expected = datot.read(files, **options)
    corpus = Corpus.open(datot.load(job.out).state().child("corpus"))
    assert (corpus.digest, corpus.ledger.marks) == (expected.digest, expected.ledger.marks)
    assert "waaq" not in corpus.vocabulary


def test_a_request_id_makes_one_job_even_across_a_restart(cluster):
    def submit(**options):
        return cluster.train(inputs=cluster.inputs / "gibbs", remote=False, out="once", request_id="r1", **options)

    job = submit()
    assert submit().id == job.id
    cluster.assert_undisturbed(job)
    cluster.replace_master()
    assert (submit().id, submit().state, versions(job)) == (job.id, "succeeded", [1])
    with pytest.raises(ServiceError) as refusal:
        submit(seed=1)
    assert refusal.value.code is StatusCode.ALREADY_EXISTS


def test_jobs_queue_in_order_and_can_be_cancelled(cluster):
    cluster.set_trap(SAMPLING)
    running, dropped, third, fourth = (cluster.train() for _ in range(4))
    cluster.trapped()
    listed = list(cluster.jobs.list())[:4]
    assert [job.id for job in listed] == [fourth.id, third.id, dropped.id, running.id]
    assert [job.state for job in listed] == ["queued", "queued", "queued", "running"]
    for job in (dropped, running):
        cluster.jobs.cancel(job.id)
        assert cluster.end_of(job).state == "cancelled"
    cluster.release()
    assert cluster.assert_undisturbed(third).ended < cluster.assert_undisturbed(fourth).ended
    assert not Path(dropped.out).exists()
    assert [path.name for path in Path(running.out).rglob("*") if path.is_file()] == ["datot-model.json"]
    assert cluster.jobs.cancel(third.id).state == "succeeded"
    with pytest.raises(DatotError, match="cancelled"):
        cluster.jobs.wait(running.id)
    with pytest.raises(NotFoundError):
        cluster.jobs.get("../cluster")
    with Connection(cluster.master.address, MASTER, Credentials(token=TOKEN)) as master:
        first = master.call("ListJobs", master_pb2.ListJobsRequest(page_size=3), 60)
        second = master.call("ListJobs", master_pb2.ListJobsRequest(page_token=first.next_page_token), 60)
    assert [job.id for job in (*first.jobs, *second.jobs)][:4] == [job.id for job in listed]


def test_watching_and_metrics_follow_a_job(cluster):
    cluster.set_trap(SAMPLING)
    job = cluster.train()
    cluster.trapped()
    master = cluster.master
    eventually(lambda: master.metric("datot_jobs", state="running") == 1)
    watched = cluster.jobs.watch(job.id)
    now = next(watched)
    assert (now.stage, now.sweep, now.sweeps) == ("sampling", 7, 12)
    assert (master.metric("datot_job_sweep"), master.metric("datot_job_fit")) == (7, now.fit)
    assert master.metric("datot_job_tokens_per_second") == now.tokens_per_second > 0
    assert master.metric("datot_job_checkpoint_age_seconds") > 0
    for worker in (*cluster.mappers, cluster.reducers[0]):
        eventually(lambda: worker.metric("datot_worker_sweep") == 8)  # noqa: B023
        assert worker.metric("datot_worker_round") == 0
        assert worker.metric("datot_worker_seconds_total", activity="waiting") > 0
    for worker in (*cluster.mappers, *cluster.reducers):
        assert worker.metric("datot_worker_seconds_total", activity="exchanging") > 0
        assert worker.metric("datot_exchanged_bytes_total", direction="received") > 0
    assert cluster.mappers[0].metric("datot_worker_seconds_total", activity="sampling") > 0
    cluster.release()
    assert [*watched][-1].state == "succeeded"
    eventually(lambda: master.metric("datot_job_sweep") == 0)


def test_the_command(cluster, monkeypatch, capsys):
    def run(*arguments, status=0):
        assert main(["jobs", *map(str, arguments)]) == status
        return capsys.readouterr()

    monkeypatch.setenv("DATOT_MASTER", cluster.master.address)
    assert "token" in run("list", status=1).err
    monkeypatch.setenv("DATOT_TOKEN", TOKEN)
    submit = ["submit", "train", cluster.inputs / "gibbs", "--out", "typed", "--topics", 3, "--sweeps", 4, "--watch"]
    shown = run(*submit, "--json")
    job = json.loads(shown.out)
    assert "sweep 4 of 4" in shown.err
    assert job["fingerprint"] == datot.load(job["out"]).fingerprint
    assert json.loads(run("list", "--json").out)["jobs"][0] == job
    for command in (["list"], ["get", job["id"]], ["watch", job["id"]], ["cancel", job["id"]]):
        assert job["fingerprint"] in run(*command).out
    assert "body" in run(*submit, "--text", "body", status=2).err
    assert "no job" in run("get", "nothing", status=2).err
    run("submit", "forget", "typed", "user3", "--watch")
    assert "user3" not in datot.load(job["out"]).users


def test_a_job_keeps_to_the_allowed_locations(cluster, tmp_path):
    outside = write_files(tmp_path / "outside", rows()[:30], files=1) / "part0.jsonl"
    links = cluster.inputs / "links"
    links.mkdir()
    (links / "file.jsonl").symlink_to(outside)
    (Path(cluster.models) / "link").parent.mkdir(exist_ok=True)
    (Path(cluster.models) / "link").symlink_to(tmp_path)
    for options in (
        {"inputs": outside},
        {"inputs": "../state"},
        {"inputs": "links/file.jsonl"},
        {"inputs": outside.as_uri()},
        {"stop_words": str(outside)},
        {"aliases": str(outside)},
        {"out": tmp_path / "model"},
        {"out": "link/model"},
    ):
        with pytest.raises(InputError, match="outside the locations"):
            cluster.train(**options)
    for inputs in ("links", "links/*.jsonl"):  # Only a mapper, listing these, meets the link.
        with pytest.raises(InputError, match="outside the locations"):
            cluster.jobs.wait(cluster.train(inputs=inputs).id)
    assert not (tmp_path / "model").exists()


def test_uploads_are_limited_and_do_not_outlive_their_job(cluster):
    cluster.assert_undisturbed(cluster.train(inputs=cluster.inputs / "gibbs", remote=False))
    assert not [path for path in Path(cluster.state).glob("uploads/**/*") if path.is_file()]
    cluster.replace_master("--upload-limit", 1e-5)
    with pytest.raises(InputError, match="may upload"):
        cluster.train(inputs=cluster.inputs / "gibbs", remote=False)


def test_a_worker_refuses_a_submitters_token_and_an_old_epoch(cluster):
    cluster.assert_undisturbed(cluster.train())
    address, name = cluster.mappers[0].address, Path(cluster.state, "cluster").read_text()
    with Connection(address, MAPPER, Credentials(token=TOKEN)) as mapper, pytest.raises(ServiceError, match="token"):
        mapper.call("Status", StatusRequest(), 60)
    with Connection(address, MAPPER, Credentials(token=WORKER_TOKEN)) as mapper:
        outcome = mapper.call("Sweep", SweepRequest(turn=Turn(epoch=Epoch(cluster=name, number=1), number=9)), 60)
    assert (outcome.fault, outcome.message) == (Outcome.FAULT_PEER, "a later epoch has begun")


def test_every_service_has_health_and_reflection(cluster):
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not installed")
    for name, service in {
        "Master": cluster.master,
        "Mapper": cluster.mappers[0],
        "Reducer": cluster.reducers[0],
    }.items():
        assert health(service.port) == "SERVING"
        header = f"authorization: Bearer {TOKEN if name == 'Master' else WORKER_TOKEN}"
        command = ["grpcurl", "-plaintext", "-H", header, service.address, "describe", f"datot.v1.{name}"]
        assert f"service {name}" in subprocess.check_output(command, text=True, env={"PATH": os.environ["PATH"]})


def test_a_job_over_mutual_tls(tmp_path):
    authority = trustme.CA()
    issued = authority.issue_cert("datot.test")
    pems = {"tls_ca": authority.cert_pem, "tls_cert": issued.cert_chain_pems[0], "tls_key": issued.private_key_pem}
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    client = {name: str(tmp_path / name) for name in pems} | {"tls_name": "datot.test"}
    settings = client | {"tls_client_ca": client["tls_ca"]}
    env = {prefix + name.upper(): value for prefix in ("DATOT_", "DATOT_WORKER_") for name, value in settings.items()}
    with Cluster(tmp_path, env=env, client=client) as cluster:
        assert cluster.assert_undisturbed(cluster.train()).mappers == 2
        assert all(each.event("ready")["tls"] for each in (cluster.master, *cluster.mappers, *cluster.reducers))
