import os
import sys

import pytest

from tests.manual.shell import ROOT, install, run


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The variables of a shell that has the wheel and its extras, and no development tool."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    wheel = next(folder.glob("datot-*.whl"))
    install(folder / "bin/python", "--constraint", ROOT / "requirements-dev.txt", f"{wheel}[demo,sklearn,pyldavis]")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "DATOT"))}
    return inherited | {"PATH": f"{folder}/bin:{os.environ['PATH']}"}
