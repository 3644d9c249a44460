"""A real S3 server for tests: seaweedfs on loopback. Import the `s3` fixture, and the `s3_server` that it needs."""

import json
import secrets
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import pytest

from datot.errors import StoreError
from datot.store import Store
from tests.rpc.processes import eventually

PARTS = ("master", "volume", "filer", "s3")


@dataclass(frozen=True)
class S3:
    port: int
    secret: str

    def environment(self, port=None):
        """For a client, which may come through a relay on another port."""
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port or self.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def new_location(self):
        return f"s3://tests/{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("seaweedfs is not installed: `weed` is not on the PATH")
    folder = tmp_path_factory.mktemp("s3")
    flags = [f"-{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in flags]
        ports = {flag: listener.getsockname()[1] for flag, listener in zip(flags, listeners, strict=True)}
    server = S3(ports["-s3.port"], secrets.token_hex(16))
    keys = [{"accessKey": "tests", "secretKey": server.secret}]
    identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", f"-logdir={folder}", "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-master.electionTimeout=1s"]
    command += ["-volume.max=32", "-s3", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0"]
    command += [f"-filer.localSocket={folder}/f", f"-s3.localSocket={folder}/s"]
    command += [f"{flag}={port}" for flag, port in ports.items()]

    def accepts_writes():
        assert process.poll() is None, (folder / "log").read_text()[-2000:]
        with suppress(StoreError):
            return Store(server.new_location()).create("probe", b"x" * 2000)

    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
        try:
            with pytest.MonkeyPatch.context() as patch:
                _point_at(server, patch)
                eventually(accepts_writes)  # An administrator's first write makes the bucket.
            yield server
        finally:
            process.kill()


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The server, with this process's variables pointing at it."""
    _point_at(s3_server, monkeypatch)
    return s3_server


def _point_at(server, patch):
    for name, value in server.environment().items():
        patch.setenv(name, value)
