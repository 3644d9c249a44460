"""Kernels in a copy of the package, whose files change between runs as they do in an upgrade."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

from datot import kernel_cache

CONSTANTS = "from typing import NamedTuple\nSTEP = {step}\nclass {name}(NamedTuple): x: int\nGIVEN = {name}(0)"
SOURCES = {
    "__init__": "",
    "constants": CONSTANTS.format(step=1, name="Old"),
    "callee": "from numba import njit\nfrom datot.constants import STEP\nstep = njit(lambda: STEP)",
    "unrelated": "",
    "caller": (
        "from datot.callee import step\nfrom datot.kernel_cache import cached_njit\n"
        "@cached_njit()\ndef kernel(given): return given.x + step()"
    ),
}


def test_a_kernel_is_compiled_again_only_when_something_that_it_imports_changes(tmp_path):
    package = tmp_path / "datot"
    package.mkdir()
    shutil.copy(kernel_cache.__file__, package)
    for name, source in SOURCES.items():
        Path(package, f"{name}.py").write_text(source)

    def result_and_hits():
        code = "from datot.caller import kernel; from datot.constants import GIVEN\n"
        code += "print(kernel(GIVEN), len(kernel.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment).split()

    assert result_and_hits() == [b"1", b"0"]
    Path(package, "unrelated.py").write_text("changed = True")
    assert result_and_hits() == [b"1", b"1"]
    Path(package, "constants.py").write_text(CONSTANTS.format(step=2, name="Old"))
    assert result_and_hits() == [b"2", b"0"]
    Path(package, "constants.py").write_text(CONSTANTS.format(step=3, name="Renamed"))
    assert result_and_hits() == [b"3", b"0"]


def test_signatures_that_are_saved_at_once_are_not_mixed_up(tmp_path):
    together = Barrier(2, timeout=30)

    class InStep(kernel_cache._Files):
        def _save_index(self, overloads):
            together.wait()
            super()._save_index(overloads)

    keys, files = ["int8", "int64"], kernel_cache._Files(str(tmp_path), "kernel", b"")
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda key: InStep(str(tmp_path), "kernel", b"").save(key, f"code for {key}"), keys))
    assert any(map(files.load, keys))  # The other's entry is lost, which costs a compilation.
    assert all(files.load(key) in (None, f"code for {key}") for key in keys)
    assert len(list(tmp_path.glob("*.nbc"))) == 2
