"""Generate services/datot/v1 from protos/. With --check, change nothing and fail if the two have drifted apart."""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = Path("datot/v1")


def generated_in(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text(encoding="utf-8") for path in (folder / PACKAGE).glob("*_pb2*.py*")}


def generate() -> dict[str, str]:
    scripts = Path(sysconfig.get_path("scripts"))
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=protos"]
        command += [f"--plugin=protoc-gen-{name}={scripts}/protoc-gen-{name}" for name in ("mypy", "mypy_grpc")]
        command += [f"--{name}_out={scratch}" for name in ("python", "grpc_python")]
        command += [f"--{name}_out=quiet:{scratch}" for name in ("mypy", "mypy_grpc")]
        command += sorted(str(path.relative_to(ROOT)) for path in (ROOT / "protos" / PACKAGE).glob("*.proto"))
        subprocess.run(command, cwd=ROOT, check=True)
        return generated_in(Path(scratch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    wanted, present = generate(), generated_in(ROOT / "services")
    stale = sorted(name for name in wanted | present if wanted.get(name) != present.get(name))
    if check and stale:
        sys.exit(f"Out of date: {', '.join(stale)}. Run python -m tools.generate_protos")
    for name in stale:
        path = ROOT / "services" / PACKAGE / name
        if name in wanted:
            path.write_text(wanted[name], encoding="utf-8")
        else:
            path.unlink()


if __name__ == "__main__":
    main()
