import io
import json

import pytest

from datot.cli import main, questions
from tests import story

QUESTIONS = [
    (["info"], lambda m: m.info()),
    (["topics"], lambda m: m.topics()),
    (["topics", "2", "0", "--words", "3", "--users", "1"], lambda m: m.topics([2, 0], words=3, users=1)),
    (["interests", "007"], lambda m: m.interests("007")),
    (["interests", story.HOSTILE, "--at", "now"], lambda m: m.interests(story.HOSTILE, "now")),
    (["timeline", "contrarian"], lambda m: m.timeline("contrarian")),
    (["timeline", "timeless"], lambda m: m.timeline("timeless")),
    (["similar", "crowd0", "--limit", "50"], lambda m: m.similar("crowd0", limit=50)),
    (["attribute", "--text", "goal team"], lambda m: m.attribute("goal team")),
    (
        ["attribute", "--text", "soup", "--exclude", "chef", "007"],
        lambda m: m.attribute("soup", exclude=["chef", "007"]),
    ),
    (["influencers", "0", "--at", "2004"], lambda m: m.influencers(0, 2004)),
    (["adopters", "1"], lambda m: m.adopters(1)),
    (["infer", "--text", "soup"], lambda m: m.infer("soup")),
    (["infer", "--url", "/soup", "/goal", "--user", "007"], lambda m: m.infer(url=["/soup", "/goal"], user="007")),
    (["audience", "0", "1", "--min-tokens", "0"], lambda m: m.audience([0, 1], min_tokens=0)),
    (["document", "d3"], lambda m: m.document("d3")),
    (["typical", "3"], lambda m: m.typical(3)),
]


@pytest.fixture
def run(capsys):
    def run(command, *arguments, model=None):
        try:
            status = main([command, str(model or story.trained().stored.location), *map(str, arguments)])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(("arguments", "ask"), QUESTIONS, ids=[arguments[0] for arguments, _ in QUESTIONS])
def test_a_command_gives_the_methods_answer(run, arguments, ask):
    reply = ask(story.trained())
    assert run(*arguments) == (0, f"{reply}\n", "")
    status, out, _ = run(*arguments, "--json")
    assert (status, json.loads(out)) == (0, reply.to_dict())
    assert not {"\x1b", "\u202e"} & set(out + str(reply))


def test_info_has_plain_numbers(run):
    info = json.loads(run("info", "--json")[1])
    assert (info["documents"], info["words"], info["topics"]) == (len(story.rows()), 32, 4)
    assert (info["first_time"], info["last_time"], info["hidden_topics"]) == ("2000", "2011", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_can_be_piped_in(run, monkeypatch, encoding):
    text = "We compare the chef’s soup with the bread of a café in Zürich – a naïve, “fair” test.\r\n"
    piped = io.BytesIO(text.encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert run("infer", "--text", "-") == run("infer", "--text", text)
    piped.seek(0)
    assert questions.text("-") == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["interests", "\x1b[2J"], "no user"),
        (["interests", "zoë"], "no user 'zoë'; it has 'Zoë 李'\n"),
        (["similar", "pioner"], "no user 'pioner'; it has 'pioneer'\n"),
        (["similar", "Christopher Chef"], "; it has 'chef'\n"),
        (["influencers", "soup"], "'soup' is not a topic's number"),
        (["timeline", "xyz"], "no user 'xyz'\n"),
        (["interests", "\udcff"], "not a valid"),
        (["influencers", "9"], "0 to 3"),
        (["influencers", "\x1b[2J"], "TOPIC"),
        (["similar", "chef", "--limit", "-1"], "--limit"),
        (["infer"], "--text or --url"),
        (["topics", "--\x1b[2J"], "unrecognized"),
    ],
)
def test_a_mistake_exits_with_2(run, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "") and message in err and "\x1b" not in err


def test_a_misspelt_author_is_not_left_in_silently(run):
    status, out, err = run("attribute", "--text", "soup", "--exclude", "Chef, C.")
    assert status == 0 and "not excluded: Chef, C." in out and "it has 'chef'" in err


def test_a_files_name_as_the_text_is_pointed_out(run, tmp_path):
    (tmp_path / "abstract.txt").write_text("soup")
    assert f"--text - < {tmp_path}/abstract.txt" in run("attribute", "--text", tmp_path / "abstract.txt")[2]
    assert not run("attribute", "--text", "soup " * 2000)[2]


def test_name_hide_and_export(run, tmp_path):
    folder = tmp_path / "model"
    story.trained().save(folder)
    assert "Topic 1: Mine" in run("name", 1, "Mine", model=folder)[1]
    assert json.loads(run("hide", 0, 2, "--json", model=folder)[1])["hidden_topics"] == [0, 2]
    assert json.loads(run("hide", 2, "--undo", "--json", model=folder)[1])["hidden_topics"] == [0]
    files = json.loads(run("export", "--out", tmp_path / "out", "--format", "csv", "--json", model=folder)[1])["files"]
    assert str(tmp_path / "out/topics.csv") in files and "Mine" in (tmp_path / "out/topics.csv").read_text("utf-8")


def test_info_finds_damage_in_the_state(run, tmp_path):
    story.trained().save(tmp_path)
    path = next(tmp_path.glob("versions/*/state/assignments/*"))
    path.write_bytes(b"")
    status, _, err = run("info", model=tmp_path)
    assert status == 2 and path.name in err
