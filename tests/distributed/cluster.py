"""A master, mappers and reducers as real processes, and a small corpus whose right fingerprints are known."""

import json
import signal
from contextlib import contextmanager
from functools import cache
from itertools import count
from unittest.mock import patch

import datot
from datot.corpus import sharding
from datot.model.versions import kept_versions
from datot.store import Store
from tests.distributed import rigged
from tests.planted import plant
from tests.rpc.processes import Service, eventually

OPTIONS = {"topics": 5, "sweeps": 12, "tokenizer": "whitespace"}
TOKEN, WORKER_TOKEN = "for-submitters", "for-workers"


def small_shards():
    return patch.object(sharding, "SMALLEST_TARGET", rigged.SHARD_TOKENS)


@cache
def rows(engine="gibbs"):
    """Six shards. Co-authors, whom only the Gibbs engine models, make users who span them."""
    return plant(documents=450, length=40, most_authors=2 if engine == "gibbs" else 1).rows


def write_files(folder, rows, files=3):
    folder.mkdir(parents=True)
    for part in range(files):
        own = rows[len(rows) * part // files : len(rows) * (part + 1) // files]
        (folder / f"part{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in own))
    return folder


@cache
def undisturbed(engine="gibbs", sweeps=OPTIONS["sweeps"]):
    """The fingerprint that one process gives."""
    with small_shards():
        corpus = datot.read(rows(engine), tokenizer="whitespace")
    return datot.fit(corpus, engine=engine, topics=OPTIONS["topics"], sweeps=sweeps).fingerprint


class Cluster:
    def __init__(self, folder, mappers=2, reducers=2, flags=(), store=None, env=None, client=None):
        """With `store`, the state and the models are there. The inputs are in the folder too."""
        self.folder, self.store = folder, store or str(folder)
        self.inputs, self.models, self.state = folder / "inputs", f"{self.store}/models", f"{self.store}/state"
        self.env = {"RIG": str(folder), "DATOT_TOKEN": TOKEN, "DATOT_WORKER_TOKEN": WORKER_TOKEN, **(env or {})}
        self.client = client or {}
        self._flags, self._names, self._started = flags, count(), []
        for engine in ("gibbs", "variational"):
            write_files(self.inputs / engine, rows(engine))
        self.mappers, self.reducers = [], []
        self.list_workers()
        self.master = self.start_master()
        self.resize(mappers, reducers)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for service in self._started:
            service.__exit__()

    def start(self, *arguments, **keywords):
        self._started.append(Service(rigged.__file__, *arguments, env=self.env, **keywords))
        return self._started[-1]

    def start_master(self, *flags):
        places = ["--state", self.state, "--models", self.models, "--inputs", self.inputs]
        places += ["--inputs", f"{self.store}/inputs"]
        workers = ["--mappers", f"@{self.folder}/mappers", "--reducers", f"@{self.folder}/reducers"]
        return self.start("master", *places, *workers, *self._flags, *flags)

    def replace_master(self, *flags):
        self.kill(self.master)
        self.master = self.start_master(*flags)
        self.master.event("ready")

    def resize(self, mappers, reducers):
        """Replace the dead, start more or stop some, and list them when all are ready."""
        spare = []
        for role, group, size in (("mapper", self.mappers, mappers), ("reducer", self.reducers, reducers)):
            group[:] = [service for service in group if service.process.poll() is None]
            for _ in range(size - len(group)):
                threads = ["--threads", 1 + len(group) % 2] if role == "mapper" else []
                group.append(self.start(role, "--no-warm-up", *threads))
            spare += group[size:]
            del group[size:]
        self.list_workers()
        self.kill(*spare)

    def list_workers(self):
        for name, group in (("mappers", self.mappers), ("reducers", self.reducers)):
            self._write(name, " ".join(service.address for service in group))

    def kill(self, *services):
        for service in services:
            service.process.send_signal(signal.SIGKILL)
        for service in services:
            service.exit_status()

    def revive(self):
        """Replace whatever has died, as Kubernetes would."""
        if self.master.process.poll() is not None:
            self.master = self.start_master()
        self.resize(len(self.mappers), len(self.reducers))

    @property
    def jobs(self):
        return datot.Jobs(self.master.address, token=TOKEN, timeout=120, **self.client)

    def train(self, engine="gibbs", inputs=None, out=None, **options):
        out = out or f"model{next(self._names)}"
        return self.jobs.train(inputs or engine, out=out, engine=engine, **{"remote": True} | OPTIONS | options)

    def end_of(self, job):
        with self.jobs as jobs:
            return eventually(lambda: (now := jobs.get(job.id)).ended and now)

    def set_trap(self, pattern):
        self._write("trap", pattern)

    def trapped(self):
        """The service that is held in the trap."""
        sprung = eventually(self.sprung)[0]
        return next(each for each in self._started[::-1] if sprung.name.endswith(f"-{each.process.pid}"))

    def sprung(self):
        return sorted(self.folder.glob("sprung-*"))

    def release(self, then=None):
        """`then` is the next trap, which is set first so that nothing slips past it."""
        held = self.sprung()
        if then:
            self.set_trap(then)
        for sprung in held:
            sprung.unlink()

    @contextmanager
    def rigged(self, fault):
        (self.folder / fault).touch()
        try:
            yield
        finally:
            (self.folder / fault).unlink()

    def assert_undisturbed(self, job, engine="gibbs", **options):
        job = self.end_of(job)
        assert (job.state, job.error) == ("succeeded", ""), job.error
        assert job.fingerprint == datot.load(job.out).fingerprint == undisturbed(engine, **options)
        assert not Store(job.out).keys("checkpoints")
        return job

    def _write(self, name, text):
        (self.folder / "writing").write_text(text)
        (self.folder / "writing").replace(self.folder / name)


def versions(job):
    return kept_versions(Store(job.out))
