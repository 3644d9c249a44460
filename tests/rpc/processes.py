"""Services as real processes, for the tests of any of them."""

import json
import os
import subprocess
import sys
import threading
import time
import urllib.request

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

PATIENCE = 180  # Seconds. A first start compiles kernels, perhaps on a busy machine.


def eventually(condition):
    """The first true value of a function."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE, "it never happened"
        time.sleep(min(0.01 + waited / 10, 0.25))
    return value


def raw_channel(address):
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])


def health(port, name=""):
    with raw_channel(f"127.0.0.1:{port}") as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name), timeout=20)
    return health_pb2.HealthCheckResponse.ServingStatus.Name(reply.status)


class Service:
    """Python with these arguments, on free ports of loopback. It is killed at the end of a `with`."""

    def __init__(self, *arguments, env=None, within=()):
        command = [*within, sys.executable, *map(str, arguments)]
        for flag in ("--port", "--metrics-port"):
            command += [] if flag in command else [flag, "0"]
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DATOT_")}
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=inherited | (env or {}))
        self.lines = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stderr:
            for line in self.process.stderr:
                self.lines.append(line)

    def events(self, name):
        return [entry for line in self.lines if line.startswith("{") and (entry := json.loads(line))["event"] == name]

    def event(self, name, count=1):
        """Wait until the log has this many of an event, and return the last of them."""
        eventually(lambda: len(self.events(name)) >= count or not self._reader.is_alive())
        assert len(self.events(name)) >= count, "".join(self.lines)
        return self.events(name)[count - 1]

    @property
    def port(self):
        return self.event("ready")["port"]

    @property
    def address(self):
        return self.event("ready")["address"]

    def metrics(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(
            f"http://{self.address.rpartition(':')[0]}:{self.event('ready')['metrics_port']}/metrics"
        ) as page:
            return page.read().decode()

    def metric(self, name, **labels):
        samples = (sample for family in text_string_to_metric_families(self.metrics()) for sample in family.samples)
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    def exit_status(self):
        status = self.process.wait(PATIENCE)
        self._reader.join()
        return status

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.exit_status()
