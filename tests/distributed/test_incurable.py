"""What retrying cannot cure fails the job with its cause, spares the published model, and lets the next job run."""

import shutil
from pathlib import Path

import pytest

import datot
from datot.errors import InputError
from tests.distributed.cluster import Cluster, versions
from tests.distributed.isolation import isolated, run

pytestmark = pytest.mark.slow


def assert_fails(cluster, job, published, cause):
    job = cluster.end_of(job)
    assert job.state == "failed"
    assert cause in job.error
    assert datot.load(published.out).fingerprint == published.fingerprint
    assert versions(published) == [published.version]
    return job


@pytest.fixture
def published(cluster):
    yield cluster.end_of(cluster.train())
    cluster.assert_undisturbed(cluster.train())


def test_bad_input(cluster, published):
    job = cluster.train(out=published.out, text="body")
    job = assert_fails(cluster, job, published, "body")
    assert (job.bad_input, job.recoveries) == (True, 0)
    with pytest.raises(InputError, match="body"):
        cluster.jobs.wait(job.id)
    assert_fails(cluster, cluster.train(inputs="absent.csv", out=published.out), published, "absent.csv")
    assert_fails(cluster, cluster.jobs.forget(published.out, "nobody"), published, "no user 'nobody'")


def test_a_bad_file_that_another_mapper_reads(cluster, published, tmp_path):
    shutil.copytree(cluster.inputs / "gibbs", tmp_path / "files")
    (tmp_path / "files/part9.parquet").write_bytes(b"PAR1 and no more")
    job = cluster.train(inputs=tmp_path / "files", remote=False, out=published.out)
    assert assert_fails(cluster, job, published, "part9.parquet").bad_input


def test_tables_too_large_for_memory(cluster, published, tmp_path):
    lines = (" ".join(f"w{word}" for word in range(first, first + 1000)) for first in range(0, 600_000, 1000))
    (tmp_path / "wide.csv").write_text("\n".join(["text", *lines]))
    job = cluster.train(inputs=tmp_path / "wide.csv", remote=False, out=published.out, topics=4000, min_count=1)
    assert assert_fails(cluster, job, published, "GB of tables").recoveries == 0


def test_a_corrupt_shard(cluster, published):
    cluster.set_trap(r"put .*/fit-")
    job = cluster.train(out=published.out, seed=1)
    cluster.trapped()
    shard = min(Path(cluster.state).glob(f"work/{job.id}/prepared/*/corpus/shards/*"))
    shard.write_bytes(shard.read_bytes()[:200] + b"\xff" * 50 + shard.read_bytes()[250:])
    cluster.release()
    assert "after 8 tries" in assert_fails(cluster, job, published, f"{shard} is damaged").error


def test_a_job_that_keeps_killing_its_workers(cluster, published):
    cluster.replace_master("--tries", 2, "--wait", 3)
    cluster.resize(3, 1)
    cluster.set_trap(r"sweep 2 round 0\.")
    job = cluster.train(out=published.out, seed=1)
    cluster.kill(cluster.trapped())
    cluster.release(then=r"sweep 2 round 0\.")
    cluster.kill(cluster.trapped())
    cluster.release()
    assert_fails(cluster, job, published, "after 2 tries")
    cluster.kill(*cluster.reducers)
    assert_fails(cluster, cluster.train(), published, "no reducer has answered for 3 seconds")
    cluster.revive()


@pytest.mark.parametrize("disk", ["models", "state"])
@isolated
def test_a_full_disk(tmp_path, disk):
    (tmp_path / disk).mkdir()
    run(f"mount -t tmpfs -o size=8m tmpfs {tmp_path / disk}")
    with Cluster(tmp_path, mappers=1, reducers=1, flags=["--tries", 3]) as cluster:
        published = cluster.assert_undisturbed(cluster.train())
        cluster.set_trap(r"sweep 2 round 0\.")
        job = cluster.train(out=published.out, seed=1)
        cluster.trapped()
        with pytest.raises(OSError, match="No space"):
            (tmp_path / disk / "ballast").write_bytes(bytes(8 << 20))
        cluster.release()
        assert_fails(cluster, job, published, "No space left on device")
        (tmp_path / disk / "ballast").unlink()
        cluster.assert_undisturbed(cluster.train())
