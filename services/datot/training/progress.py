"""Training's progress on standard error: a live bar in a terminal or notebook, and occasional lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from datot.training.loop import Watcher
from datot.training.schedule import Schedule

LOG_SECONDS_APART = 10.0


class _Status:
    """Puts a schedule into words, timing the sweeps since it first saw it."""

    def __init__(self) -> None:
        self._began: tuple[float, int] | None = None

    def of(self, schedule: Schedule) -> str:
        if self._began is None:
            self._began = time.monotonic(), schedule.done
            if schedule.done:
                print(f"Resuming after sweep {schedule.done:,}.", file=sys.stderr)
        parts = [f"sweep {schedule.done:,} of {'' if schedule.total else 'about '}{schedule.expected_total:,}"]
        if schedule.history:
            parts.append(f"fit {schedule.history[-1][1]:.3f} nats a token")
        began, first = self._began
        if first < schedule.done < schedule.expected_total:
            left = (time.monotonic() - began) / (schedule.done - first) * (schedule.expected_total - schedule.done)
            parts.append(f"{timedelta(seconds=round(left))} left")
        return ", ".join(parts)


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[Watcher]:
    interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
    if wanted is False or not (wanted or interactive):
        yield lambda _: None
    else:
        with _live() if interactive else _logged() as watch:
            yield watch


@contextmanager
def _live() -> Iterator[Watcher]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    status, console = _Status(), Console(stderr=True)
    with Progress(BarColumn(20), TextColumn("{task.description}"), console=console, refresh_per_second=5) as bar:
        task = bar.add_task("starting (the first run on a machine also compiles the sampler)", total=None)

        def watch(schedule: Schedule) -> None:
            bar.update(task, description=status.of(schedule), completed=schedule.done, total=schedule.expected_total)

        yield watch


@contextmanager
def _logged() -> Iterator[Watcher]:
    status, due = _Status(), time.monotonic() + LOG_SECONDS_APART

    def watch(schedule: Schedule) -> None:
        nonlocal due
        line = status.of(schedule)
        if schedule.finished or time.monotonic() > due:
            print(line, file=sys.stderr)
            due = time.monotonic() + LOG_SECONDS_APART

    yield watch
