"""Every command, Python call and RPC, on tiny, usual and tenfold inputs of shapes that nothing was tuned to.

Training runs 20 sweeps, so that all sizes do the same work for a token. Every timing goes to standard error.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pyarrow import csv

import datot
from datot.model.questions import Questions
from tools.bench.harness import Case, Figure, main, timed
from tools.bench.odd_inputs import SHAPES, Shape, rows, usual
from tools.bench.serving import TOKEN, running

SHARES = {"tiny": 0.002, "usual": 0.1, "tenfold": 1}
SWEEPS = 20
NOTICEABLE_SECONDS = 0.05  # Growth below this is noise.
NEW_ROWS = rows(usual(100), 50)
TEXT = NEW_ROWS["text"][0].as_py()
QUESTIONS: dict[str, tuple[Any, ...]] = {
    "info": (),
    "topics": (),
    "document": ("d0",),
    "typical": (1,),
    "interests": ("u0",),
    "timeline": ("u0",),
    "similar": ("u0",),
    "attribute": (TEXT,),
    "influencers": (1,),
    "adopters": (1,),
    "infer": (TEXT,),
    "audience": (1,),
}
Steps = Iterator[tuple[str, Callable[[], object]]]
Timings = dict[tuple[str, str], float]  # by interface and step


def commands(shape: Shape, inputs: Path, new: Path, folder: Path, **environment: str) -> Steps:
    def step(name: str, *arguments: object) -> tuple[str, Callable[[], object]]:
        command = [sys.executable, "-m", "datot", name, *map(str, arguments)]

        def run() -> None:
            done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"datot {name}: {done.stderr}")

        return name, run

    model = folder / "model"
    yield step("train", inputs, "--out", model, "--topics", shape.topics, "--sweeps", SWEEPS)
    for name, arguments in QUESTIONS.items():
        yield step(name, model, *["--text"] * (TEXT in arguments), *arguments)
    yield step("evaluate", model, new)
    yield step("export", model, "--out", folder / "tables")
    yield step("report", model, "--out", folder / "report.html")
    yield step("name", model, 1, "Named")
    yield step("hide", model, 0)
    yield step("rollback", model)
    yield step("update", model, new)
    yield step("forget", model, "u1")


def questions(asked: Questions) -> Steps:
    for name, arguments in QUESTIONS.items():
        yield name, partial(getattr(asked, name), *arguments)
    yield "batch_interests", partial(asked.batch_interests, [f"u{number}" for number in range(1000)])
    yield "batch_infer", partial(asked.batch_infer, NEW_ROWS["text"].to_pylist())


def python_calls(shape: Shape, inputs: Path, new: Path, folder: Path) -> Steps:
    out, read = folder / "fitted", []
    yield "read", lambda: read.append(datot.read(inputs))
    yield "fit", lambda: datot.fit(read.pop(), out=out, topics=shape.topics, sweeps=SWEEPS, progress=False)
    yield "load", partial(datot.load, out)
    model = datot.load(out)
    yield from questions(model)
    yield "evaluate", partial(model.evaluate, new)
    yield "export", partial(model.export, folder / "exported")
    yield "report", model.report
    yield "save", partial(model.save, folder / "saved")
    yield "name_topics", partial(model.name_topics, {1: "Named"})
    yield "hide_topics", partial(datot.load(out).hide_topics, [0])
    yield "rollback", partial(datot.rollback, out)
    yield "update", partial(datot.update, out, new, progress=False)
    yield "forget", partial(datot.forget, out, ["u1"], progress=False)


def calls_over_grpc(model: Path) -> Steps:
    serving = running("-m", "datot", "serve", str(model), "--port", "0")
    with serving as address, datot.connect(address, token=TOKEN, timeout=600) as client:
        client.info()
        yield from questions(client)


def prepared(shape: Shape, share: float, folder: Path) -> tuple[Shape, Path, Path, Path]:
    shutil.rmtree(folder)
    folder.mkdir()
    csv.write_csv(NEW_ROWS.drop_columns("id"), folder / "new.csv")
    return shape, shape.write(folder / "inputs", share), folder / "new.csv", folder


def time_all(shape: Shape, share: float, folder: Path) -> Timings:
    job = prepared(shape, share, folder)
    interfaces = {"command": commands(*job), "Python": python_calls(*job), "gRPC": calls_over_grpc(folder / "saved")}
    return {(interface, name): timed(work)[0] for interface, steps in interfaces.items() for name, work in steps}


def case_of(shape: Shape) -> Case:
    def case() -> Iterator[Figure]:
        with tempfile.TemporaryDirectory() as scratch:
            tiny, middle, large = (time_all(shape, share, Path(scratch)) for share in SHARES.values())
        for step in large:
            print(
                shape.name, *step, *(f"{each[step]:.3f}" for each in (tiny, middle, large)), sep="\t", file=sys.stderr
            )
        growth = {step: large[step] / max(middle[step], NOTICEABLE_SECONDS) for step in large}
        steepest = max(growth, key=growth.__getitem__)
        question = max((step for step in large if step[0] == "gRPC"), key=large.__getitem__)
        training = ", ".join(f"{each['command', 'train']:.1f}" for each in (tiny, middle, large))
        detail = f"{' '.join(steepest)}; `train` {training} s; slowest RPC {question[1]}, {large[question]:.2f} s"
        yield Figure(f"{shape.name}: steepest growth", growth[steepest], "× the time", detail, at_most=11)

    case.__name__ = shape.name
    return case


def nothing_compiled() -> Iterator[Figure]:
    """Each command on a tiny input, with an empty cache of kernels and then again with what that left."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as kernels:
        cold, warm = (
            {name: timed(run)[0] for name, run in commands(*job, NUMBA_CACHE_DIR=kernels)}
            for job in (prepared(SHAPES[0], SHARES["tiny"], Path(scratch)) for _ in range(2))
        )
    for name in cold:
        if cold[name] > warm[name] + 1:
            yield Figure(f"The first `datot {name}`", cold[name], " s", f"{warm[name]:.1f} s afterwards")


if __name__ == "__main__":
    main(nothing_compiled, *map(case_of, SHAPES))
