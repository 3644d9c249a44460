"""Results of long runs, kept in a folder so that a stopped command continues and nothing is run twice."""

import tempfile
from collections.abc import Callable, Mapping
from functools import cache
from os import environ
from pathlib import Path
from typing import Any

import numpy as np


@cache
def _folder() -> Path:
    folder = Path(environ.get("DATOT_BENCH_CACHE") or tempfile.mkdtemp(prefix="datot-bench-"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remembered(name: str, work: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    """The numbers and arrays that `work` returns. DATOT_BENCH_CACHE names the folder; empty it when code changes."""
    path = _folder() / f"{name}.npz"
    if not path.exists():
        unfinished = path.with_suffix(".part.npz")
        np.savez(unfinished, **work())
        unfinished.rename(path)
    with np.load(path) as saved:
        return {key: saved[key][()] for key in saved.files}
