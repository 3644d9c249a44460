"""Tests that need a network and disks of their own."""

import os
import subprocess
import sys
from functools import wraps

import pytest

_INSIDE = "DATOT_TEST_ISOLATED"
_UNSHARE = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--mount-proc", "--kill-child"]


def run(command):
    subprocess.run(command.split(), check=True)


def in_namespaces(*command):
    """A command in new Linux namespaces, where no address leads out and nothing outlives it."""
    if subprocess.run(["env", *_UNSHARE, "ip", "link"], capture_output=True).returncode:
        pytest.skip("this needs `unshare`, `ip`, and the right to make namespaces")
    return [*_UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *command]


def isolated(test):
    """Run a test again in such namespaces."""

    @wraps(test)
    def outside(**fixtures):
        if _INSIDE in os.environ:
            run("mount -t tmpfs tmpfs /run")  # for `ip netns`
            return test(**fixtures)
        name = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        command = in_namespaces(sys.executable, "-m", "pytest", name, f"--basetemp={fixtures['tmp_path']}/inside")
        inside = subprocess.run(command, env=os.environ | {_INSIDE: "1"}, capture_output=True, text=True)
        assert inside.returncode == 0, inside.stdout + inside.stderr

    return outside
