"""The jobs that the tests submit, and what they must give."""

from contextlib import suppress
from functools import cache

import datot
from tests.cluster.namespace import until

WORKERS = {"mapper": {"replicas": 3, "resources": {"limits": {"cpu": 1}}}, "reducer": {"replicas": 2}}
QUICK = {"model": "atot", "topics": 20, "sweeps": 20, "seed": 1}


class EndedTooSoon(Exception):
    pass


def train(release, source, out, options):
    with release.jobs() as jobs:
        return finish(jobs, jobs.train(source, out=out, **options).id)


def finish(jobs, id):
    until(lambda: jobs.get(id).ended)
    return jobs.wait(id)


def sampling(jobs, id, condition):
    """Wait until a job is sampling and meets a condition."""

    def reached():
        if (job := jobs.get(id)).ended:
            raise EndedTooSoon
        return job.stage == "sampling" and condition(job) and job

    return until(reached)


def check_survives(release, source, out, disturb):
    """A sweep's time differs thirtyfold between nodes, so jobs grow until one outlasts `disturb`. All must be right."""
    for sweeps in (40, 200, 1000, 5000):
        options, outlasted = QUICK | {"sweeps": sweeps}, False
        with release.jobs() as jobs, suppress(EndedTooSoon):
            id = jobs.train(source, out=out, **options).id
            disturb(jobs, id)
            outlasted = True
        with release.jobs() as jobs:
            job = finish(jobs, id)
        assert job.fingerprint == on_a_laptop(source, **options).info().fingerprint, job
        if outlasted:
            return
    raise AssertionError("no job showed the effect of what was done to it")


@cache
def on_a_laptop(source, **options):
    return datot.fit(datot.read(source), progress=False, **options)
