"""`datot train --mappers`, with nothing rigged."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import datot
from datot.cli import main
from tests.distributed.cluster import write_files
from tests.planted import plant
from tests.rpc.processes import PATIENCE, eventually


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Three shards."""
    return write_files(tmp_path_factory.mktemp("command") / "files", plant(documents=800, length=500).rows)


def arguments(files, out, *more):
    return ["train", str(files), "--out", str(out), "--topics=5", "--tokenizer=whitespace", "--json", *more]


def in_one_process(files, **options):
    corpus = datot.read(files, tokenizer="whitespace")
    assert len(corpus.shard_tokens) == 3
    return datot.fit(corpus, topics=5, **options).fingerprint


def children(process):
    listed = Path(f"/proc/{process.pid}/task").glob("*/children")
    return {int(pid) for file in listed for pid in file.read_text().split()}


@pytest.mark.parametrize("engine", ["gibbs", "variational"])
def test_three_mappers_give_the_fingerprint_of_one_process(files, tmp_path, capsys, engine):
    expected = in_one_process(files, engine=engine, sweeps=6)
    assert main(arguments(files, tmp_path / "model", "--mappers=3", "--sweeps=6", f"--engine={engine}")) == 0
    assert json.loads(capsys.readouterr().out)["fingerprint"] == expected


@pytest.mark.parametrize("flag", ["--mappers=0", "--alpha=-1"])
def test_bad_options_are_refused(files, tmp_path, capsys, flag):
    assert main(arguments(files, tmp_path / "model", "--mappers=2", flag)) == 2
    assert flag[2:7] in capsys.readouterr().err


@contextmanager
def training(files, folder, sweeps):
    """The command and its four children, once the corpus is prepared."""
    if sys.platform != "linux":
        pytest.skip("children are found in /proc")
    command = [sys.executable, "-m", "datot", *arguments(files, folder / "model", "--mappers=2", f"--sweeps={sweeps}")]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(folder)}, **streams) as process:
        try:
            eventually((folder / "model").exists)
            assert len(children(process)) == 4
            yield process
        finally:
            process.kill()


@pytest.mark.slow
def test_children_that_are_killed_are_restarted(files, tmp_path):
    with training(files, tmp_path, sweeps=100) as process:
        for pid in children(process):
            os.kill(pid, signal.SIGKILL)
        out, err = process.communicate(timeout=2 * PATIENCE)
    assert "after a fault" in err
    assert json.loads(out)["fingerprint"] == in_one_process(files, sweeps=100)


@pytest.mark.slow
def test_children_end_when_the_command_is_killed(files, tmp_path):
    with training(files, tmp_path, sweeps=100_000) as process:
        orphans = children(process)
    eventually(lambda: not any(map(is_running, orphans)))


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False
