"""The jobs that the tests submit, and what they must give."""

from functools import cache

import datot
from tests.cluster.namespace import until

WORKERS = {"mapper": {"replicas": 3, "resources": {"limits": {"cpu": 1}}}, "reducer": {"replicas": 2}}
QUICK = {"topics": 20, "sweeps": 30, "seed": 1}
LONG = {"topics": 20, "sweeps": 300, "seed": 2}  # It outlasts all that is done to it.


def train(release, source, out, options):
    with release.jobs() as jobs:
        return finish(jobs, jobs.train(source, out=out, **options).id)


def finish(jobs, id):
    until(lambda: jobs.get(id).ended)
    return jobs.wait(id)


@cache
def on_a_laptop(source, **options):
    return datot.fit(datot.read(source), progress=False, **options)
