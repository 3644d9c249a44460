"""The size of a report and the time to write it, for generated models. DATOT_BENCH_SCALE shrinks them for a trial."""

import os
import subprocess
import sys

from datot.store import Store
from tools.bench.generated_model import generate_model
from tools.bench.harness import Figure, main, timed

SCALE = float(os.environ.get("DATOT_BENCH_SCALE", "1"))


def written(users: int, topics: int) -> Figure:
    scratch, users = Store.temporary(), int(users * SCALE)
    model, file = scratch.folder / "model", scratch.folder / "report.html"
    generate_model(model, users, topics)
    command = [sys.executable, "-m", "datot", "report", model, "--out", file]
    seconds, _ = timed(lambda: subprocess.run(command, check=True, capture_output=True), repeats=2)
    what = f"report of {users:,} users and {topics:,} topics"
    return Figure(what, file.stat().st_size / 1e6, " MB", f"written in {seconds:.1f} s", at_most=15)


def users():
    yield from (written(count, 100) for count in (10_000, 100_000, 1_000_000))


def topics():
    """Generating this model takes over 3 GB of memory and of disk."""
    yield written(100_000, 2_000)


if __name__ == "__main__":
    main(users, topics)
