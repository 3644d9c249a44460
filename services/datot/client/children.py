"""A master, its mappers and a reducer as child processes, which are restarted when they die."""

import json
import os
import secrets
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from datot.client.jobs import Jobs
from datot.cluster.locations import absolute, is_url
from datot.errors import DatotError
from datot.machine import available_cores

MOST_FAILED_STARTS = 5


class Child:
    """One service on loopback. It ends with this process, however that ends."""

    def __init__(self, arguments: list[str], environment: dict[str, str], on_ready: Callable[[], None]) -> None:
        self.port = 0
        self.failure: str | None = None
        self._arguments, self._environment, self._on_ready = arguments, environment, on_ready
        self._settled = threading.Event()
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._stopped = False
        self._keeper = threading.Thread(target=self._keep_alive, daemon=True)
        self._keeper.start()

    @property
    def address(self) -> str:
        self._settled.wait()
        if self.failure:
            raise DatotError(self.failure)
        return f"127.0.0.1:{self.port}"

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()
        self._keeper.join()

    def _keep_alive(self) -> None:
        failed_starts, last_words = 0, deque([""], maxlen=1)
        while failed_starts < MOST_FAILED_STARTS:
            time.sleep(0.2 * failed_starts)
            failed_starts += 1
            # Its callers know only the master's first port. The master reads the workers' ports from files.
            port = self.port if self._arguments[0] == "master" else 0
            command = [sys.executable, "-P", "-m", "datot", *self._arguments, "--until-eof", f"--port={port}"]
            streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "errors": "replace"}
            with self._lock:
                if self._stopped:
                    return
                # In a session of its own, so that Ctrl-C reaches only this process.
                self._process = subprocess.Popen(command, env=self._environment, start_new_session=True, **streams)
            with self._process as process:
                for line in process.stderr or ():
                    last_words.append(line.strip())
                    if '"level": "error"' in line:  # A bug, which the job's error refers to.
                        sys.stderr.write(line)
                    if line.startswith("{") and '"event": "ready"' in line:
                        self.port, failed_starts = json.loads(line)["port"], 0
                        self._on_ready()
                        self._settled.set()
                process.wait()
        self.failure = f"the {self._arguments[0]} cannot start: {last_words[0]}"
        self._settled.set()


class LocalJobs(Jobs):
    """The workers share this machine's disk, so only pipes are uploaded."""

    def __init__(self, master: Child, token: str) -> None:
        super().__init__(master.address, token=token, prefix="DATOT_CHILD_")  # not the user's variables
        self._master = master

    def _hand_over(self, path: str, name: str, request_id: str) -> str:
        file = Path(path)
        if path == "-" or not file.is_file() or path.startswith(("/dev/", "/proc/")):
            return super()._hand_over(path, name, request_id)
        return str(file.parent.resolve() / file.name)

    def _reconnecting(self) -> None:
        if self._master.failure:
            raise DatotError(self._master.failure)
        super()._reconnecting()


@contextmanager
def local_cluster(mappers: int, threads: int | None, out: str, inputs: Sequence[str] = ()) -> Iterator[Jobs]:
    """A client of services that only it can call. They may write only to `out`."""
    token = secrets.token_hex(32)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DATOT_")}
    environment |= {"DATOT_TOKEN": token, "DATOT_WORKER_TOKEN": secrets.token_hex(32)}
    workers: dict[str, list[Child]] = {"mapper": [], "reducer": []}
    listing = threading.Lock()
    with TemporaryDirectory(prefix="datot-") as folder, ExitStack() as stack:

        def start(*arguments: str) -> Child:
            child = Child(list(arguments), environment | {"TMPDIR": folder}, list_workers)
            stack.callback(child.stop)
            return child

        def list_workers() -> None:
            with listing:
                for role, children in workers.items():
                    Path(folder, "list").write_text(" ".join(f"127.0.0.1:{c.port}" for c in children if c.port))
                    Path(folder, "list").replace(Path(folder, role))

        list_workers()
        each = f"--threads={threads or max(1, available_cores() // mappers)}"
        workers["mapper"] += [start("mapper", "--no-warm-up", each) for _ in range(mappers)]
        workers["reducer"].append(start("reducer", "--no-warm-up"))
        buckets = {"/".join(url.split("/")[:3]) for url in inputs if is_url(url)}
        roots = [
            f"--state={folder}/state",
            f"--models={absolute(out)}",
            *(f"--inputs={root}" for root in ["/", *buckets]),
        ]
        master = start("master", *roots, f"--mappers=@{folder}/mapper", f"--reducers=@{folder}/reducer")
        for child in (*workers["mapper"], *workers["reducer"]):
            _ = child.address
        list_workers()
        yield stack.enter_context(LocalJobs(master, token))
