import json
import os

import pytest

from datot.cli import main
from tests import story
from tests.report import models


@pytest.fixture
def report(capsys):
    def run(out, *flags, model=None):
        status = main(["report", str((model or story.trained()).stored.location), "--out", str(out), *flags])
        return status, *capsys.readouterr()

    return run


def test_the_command_writes_what_python_gives(report, tmp_path):
    file = tmp_path / "new" / "report.html"
    status, out, _ = report(file, "--title", "Zoë", "--users", "2", "--json")
    assert (status, json.loads(out)) == (0, {"file": str(file), "topics": 4, "users": 2, "names": True})
    assert file.read_bytes() == story.trained().report(title="Zoë", users=2).html.encode()
    assert list(file.parent.iterdir()) == [file]


def test_a_report_replaces_a_report_and_keeps_its_permissions(report, tmp_path):
    file = tmp_path / "report.html"
    file.touch(0o600)
    assert report(file, "--title", "Earlier one")[0] == report(file, "--title", "Later one")[0] == 0
    assert "Later one" in file.read_text("utf-8") and file.stat().st_mode & 0o777 == 0o600


def test_another_file_is_replaced_only_by_force(report, tmp_path):
    file, link = tmp_path / "index.html", tmp_path / "link.html"
    file.write_text("<!doctype html>mine")
    link.symlink_to(file)
    for out in (file, link):
        status, _, error = report(out)
        assert status == 2 and "not a report" in error and file.read_text() == "<!doctype html>mine"
    assert report(link, "--force")[0] == 0 and link.is_symlink() and "datot report" in file.read_text("utf-8")


@pytest.mark.parametrize("out", ["", ".", "folder/", "pipe", "pipe/report.html", "s3://bucket/report.html"])
def test_what_cannot_be_a_file_is_refused_even_by_force(report, tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    assert report(out, "--force")[0] == 2
    assert [(path.name, path.is_fifo()) for path in tmp_path.iterdir()] == [("pipe", True)]


def test_a_log_says_that_names_are_left_out(report, tmp_path):
    file = tmp_path / "report.html"
    assert "--names" in report(file, model=models.of_a_log())[2] and b"Annsmith" not in file.read_bytes()
    assert report(file, "--names", model=models.of_a_log())[2] == "" and b"Annsmith" in file.read_bytes()
