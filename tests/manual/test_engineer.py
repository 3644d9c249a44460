"""An advertising engineer's whole job with the installed wheel: rotated logs, updates, features and gRPC."""

import gzip
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.distributed.isolation import in_namespaces
from tests.manual.shell import ROOT, install, run
from tests.updating.week import day, documents_in, own_words, visit, written

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installed")]

HERE = Path(__file__).parent
PANEL = [f"192.0.2.{number}" for number in range(40)]  # Each reads one subject.


def log(number):
    visits = (
        visit(user, own_words(place % 4, 12)[second : second + 3], number, second)
        for place, user in enumerate(PANEL)
        for second in range(3)
    )
    return day(number) + b"".join(visits)


def rotate(folder, yesterday):
    """As logrotate does with `compress` and `delaycompress`."""
    for age in range(20, 1, -1):
        if (old := folder / f"access.log.{age}.gz").exists():
            old.rename(folder / f"access.log.{age + 1}.gz")
    if (latest := folder / "access.log.1").exists():
        written(folder / "access.log.2.gz", latest.read_bytes())
    written(latest, yesterday)
    written(folder / "access.log", b"")


@pytest.fixture(scope="module")
def week(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    (folder / "nginx").mkdir()
    for number in range(7):
        rotate(folder / "nginx", log(number))
    (folder / "nginx/error.log.2.gz").write_bytes(gzip.compress(b"2024/03/07 10:00:00 [error] 12#12: no such file\n"))
    run("datot", "train", "nginx/*", "--out", "model", "--topics", 4, cwd=folder, env=installed)
    return folder


@pytest.fixture
def folder(week, tmp_path):
    return shutil.copytree(week, tmp_path / "copy")


def test_each_day_counts_once_however_it_arrives(installed, folder):
    def datot(*arguments):
        info = json.loads(run("datot", *arguments, "--json", cwd=folder, env=installed))
        return info["model_version"], info["documents"]

    def documents(*days):
        return documents_in(written(folder / "whole.log", *map(log, days)))

    def update():
        return datot("update", "model", "nginx/access.log*")

    assert datot("info", "model") == (1, documents(*range(7)))
    rotate(folder / "nginx", log(8))
    assert update() == update() == (2, documents(*range(7), 8))
    rotate(folder / "nginx", log(7))  # It comes late, and the others get new names.
    assert update() == (3, documents(*range(9)))
    assert datot("rollback", "model") == (4, documents(*range(7), 8))


def test_visitors_profiles_in_a_pipeline(installed, folder):
    clicked = {user: place % 4 == 0 for place, user in enumerate(PANEL)}
    result = json.loads(run("python", HERE / "predict_clicks.py", json.dumps(clicked), cwd=folder, env=installed))
    fan, stranger, other = result["chances"]
    assert min(result["scores"]) > 0.95 and fan > stranger > other
    assert result["unpickled"] == result["chances"]


def test_a_program_with_only_stubs_calls_while_the_model_is_updated(installed, folder):
    section = (ROOT / "docs/serving.md").read_text().partition("## From a program without datot")[2]
    commands, example = re.findall(r"^```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)[:2]
    (folder / "protos").symlink_to(ROOT / "protos")
    with_tools = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run("bash", "-c", commands.removeprefix("pip install grpcio-tools\n"), cwd=folder, env=with_tools)
    run(sys.executable, "-m", "venv", "--without-pip", folder / "other")
    install(folder / "other/bin/python", "--constraint", ROOT / "requirements-dev.txt", "grpcio", "protobuf")
    (folder / "stubs/example.py").write_text(example)
    shutil.copy(HERE / "call_through_update.py", folder / "stubs")

    rotate(folder / "nginx", log(7))
    script = f"""datot serve model --poll 0.1 &
        other/bin/python stubs/call_through_update.py {PANEL[0]} datot update model 'nginx/access.log*' &&
        other/bin/python stubs/example.py"""
    seen, *printed = run(*in_namespaces("bash", "-c", script), cwd=folder, env=installed).splitlines()
    assert json.loads(seen) == [[1, 21], [2, 24]]  # Three visits a day.
    assert printed[0] == "Hinton_G unknown" and re.fullmatch(r"10\.0\.0\.1 \[\d, \d, \d\]", printed[1])
