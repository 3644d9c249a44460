"""The `datot` command, scaled down for small corpora, and with traps that hold a process at a chosen moment.

A file called `trap` in the folder RIG holds a pattern. The first process to reach a moment that matches renames it to
`sprung-TIME-PID`, and waits until that is deleted. While `duplicate` exists, every message is sent twice. While `down`
exists, the store fails.
"""

import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

from datot.store import AccessError, Store

SHARD_TOKENS = 3000
CHECKPOINT_SWEEPS = 3


def reach(moment):
    rig = Path(os.environ["RIG"])
    with suppress(FileNotFoundError):
        if re.search((rig / "trap").read_text(), moment):
            sprung = (rig / "trap").rename(rig / f"sprung-{time.monotonic_ns():020}-{os.getpid()}")
            while sprung.exists():
                time.sleep(0.05)


def fail_if_down(_, store, key, verb):
    if Path(os.environ["RIG"], "down").exists():
        raise AccessError(f"cannot {verb} {store}/{key}: the store is down")


def before(owner, name, action):
    original = getattr(owner, name)

    def both(*arguments, **keywords):
        action(original, *arguments, **keywords)
        return original(*arguments, **keywords)

    setattr(owner, name, both)


def twice(original, *arguments, **keywords):
    if Path(os.environ["RIG"], "duplicate").exists():
        original(*arguments, **keywords)


def rig_master():
    from datot.master.crew import Crew
    from datot.training.checkpoints import Checkpoints

    def save_if_due(self, schedule, workers):
        if schedule.done % CHECKPOINT_SWEEPS == 0:
            self.save(schedule, workers)

    Checkpoints.save_if_due = save_if_due
    before(Crew, "_call", twice)


def rig_mapper():
    from datot.cluster.exchange import Link
    from datot.corpus import sharding
    from datot.mapper import sampler

    sharding.SMALLEST_TARGET, sampler.LEAST_TOKENS_A_THREAD = SHARD_TOKENS, 1
    before(sampler.Sampler, "_sample", lambda _, self, sweep, round: reach(f"sweep {sweep} round {round}."))
    connect = Link.__init__

    def doubling(self, put, messages):
        connect(self, lambda data: (twice(put, data), put(data)), messages)

    Link.__init__ = doubling


def rig_reducer():
    from datot.reducer.adder import Adder

    before(Adder, "broadcast", twice)


if __name__ == "__main__":
    from datot.cli import main

    os.environ["GRPC_VERBOSITY"] = "NONE"
    before(Store, "put", lambda _, store, key, data: reach(f"put {store}/{key}"))
    before(Store, "clear", lambda _, store, prefix: reach(f"clear {store}/{prefix}"))
    before(Store, "_naming", fail_if_down)
    {"master": rig_master, "mapper": rig_mapper, "reducer": rig_reducer}[sys.argv[1]]()
    sys.exit(main())
