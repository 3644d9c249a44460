"""A hundred seeded faults, each at a random moment of a running job."""

import random
import signal
import time
from contextlib import nullcontext
from functools import partial

import pytest

from tests.distributed.cluster import Cluster, versions
from tests.rpc.processes import eventually

pytestmark = pytest.mark.soak

FAULTS, PATIENCE = 100, 2
KINDS = ["kill", "kill whoever is at work", "kill several", "terminate", "freeze", "store down", "second master"]
KINDS += ["resize"]
# In the order in which every job reaches them. A recovery only repeats some.
MOMENTS = [
    r"put .*/steps/|put .*/corpus/",
    r"put .*/fit-",
    r"sweep 2 round {round}\.",
    r"put .*/sweeps/0000003-\d+/assignments",
    r"sweep 5 round {round}\.",
    r"put .*/sweeps/0000006-\d+/parameters",
    r"sweep 8 round {round}\.",
    r"put .*/sweeps/0000009-\d+/schedule",
    r"sweep 11 round {round}\.",
    r"put .*/segments/",
    r"put .*/versions/\d+/state/",
]


def inflict(fault, cluster, held, release, chance):
    everyone = [cluster.master, *cluster.mappers, *cluster.reducers]
    victim = chance.choice(everyone)
    match fault:
        case "kill":
            cluster.kill(victim)
        case "kill whoever is at work":
            cluster.kill(held)
        case "kill several":
            cluster.kill(*chance.sample(everyone, 3))
        case "terminate":
            victim.process.terminate()
            release()
            assert victim.exit_status() == 0
        case "freeze":
            victim.process.send_signal(signal.SIGSTOP)
            release()
            time.sleep(chance.uniform(0, 2 * PATIENCE))
            victim.process.send_signal(signal.SIGCONT)
        case "store down":
            with cluster.rigged("down"):
                release()
                time.sleep(chance.uniform(0, 1))
        case "second master":
            older, cluster.master = cluster.master, cluster.start_master()
            cluster.master.event("ready")
            release()
            time.sleep(chance.uniform(0, 0.5))
            cluster.kill(older)
        case "resize":
            cluster.resize(chance.randint(1, 3), chance.randint(1, 2))
    release()
    cluster.revive()


def disturb_a_job(cluster, faults, chance):
    """Inflict some of the faults, and take them off the list."""
    engine = chance.choice(["gibbs", "gibbs", "variational"])
    rounds = 16 if engine == "gibbs" else 1
    moments = [moment.format(round=chance.randrange(rounds)) for moment in MOMENTS if chance.random() < 0.7]
    traps = iter(moments[: len(faults)])
    cluster.set_trap(next(traps))
    job = cluster.train(engine)
    while eventually(lambda: cluster.sprung() or cluster.jobs.get(job.id).ended) and (sprung := cluster.sprung()):
        held, fault = cluster.trapped(), faults.pop()
        cluster.set_trap(next(traps, "never$"))
        print(job.id, engine, fault, "at", sprung[0].read_text())
        inflict(fault, cluster, held, partial(sprung[0].unlink, missing_ok=True), chance)
    job = cluster.assert_undisturbed(job, engine)
    assert len(versions(job)) == 1
    return job.recoveries


def test_soak(tmp_path):
    chance = random.Random(5)
    faults, recoveries = chance.choices(KINDS, k=FAULTS), 0
    with Cluster(tmp_path, flags=["--patience", PATIENCE]) as cluster:
        while faults:
            with cluster.rigged("duplicate") if chance.random() < 0.3 else nullcontext():
                recoveries += disturb_a_job(cluster, faults, chance)
    assert recoveries >= FAULTS / 3
