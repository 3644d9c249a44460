"""Real services on loopback, for the distributed benchmarks."""

import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import datot
from datot.corpus.corpus import Corpus
from datot.master.crew import Crew
from datot.master.fleet import ListedFleet
from datot.master.leadership import Leadership
from datot.master.remote import RemoteWorkers
from datot.master.roster import MAPPER, REDUCER, Roster
from datot.rpc.credentials import Credentials
from datot.store import Store
from datot.training.plan import Plan
from datot.v1.worker_pb2 import Destination, LoadRequest
from tests.rpc.processes import Service

PATIENCE = 3600


class Services(ExitStack):
    """Mappers of one thread each, and one reducer."""

    def __init__(self, mappers: int, *flags: str) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="datot-bench-")))
        self.mappers = [self._start("mapper", "--threads=1", *flags) for _ in range(mappers)]
        self.reducer = self._start("reducer", *flags)

    def with_master(self, inputs: Path) -> datot.Jobs:
        places = [f"--state={self.folder}/state", f"--models={self.folder}/models", f"--inputs={inputs}"]
        self.master = self._start("master", *places, "--mappers", self._addresses, "--reducers", self.reducer.address)
        return self.enter_context(datot.Jobs(self.master.address))

    @contextmanager
    def driven(self, plan: Plan, corpus: Corpus, mappers: int) -> Iterator[RemoteWorkers]:
        """This process makes a master's calls, so that it can stop between any two sweeps."""
        roster = Roster(ListedFleet(self._addresses, self.reducer.address), Credentials(), PATIENCE)
        roster.survey()
        state = Store(self.folder / "state")
        members = roster.of(MAPPER)[:mappers], roster.of(REDUCER)
        with Crew(*members, roster, Leadership(state, PATIENCE), PATIENCE, check=lambda: None) as crew:
            fit = LoadRequest(plan=plan.to_json(), corpus=str(corpus.store))
            yield RemoteWorkers(crew, fit, corpus.shard_tokens, Destination(), state, enter=lambda _: None)

    @property
    def _addresses(self) -> str:
        return ",".join(mapper.address for mapper in self.mappers)

    def _start(self, *arguments: str) -> Service:
        return self.enter_context(Service("-m", "datot", *arguments))


def megabytes(service: Service, peak: bool = False) -> float:
    """Resident memory, mapped files included. Linux only."""
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) * 1024 / 1e6


def cpu_seconds(service: Service) -> float:
    """The kernel's clock for another process, which is finer than its hundredths in /proc. Linux only."""
    return time.clock_gettime(~service.process.pid << 3 | 2)
