"""The training loop: the only one, whatever the engine and whoever the workers."""

from collections.abc import Callable

from datot.errors import StoreError
from datot.store import AccessError, Store
from datot.training.checkpoints import CHECKPOINTS, Checkpoints
from datot.training.plan import Plan
from datot.training.schedule import Schedule
from datot.training.workers import Workers

Watcher = Callable[[Schedule], None]


def train(plan: Plan, workers: Workers, checkpoints: Checkpoints, out: Store, watch: Watcher) -> int:
    """Sweep until done, from the latest checkpoint if there is one, and return the version that is published.

    `watch` sees the start and every sweep.
    """

    def run() -> int:
        fresh = Schedule(plan.pace, plan.options.sweeps)
        schedule, start = checkpoints.latest(fresh) or (fresh, Store(plan.start) if plan.start else None)
        workers.start(start)
        _sweep(workers, checkpoints, schedule, watch)
        return workers.publish(out, schedule, [checkpoints.sample(sweep) for sweep in schedule.sampled_sweeps])

    resuming = checkpoints.exist()
    try:
        version = run()
    except StoreError as error:
        if not resuming or isinstance(error, AccessError):
            raise
        checkpoints.discard()  # Starting over gives the same model as the damaged files would have.
        version = run()
    out.clear(CHECKPOINTS)
    return version


def _sweep(workers: Workers, checkpoints: Checkpoints, schedule: Schedule, watch: Watcher) -> None:
    watch(schedule)
    while not schedule.finished:
        sweep = schedule.done + 1
        schedule.record(sweep, workers.sweep(sweep, schedule.measures(sweep)))
        if sweep in schedule.averaged_sweeps:
            workers.average()
        if sweep in schedule.sampled_sweeps:
            workers.save_assignments(checkpoints.sample(sweep))
        checkpoints.save_if_due(schedule, workers)
        watch(schedule)
