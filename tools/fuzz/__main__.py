"""Run a target under atheris: python -m tools.fuzz TARGET [libFuzzer's flags, such as -max_total_time=600]."""

import argparse
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import datot
from tools.fuzz import TARGETS

GUIDING = (
    "datot.arrays",
    "datot.corpus.",
    "datot.text.",
    "datot.model.versions",
    "datot.model.stored",
    "datot.model.parts",
)
KERNELS = ["datot.corpus.reading.log_kernel", "datot.text.url_scanner"]  # numba cannot compile instrumented bytecode.


def fuzz(name: str, folder: Path, flags: list[str]) -> None:
    import atheris

    root = Path(datot.__file__).parent
    modules = (".".join(path.relative_to(root.parent).with_suffix("").parts) for path in root.rglob("*.py"))
    unwatched = [module for module in modules if not module.startswith(GUIDING)]
    with atheris.instrument_imports(include=["datot", "tools.fuzz"], exclude=[*unwatched, *KERNELS]):
        target = import_module(f"tools.fuzz.{name}")
        for number, seed in enumerate(target.SEEDS):
            target.check(seed)  # This also imports and compiles what is loaded lazily.
            (folder / str(number)).write_bytes(seed)
    atheris.Setup([name, str(folder), "-max_total_time=30", "-timeout=20", *flags], target.check)
    atheris.Fuzz()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--corpus", type=Path, metavar="FOLDER", help="keep the inputs found, and go on from them")
    parser.add_argument("--inputs", type=Path, help=argparse.SUPPRESS)
    given, flags = parser.parse_known_args()
    if given.inputs:
        fuzz(given.target, given.inputs, flags)
    # libFuzzer ends its process without tidying up, so it gets one of its own.
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as unkept:
        inputs = (given.corpus or Path(unkept)) / given.target
        inputs.mkdir(parents=True, exist_ok=True)
        settings = os.environ | {"TMPDIR": scratch}
        if given.target in ("logs", "urls"):  # Their kernels are compiled anew, to check every index.
            settings |= {"NUMBA_CACHE_DIR": scratch, "NUMBA_BOUNDSCHECK": "1"}
        command = [sys.executable, "-m", "tools.fuzz", given.target, "--inputs", str(inputs), *flags]
        sys.exit(subprocess.run(command, env=settings).returncode)
