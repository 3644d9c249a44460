"""How far a running job has come: for its record, the log and Prometheus."""

import time
from collections import deque

from datot.master import metrics
from datot.master.book import Book
from datot.master.remote import LOADING, PUBLISHING, READING_OUT
from datot.rpc.logs import log
from datot.training.checkpoints import Checkpoints
from datot.training.schedule import Schedule
from datot.v1.master_pb2 import JobRecord

WAITING, PREPARING, SAMPLING = "waiting for workers", "preparing", "sampling"
_STAGES = (WAITING, PREPARING, LOADING, SAMPLING, READING_OUT, PUBLISHING)
TIMED_SWEEPS = 10


class Progress:
    def __init__(self, record: JobRecord, book: Book) -> None:
        self.checkpoints: Checkpoints | None = None
        self._record, self._job, self._book = record, record.job, book
        self._advanced_at = time.monotonic()
        self._sweep_times: deque[float] = deque(maxlen=TIMED_SWEEPS + 1)
        self._report(self)

    def enter(self, stage: str) -> None:
        log("stage", job=self._job.id, stage=stage)
        self._job.stage, self._job.tokens_per_second = stage, 0
        self._sweep_times.clear()
        self._note()

    def swept(self, schedule: Schedule) -> None:
        job, times = self._job, self._sweep_times
        job.sweep, job.sweeps, job.sweeps_known = schedule.done, schedule.expected_total, schedule.total is not None
        if job.stage != SAMPLING:
            self.enter(SAMPLING)
        if schedule.history:
            job.fit = schedule.history[-1][1]
        times.append(time.monotonic())
        if len(times) > 1:
            job.tokens_per_second = job.tokens * (len(times) - 1) / (times[-1] - times[0])
        self._note()

    def close(self) -> None:
        self._report(None)

    def _note(self) -> None:
        """Only getting further than ever before forgives the tries so far."""
        stage = _STAGES.index(self._job.stage)
        reached = stage << 32 | (self._job.sweep if self._job.stage == SAMPLING else 0)
        if reached > self._record.furthest:
            self._record.furthest, self._record.tries, self._advanced_at = reached, 0, time.monotonic()
        self._book.note(self._record)

    @staticmethod
    def _report(running: "Progress | None") -> None:
        def checkpoint_age(of: Progress) -> float:
            return time.monotonic() - of.checkpoints.saved_at if of.checkpoints else 0

        gauges = {
            metrics.SWEEP: lambda: running._job.sweep if running else 0,
            metrics.SWEEPS: lambda: running._job.sweeps if running else 0,
            metrics.FIT: lambda: running._job.fit if running else 0,
            metrics.SPEED: lambda: running._job.tokens_per_second if running else 0,
            metrics.CHECKPOINT_AGE: lambda: checkpoint_age(running) if running else 0,
            metrics.PROGRESS_AGE: lambda: time.monotonic() - running._advanced_at if running else 0,
        }
        for gauge, value in gauges.items():
            gauge.set_function(value)
