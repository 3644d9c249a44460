"""kubectl and helm, held to one namespace."""

import json
import os
import re
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager

from datot.client.jobs import Jobs
from tests.chart.rendering import CHART

PATIENCE = 600  # Seconds. Pods start slowly on a busy node.
ROLES = "app.kubernetes.io/component in (master, mapper, reducer, query)"


def until(condition):
    """The first true value of a function that is too dear to call often."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return value


class Namespace:
    def __init__(self, name, folder):
        self.name, self.folder, self.image = name, folder, os.environ["DATOT_IMAGE"]
        self.environment = {key: value for key, value in os.environ.items() if not key.startswith(("DATOT_", "HELM_"))}
        # The first file of a list wins, so this changes the namespace without touching the user's own.
        [current] = json.loads(self.run("kubectl", "config", "view", "--minify", "--output=json"))["contexts"]
        context = {"name": name, "context": current["context"] | {"namespace": name}}
        (folder / "kubeconfig").write_text(json.dumps({"contexts": [context], "current-context": name}))
        self.environment["KUBECONFIG"] = f"{folder / 'kubeconfig'}{os.pathsep}{os.environ['KUBECONFIG']}"

    def attempt(self, *command, input=""):
        return subprocess.run(
            command, env=self.environment, input=input, capture_output=True, text=True, timeout=PATIENCE + 30
        )

    def run(self, *command, input=""):
        done = self.attempt(*command, input=input)
        assert done.returncode == 0, f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}"
        return done.stdout

    @contextmanager
    def background(self, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=self.environment, text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def get(self, *what):
        return json.loads(self.run("kubectl", "get", *what, "--output=json"))

    def start(self, manifest, pod):
        self.run("kubectl", "apply", "--filename=-", input=manifest)
        self.run("kubectl", "wait", f"pod/{pod}", "--for=condition=Ready", f"--timeout={PATIENCE}s")

    @contextmanager
    def forward(self, target, port):
        with self.background("kubectl", "port-forward", "--address=127.0.0.1", target, f":{port}") as process:
            yield re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())[0]

    def describe(self):
        """For the report of a failed test."""
        commands = [
            ["get", "pods", "--output=wide"],
            ["get", "events", "--field-selector=type=Warning,reason!=Unhealthy"],
            ["logs", "--selector=app.kubernetes.io/name=datot", "--prefix", "--tail=25", "--ignore-errors"],
        ]
        return "\n".join(self.attempt("kubectl", *command).stdout for command in commands)


class Release:
    def __init__(self, namespace, name):
        self.namespace, self.name = namespace, name

    def deploy(self, **values):
        """Install or upgrade."""
        command = [
            "helm",
            "upgrade",
            self.name,
            CHART,
            "--install",
            "--reset-then-reuse-values",
            "--values=-",
            "--wait",
        ]
        values["image"] = self.namespace.image
        self.namespace.run(*command, f"--timeout={PATIENCE}s", input=json.dumps(values))

    def uninstall(self):
        self.namespace.run("helm", "uninstall", self.name, "--ignore-not-found", "--wait")

    def test(self):
        return self.namespace.run("helm", "test", self.name, "--logs")

    def pods(self, role=None):
        """Their names, even if they are starting or stopping."""
        roles = f"app.kubernetes.io/component={role}" if role else ROLES
        found = self.namespace.get("pods", f"--selector=app.kubernetes.io/instance={self.name}, {roles}")["items"]
        return [pod["metadata"]["name"] for pod in found]

    def await_version(self, version):
        """Wait until every query pod serves it."""

        def serves(pod):
            log = self.namespace.attempt("kubectl", "logs", pod).stdout
            return re.findall(r'"serving version", "version": (\d+)', log)[-1:] == [str(version)]

        until(lambda: (pods := self.pods("query")) and all(map(serves, pods)))

    def await_master(self):
        """Wait until there is only one, and it is ready."""
        self.namespace.run("kubectl", "rollout", "status", f"deployment/{self.name}-master", f"--timeout={PATIENCE}s")
        until(lambda: len(self.pods("master")) == 1)

    def secret(self, realm):
        data = self.namespace.get("secret", f"{self.name}-{realm}")["data"]
        return {key: b64decode(value).decode() for key, value in data.items()}

    def credentials(self, realm):
        secret, authority = self.secret(realm), self.namespace.folder / f"{self.name}-{realm}.crt"
        authority.write_text(secret["ca.crt"])
        return {"token": secret["token"], "tls_ca": authority}

    @contextmanager
    def jobs(self):
        """A client on this machine, of the master that there is now."""
        self.await_master()
        with (
            self.namespace.forward(f"service/{self.name}-master", 50052) as address,
            Jobs(address, timeout=120, **self.credentials("master")) as jobs,
        ):
            yield jobs
