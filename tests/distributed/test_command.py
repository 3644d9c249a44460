"""`datot train --mappers`, with nothing rigged."""

import json
import os
import signal
import subprocess
import sys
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


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="children are found in /proc")
def test_children_are_restarted_and_end_with_the_command_which_resumes(files, tmp_path):
    out, sweeps = tmp_path / "model", 1200
    command = [sys.executable, "-m", "datot", *arguments(files, out, "--mappers=2", f"--sweeps={sweeps}")]

    def checkpoints():
        return {path.parent.name for path in out.glob("checkpoints/*/sweeps/*/schedule.json")}

    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as first:
        try:
            before, killed = eventually(checkpoints), children(first)
            assert len(killed) == 4
            for pid in killed:
                os.kill(pid, signal.SIGKILL)
            epoch = max(before).partition("-")[2]
            eventually(lambda: any(not name.endswith(f"-{epoch}") for name in checkpoints()))
            restarted = children(first)
        finally:
            first.kill()
    assert len(restarted - killed) == 4
    eventually(lambda: not any(map(is_running, restarted)))
    second = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=2 * PATIENCE)
    assert json.loads(second.stdout)["fingerprint"] == in_one_process(files, sweeps=sweeps)


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False
