"""The CronJob's command."""

import json
import runpy
from datetime import UTC, datetime, timedelta

import pytest

from tests.chart.rendering import CHART


def test_only_the_date_codes_of_an_input_are_filled_in(monkeypatch):
    def expected():
        day = datetime.now(UTC) - timedelta(days=1)
        inputs = [f"logs/{day:%Y/%m/%d}/*.gz", "100%H"]
        flags = ["--remote", "--watch", f"--request-id=uid-{day:%F}", "--window=90d"]
        return ["jobs", "submit", "update", "main", *inputs, *flags]

    monkeypatch.setenv("JOB_UID", "uid")
    monkeypatch.setattr("sys.argv", ["-c", json.dumps(["logs/%Y/%m/%d/*.gz", "100%H"]), "main", "--window=90d"])
    monkeypatch.setattr("datot.cli.main", lambda arguments: arguments)
    before = expected()
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(CHART / "files/update.py"))
    assert ended.value.code in (before, expected())  # Midnight may have passed.
