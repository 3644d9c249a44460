import os
import subprocess
import sys
import time

import pytest

from datot.cli import COMMANDS, main
from datot.cli.render import notify, signs_of_life
from tests import story


def command(*arguments, python=()):
    return [sys.executable, *python, "-m", "datot", arguments[0], str(story.trained().stored.location), *arguments[1:]]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"usage: datot {name}" in capsys.readouterr().out


def test_no_command_lists_them(capsys):
    assert main([]) == 2 and "interests" in capsys.readouterr().err
    assert main(["--version"]) == 0 and capsys.readouterr().out.startswith("datot 0.")


def test_ctrl_c_is_quiet(monkeypatch, capsys):
    def interrupt(path):
        raise KeyboardInterrupt

    monkeypatch.setattr("datot.cli.questions.load", interrupt)
    assert main(["topics", "model"]) == 130 and capsys.readouterr().err == "datot: interrupted\n"


def test_a_notice_keeps_its_lines_and_no_other_control(capsys):
    notify("Skipped: 1\n  line 2: \x1b[2J")
    assert capsys.readouterr().err == "Skipped: 1\n  line 2: \\x1b[2J\n"


def test_a_long_read_is_not_silent():
    program = "import sys, datot.cli.render as render; render.FIRST_SIGN_SECONDS = 0.01; from datot.cli import main; "
    arguments = [sys.executable, "-c", program + "main(['update', sys.argv[1], '-'])", story.trained().stored.location]
    with subprocess.Popen(list(map(str, arguments)), stdin=subprocess.PIPE, stderr=subprocess.PIPE) as waiting:
        line = waiting.stderr.readline()
        waiting.kill()
    assert line.startswith(b"Still reading the input")


def test_signs_of_life_end_with_the_first_notice(monkeypatch, capsys):
    monkeypatch.setattr("datot.cli.render.FIRST_SIGN_SECONDS", 0.2)
    with signs_of_life("reading") as tell:
        tell("Read.")
        time.sleep(0.3)
    assert capsys.readouterr().err == "Read.\n"


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(command("topics"), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_an_ascii_terminal_gets_an_answer():
    result = subprocess.run(command("topics"), capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0 and b"Topic 3" in result.stdout


def test_a_read_only_installation_is_explained(tmp_path):
    (tmp_path / "texts.txt").write_text("red green\ngreen blue\n")
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": "texts.txt/cache"}
    arguments = [sys.executable, "-m", "datot", "train", "texts.txt", "--out", "model"]
    result = subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path, env=os.environ | nowhere)
    assert result.returncode == 1 and "NUMBA_CACHE_DIR" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("question", [["interests", "chef", "--at", "June 2005"], ["infer", "--text", "soup"]])
def test_a_one_off_question_imports_nothing_slow(question):
    result = subprocess.run(command(*question, python=["-X", "importtime"]), capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"numba", "pyarrow", "grpc", "rich", "scipy", "pandas"}
