"""The training loop: the only one, whatever the engine and whoever the workers."""

from collections.abc import Callable
from contextlib import suppress

from datot.errors import StoreError
from datot.store import Store
from datot.training.checkpoints import Checkpoints
from datot.training.schedule import Schedule
from datot.training.workers import Workers

Watcher = Callable[[Schedule], None]


def train(
    workers: Workers, checkpoints: Checkpoints, fresh: Schedule, watch: Watcher, start: Store | None = None
) -> Schedule:
    """Sweep until done, from the latest checkpoint if there is one. `watch` sees the start and every sweep."""
    schedule = _start(workers, checkpoints, fresh, start)
    watch(schedule)
    while not schedule.finished:
        sweep = schedule.done + 1
        workers.sweep(sweep)
        schedule.record(sweep, workers.refit(sweep, schedule.measures(sweep)))
        if sweep in schedule.averaged_sweeps:
            workers.average()
        if sweep in schedule.sampled_sweeps:
            workers.save_assignments(checkpoints.sample(sweep))
        checkpoints.save_if_due(schedule, workers)
        watch(schedule)
    return schedule


def _start(workers: Workers, checkpoints: Checkpoints, fresh: Schedule, start: Store | None) -> Schedule:
    with suppress(
        StoreError, ValueError, KeyError
    ):  # Starting over gives the same model as a damaged checkpoint would have.
        if latest := checkpoints.latest(fresh):
            schedule, checkpoint = latest
            workers.start(checkpoint)
            return schedule
    checkpoints.discard()
    workers.start(start)
    return fresh
