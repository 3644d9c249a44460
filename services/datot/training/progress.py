"""Training's progress on standard error: a live bar in a terminal or notebook, and occasional lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta

from datot.training.loop import Watcher
from datot.training.schedule import Schedule

LOG_SECONDS_APART = 10.0

Show = Callable[[str, int, int | None], None]  # a line, the sweeps done, and those expected


class _Status:
    """Puts a schedule into words, timing the sweeps since it first saw it."""

    def __init__(self) -> None:
        self._began: tuple[float, int] | None = None

    def of(self, schedule: Schedule) -> str:
        if self._began is None:
            self._began = time.monotonic(), schedule.done
            if schedule.done:
                print(f"Resuming after sweep {schedule.done:,}.", file=sys.stderr)
        (began, first), done, total = self._began, schedule.done, schedule.expected_total
        left = (time.monotonic() - began) / (done - first) * (total - done) if first < done < total else None
        return describe(done, total, bool(schedule.total), schedule.history[-1][1] if schedule.history else None, left)


def describe(done: int, total: int, exact: bool, fit: float | None, seconds_left: float | None) -> str:
    parts = [f"sweep {done:,} of {'' if exact else 'about '}{total:,}"]
    if fit is not None:
        parts.append(f"fit {fit:.3f} nats a token")
    if seconds_left is not None:
        parts.append(f"{timedelta(seconds=round(seconds_left))} left")
    return ", ".join(parts)


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[Watcher]:
    if wanted is False or not (wanted or _interactive()):
        yield lambda _: None
        return
    status = _Status()
    with status_line() as show:
        yield lambda schedule: show(status.of(schedule), schedule.done, schedule.expected_total)


def status_line() -> AbstractContextManager[Show]:
    return _live() if _interactive() else _logged()


def _interactive() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


@contextmanager
def _live() -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(20), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=5) as bar:
        task = bar.add_task("starting (the first run on a machine also compiles the sampler)", total=None)
        yield lambda line, done, total: bar.update(task, description=line, completed=done, total=total)


@contextmanager
def _logged() -> Iterator[Show]:
    due = time.monotonic() + LOG_SECONDS_APART

    def show(line: str, done: int, total: int | None) -> None:
        nonlocal due
        if done == total or time.monotonic() > due:
            print(line, file=sys.stderr)
            due = time.monotonic() + LOG_SECONDS_APART

    yield show
