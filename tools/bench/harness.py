"""What the benchmarks share: the real data, the clock, and the table of results."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Figure:
    what: str
    measured: float
    unit: str
    detail: str  # the times and qualities behind the figure
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        target = ""
        if self.at_least is not None:
            target = f"≥ {self.at_least:g}: {'met' if self.measured >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            target = f"≤ {self.at_most:g}: {'met' if self.measured <= self.at_most else 'MISSED'}"
        return f"| {self.what} | {self.measured:,.3g}{self.unit} | {target} | {self.detail} |"


Case = Callable[[], Iterator[Figure]]


def data(name: str) -> Path:
    path = Path(os.environ.get("DATOT_DATA", "")) / name
    if not path.exists():
        sys.exit(f"this benchmark needs {name}: set DATOT_DATA to the folder that holds it (docs/benchmarks.md)")
    return path


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The least wall-clock seconds of several runs, and the last result."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return min(seconds), result


def main(*cases: Case) -> None:
    """Run the cases named on the command line, or all of them."""
    named = {case.__name__: case for case in cases}
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(named))
    chosen = parser.parse_args().cases or named
    if unknown := set(chosen) - set(named):
        parser.error(f"no case {min(unknown)}; there are {', '.join(named)}")
    print("| What | Measured | Target | Detail |\n|---|---|---|---|", flush=True)
    for name in chosen:
        for figure in named[name]():
            print(figure, flush=True)
