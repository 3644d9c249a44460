import subprocess
import sys

from tests import story
from tools.generate_protos import ROOT


def test_replies_read_as_tables_and_users_text_stays_text(model, topic):
    reply = model.influencers(topic["sport"])
    assert str(reply) == repr(reply) and str(reply).splitlines()[1].split() == ["user", "share", "tokens"]
    assert "<script>\\u202e" in str(reply)
    reply.users[0].user += "\x1b[2J\x9b\n"
    assert "\\x1b[2J\\x9b\\n" in str(reply)
    assert "&lt;script&gt;" in reply._repr_html_() and "<script>" not in reply._repr_html_()
    assert reply.to_dict()["users"][0]["user"] == story.HOSTILE + "\x1b[2J\x9b\n"


def test_co_authors_are_told_apart_and_no_answer_is_explained(model):
    row = next(row for row in story.rows() if isinstance(row["user"], list))
    assert "crowd0; Zoë 李" in str(model.document(row["id"]))
    assert "cannot tell" in str(model.attribute("zebra")) and "cannot tell" not in str(model.attribute("soup"))


def test_plain_data_keeps_zeros_and_names_enums(model):
    data = model.topics(0).to_dict()
    assert (data["topics"][0]["topic"], data["model_version"], data["next_page_token"]) == (0, 1, "")
    assert data["topics"][0]["trend"] in ("rising", "steady", "falling")


def test_the_stubs_match_the_protos():
    subprocess.run([sys.executable, "-m", "tools.generate_protos", "--check"], cwd=ROOT, check=True)
