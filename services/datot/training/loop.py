"""The training loop: the only one, whatever the engine and whoever the workers."""

from collections.abc import Callable

from datot.errors import InputError, StoreError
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

    def run(resume: bool) -> int:
        fresh = Schedule(plan.pace, plan.options.sweeps)
        latest = checkpoints.latest(fresh) if resume else None
        schedule, start = latest or (fresh, Store(plan.start) if plan.start else None)
        workers.start(start)
        _sweep(workers, checkpoints, schedule, watch)
        try:
            return workers.publish(out, schedule, [checkpoints.sample(sweep) for sweep in schedule.sampled_sweeps])
        except InputError:
            checkpoints.discard()  # The location has moved on, perhaps by forgetting users whom they count.
            raise

    try:
        version = run(resume=True)
    except StoreError as error:
        if not checkpoints.resumed or isinstance(error, AccessError):
            raise
        checkpoints.discard()  # Starting over gives the same model as the damaged files would have.
        version = run(resume=False)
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
