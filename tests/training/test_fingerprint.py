"""One seed gives one model, whatever the threads, the vector width and the interruptions."""

import json
import os
import platform
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import datot
from datot.options import Options
from datot.store import Store
from datot.training import checkpoints
from datot.training.fit import fit_into
from tests.planted import plant
from tools.bench.corpora import generated_rows


@pytest.fixture(scope="module")
def sharded():
    """Several shards, with light, heavy and shared users, and co-authors."""
    rows = generated_rows(1200, 250, 3000, topics=10) + generated_rows(3000, 3, 3000, topics=10, seed=1)
    for number, row in enumerate(rows):
        row["user"] = [row["user"], *([str(number % 13)] if number % 9 == 0 else [])]
    corpus = datot.read(rows, tokenizer="whitespace")
    assert len(corpus.shard_tokens) > 1
    return corpus


@pytest.mark.parametrize("model", ["atot", "lda"])
def test_any_number_of_threads(sharded, model):
    options = {"model": model, "topics": 20, "sweeps": 21}
    prints = {datot.fit(sharded, threads=threads, **options).fingerprint for threads in (1, 2, 7)}
    assert len(prints) == 1
    assert datot.fit(sharded, seed=1, **options).fingerprint not in prints


def command(path, out, *flags):
    return [sys.executable, "-m", "datot", "train", path, "--out", out, "--tokenizer", "whitespace", "--json", *flags]


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the targets are x86 CPUs")
@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx2,+fma"), ("x86-64", "")])
def test_any_vector_width(planted_file, corpus, tmp_path, cpu, features):
    narrow = {
        "NUMBA_CPU_NAME": cpu,
        "NUMBA_CPU_FEATURES": features,
        "NUMBA_CACHE_DIR": str(tmp_path / "kernels"),
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR" + " X86_V3" * (not features),
    }
    arguments = command(planted_file, tmp_path / "model", "--topics", "40", "--sweeps", "40")
    info = json.loads(subprocess.run(arguments, env=os.environ | narrow, capture_output=True, check=True).stdout)
    assert list((tmp_path / "kernels").rglob("*sample_round*"))
    assert info["fingerprint"] == datot.fit(corpus, topics=40, sweeps=40).fingerprint


class Stop(Exception):
    pass


def train_until(last, corpus, out, **options):
    """The sweeps that a run reported, and its model unless it was stopped."""
    seen = []

    def watch(schedule):
        seen.append(schedule.done)
        if schedule.done == last:
            raise Stop

    try:
        return seen, fit_into(Store(out), corpus, Options(topics=5, **options), watch)
    except Stop:
        return seen, None


@pytest.fixture
def eager_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "MOST_SHARE_OF_TIME", np.inf)


@pytest.mark.usefixtures("eager_checkpoints")
def test_resuming_from_any_stage(corpus, tmp_path):
    whole = datot.fit(corpus, topics=5)
    total, stopped = whole.info().sweeps, 0
    for last in (3, 65, total - 20, total):
        assert train_until(last, corpus, tmp_path)[0][0] == stopped
        stopped = last
    assert train_until(None, corpus, tmp_path)[1].fingerprint == whole.fingerprint
    assert not (tmp_path / "checkpoints").exists()


@pytest.mark.usefixtures("eager_checkpoints")
@pytest.mark.parametrize("model", ["atot", "lda"])
def test_resuming_amid_momentum_and_around_the_merge(model, tmp_path):
    corpus = plant(documents=100, length=120, most_authors=2).read()
    for last in (1, 10, 11, 12, 39, 40, 41):
        train_until(last, corpus, tmp_path, model=model, sweeps=44)
    seen, resumed = train_until(None, corpus, tmp_path, model=model, sweeps=44)
    assert seen == [41, 42, 43, 44]
    assert resumed.fingerprint == datot.fit(corpus, model=model, topics=5, sweeps=44).fingerprint


@pytest.mark.usefixtures("eager_checkpoints")
@pytest.mark.parametrize(
    "damaged", ["sweeps/*/assignments/*", "sweeps/*/parameters*", "sweeps/*/sched*", "samples/*/*/*"]
)
def test_a_damaged_checkpoint_is_not_trusted(corpus, tmp_path, damaged):
    train_until(28, corpus, tmp_path, sweeps=30)
    path = min(tmp_path.glob(f"checkpoints/*/{damaged}"))
    path.write_bytes(path.read_bytes()[:-30])
    seen, model = train_until(None, corpus, tmp_path, sweeps=30)
    assert seen[-31:] == list(range(31))
    assert model.fingerprint == datot.fit(corpus, topics=5, sweeps=30).fingerprint


@pytest.mark.usefixtures("eager_checkpoints")
def test_another_runs_checkpoint_is_not_resumed_and_a_stopped_run_leaves_the_model(corpus, tmp_path):
    published = datot.fit(corpus, topics=3, sweeps=5, out=tmp_path)
    train_until(10, corpus, tmp_path, sweeps=30)
    assert datot.load(tmp_path).fingerprint == published.fingerprint
    assert train_until(None, corpus, tmp_path, sweeps=30, seed=1)[0][0] == 0


@pytest.mark.parametrize(("signal_number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_same_command_resumes_after_a_signal(planted_file, corpus, tmp_path, signal_number, status):
    arguments = command(planted_file, tmp_path, "--topics", "50", "--sweeps", "400", "--threads", "2")
    eager = "import datot.cli, datot.training.checkpoints as c; c.LEAST_SECONDS_APART = 0; exit(datot.cli.main())"
    with subprocess.Popen([sys.executable, "-c", eager, *arguments[3:]], stderr=subprocess.PIPE, text=True) as first:
        while not list(tmp_path.glob("checkpoints/*/sweeps/*/schedule.json")):
            assert first.poll() is None
            time.sleep(0.02)
        first.send_signal(signal_number)
        assert "Traceback" not in first.stderr.read()
    assert first.returncode == status
    second = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "Resuming after sweep" in second.stderr
    assert json.loads(second.stdout)["fingerprint"] == datot.fit(corpus, topics=50, sweeps=400).fingerprint
