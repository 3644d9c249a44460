"""A worker that is ready has nothing left to compile."""

import subprocess
import sys

import pytest

UNCOMPILED = """
import importlib, pkgutil
from numba.core.dispatcher import Dispatcher
import datot
from datot.cluster.warm_up import warm_up

warm_up()
used = ("datot.corpus.", "datot.text.", "datot.inference.", "datot.rpc.", "datot.cluster.", "datot.training.")
names = [found.name for found in pkgutil.walk_packages(datot.__path__, "datot.") if found.name.startswith(used)]
for name in [*names, "datot.model.kernels.records", "datot.model.kernels.documents"]:
    for key, value in vars(importlib.import_module(name)).items():
        if isinstance(value, Dispatcher) and value.stats.cache_path:
            print(f"{name}.{key}", len(value.signatures))
"""


@pytest.mark.slow
def test_the_warm_up_reaches_every_kernel_of_a_worker():
    signatures = dict(
        map(str.split, subprocess.check_output([sys.executable, "-c", UNCOMPILED], text=True).splitlines())
    )
    assert len(signatures) > 20
    assert [name for name, count in signatures.items() if count == "0"] == []
