"""The package as a stranger gets it: installed outside the checkout, and used by the manual's own examples."""

import json
import shutil
from pathlib import Path

import pytest

from tests.distributed.isolation import in_namespaces
from tests.manual.files import write_files
from tests.manual.shell import ROOT, install, run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installed")]

# The cluster tests type the operator's page, and the others are about the checkout.
ELSEWHERE = {"kubernetes.md", "benchmarks.md", "paper.md", "architecture.md"}
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if page.name not in ELSEWHERE and any(fence in page.read_text() for fence in ("```sh", "```python"))
]


@pytest.fixture(scope="module")
def workspace(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    write_files(folder)
    run("datot", "train", "papers.xlsx", "--out", "my-model", "--topics", 10, cwd=folder, env=installed)
    (folder / "demo.txt").write_text(run("datot", "demo", cwd=folder, env=installed))
    return folder


def test_the_demo_shows_subjects_with_people_and_timelines(workspace):
    shown = (workspace / "demo.txt").read_text()
    assert shown.count("timeline     1790") == shown.count("  people  ") == 20
    assert all(word in shown for word in ("treaty", "navy", "education", "Roosevelt"))
    assert "State of the Union addresses" in (workspace / "demo-report.html").read_text()


def test_the_demo_can_train_the_papers_model(installed, tmp_path):
    run("datot", "demo", "--model", "atot", cwd=tmp_path, env=installed)
    assert json.loads(run("datot", "info", "demo-model", "--json", cwd=tmp_path, env=installed))["model"] == "atot"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_work_as_typed(page, installed, workspace, tmp_path):
    if "grpcurl -" in page.read_text() and not shutil.which("grpcurl"):
        pytest.skip("this needs grpcurl")
    folder = shutil.copytree(workspace, tmp_path / "copy")
    # The examples use fixed ports, and leave their servers running.
    run(*in_namespaces("python", Path(__file__).with_name("reader.py"), page), cwd=folder, env=installed)


def test_it_installs_from_a_git_url(installed, workspace, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    install(shutil.which("python", path=installed["PATH"]), "--no-deps", "--target", tmp_path, f"git+{ROOT.as_uri()}")
    script = "import datot; print(datot.__file__, datot.load('my-model').info().topics)"
    found = run("python", "-c", script, cwd=workspace, env=installed | {"PYTHONPATH": str(tmp_path)})
    assert found.split() == [str(tmp_path / "datot/__init__.py"), "10"]
