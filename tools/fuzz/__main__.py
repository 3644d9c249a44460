"""Run a target under atheris: python -m tools.fuzz TARGET [libFuzzer's flags, such as -max_total_time=600]."""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tools.fuzz import TARGETS

# numba cannot compile instrumented bytecode.
KERNELS = ["datot.inference", "datot.rpc.arrays", "datot.corpus.reading.log_kernel", "datot.text.url_scanner"]


def fuzz(name: str, folder: Path, flags: list[str]) -> None:
    import atheris

    with atheris.instrument_imports(include=["datot", "tools.fuzz"], exclude=KERNELS):
        target = import_module(f"tools.fuzz.{name}")
        for number, seed in enumerate(target.SEEDS):
            target.check(seed)  # This also imports and compiles what is loaded lazily.
            (folder / str(number)).write_bytes(seed)
    atheris.Setup([name, str(folder), "-max_total_time=30", "-timeout=20", *flags], target.check)
    atheris.Fuzz()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--inputs", type=Path, help=argparse.SUPPRESS)
    given, flags = parser.parse_known_args()
    if given.inputs:
        fuzz(given.target, given.inputs, flags)
    # libFuzzer ends its process without tidying up, so it gets one of its own. There, kernels check their indices.
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as inputs:
        settings = os.environ | {"TMPDIR": scratch, "NUMBA_CACHE_DIR": scratch, "NUMBA_BOUNDSCHECK": "1"}
        command = [sys.executable, "-m", "tools.fuzz", given.target, "--inputs", inputs, *flags]
        sys.exit(subprocess.run(command, env=settings).returncode)
