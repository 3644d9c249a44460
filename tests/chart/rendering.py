"""The chart as `helm template` gives it, which needs no cluster."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "charts/datot"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"`{program}` is not on the PATH")


class Refused(Exception):
    pass


def render(*flags, release="one", namespace="space", **values):
    """Each object, by its kind and its name less the release's."""
    command = ["helm", "template", release, CHART, "--namespace", namespace, *flags, "--values", "-"]
    done = subprocess.run(command, input=json.dumps({"image": "datot:1"} | values), capture_output=True, text=True)
    if done.returncode:
        raise Refused(done.stderr)
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {(each["kind"], each["metadata"]["name"].removeprefix(f"{release}-")): each for each in objects}


def alert_rules(**where):
    return render(**where)["ConfigMap", "alerts"]["data"]["alerts.yaml"]


def rules_in(text):
    return {rule["alert"]: rule for group in yaml.safe_load(text)["groups"] for rule in group["rules"]}
