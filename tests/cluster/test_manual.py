"""An operator's whole job, by the commands of docs/kubernetes.md and with no values but the image."""

import json
import random
import re

import pytest

from tests.cluster.manual import COMMANDS
from tests.cluster.namespace import Release, until

pytestmark = pytest.mark.cluster

IN_MASTER = "kubectl exec deploy/datot-master -- datot"
PAGES = [["boats", "sails", "anchors", "harbours"], ["bread", "ovens", "flour", "yeast"], ["drums", "flutes", "choirs"]]


def access_log(day):
    choose = random.Random(day).choice
    return "".join(
        f"192.0.2.{user} - - [{day:02}/Mar/2024:{hour:02}:00:00 +0000] "
        f'"GET /{choose(PAGES[user % 3])}/{choose(PAGES[user % 3])} HTTP/1.1" 200 1 "-" "Mozilla/5.0 Firefox/120.0"\n'
        for hour in range(24)
        for user in range(1, 40)
    )


@pytest.fixture
def ours(namespace):
    release = Release(namespace, "datot")
    yield release
    release.uninstall()


def test_an_operators_job(namespace, ours, prometheus, terminal):
    followed = {"The image", "A bucket"}  # test_bucket.py follows the second.

    def follow(section):
        followed.add(section)
        return terminal.follow(section)

    def served(version):
        ours.await_version(version)
        return json.loads(terminal.type(f"{IN_MASTER} info /data/models/main --json"))

    for day, name in enumerate(["access.log", "today.log"], 1):
        (terminal.folder / name).write_text(access_log(day))
    installed = follow("Install")
    assert "query, with the query token: FAILED_PRECONDITION" in installed
    assert "violate" not in installed

    # The notes give the same commands, for any release and namespace.
    notes = re.findall(r"^  (\S.*)", installed.partition("NOTES:")[2].partition("Other services")[0], re.MULTILINE)
    typed = "\n".join(notes).replace(f" -n {namespace.name}", "").replace("FILE", "access.log")
    assert typed == COMMANDS["Train"].strip().replace(" --topics 10", "")
    follow("Train")
    first = served(1)
    assert "harbours" in follow("Query")

    assert re.search("state +succeeded", follow("Update every day"))
    assert served(2)["tokens"] == 2 * first["tokens"]
    follow("Return to the previous model")
    assert served(3)["fingerprint"] == first["fingerprint"]

    follow("Forget a user")
    last = served(4)
    assert last["users"] == first["users"] - 1
    assert "keeps nothing older" in terminal.type(f"! {COMMANDS['Return to the previous model']}")

    assert not prometheus.firing("datot")
    (terminal.folder / "wrong.csv").write_text("user,text\n")
    assert "Traceback" not in terminal.type("! datot jobs submit train wrong.csv --out main --watch")
    assert re.search(r"train +failed .*nothing usable", follow("A failed job"))
    assert until(lambda: prometheus.firing("datot")) == {"DatotJobFailed"}
    follow("Monitoring")
    namespace.run("promtool", "check", "rules", terminal.folder / "datot-alerts.yaml")

    follow("Upgrade")
    master, query = ours.secret("master"), ours.secret("query")
    follow("Credentials")
    assert ours.secret("master")["token"] != master["token"] and ours.secret("query") == query
    ours.await_master()
    ours.test()

    follow("Uninstall")
    ours.deploy(query={"replicas": 1, "drainSeconds": 0})
    assert served(4)["fingerprint"] == last["fingerprint"]
    assert followed == {section for section, commands in COMMANDS.items() if commands}
