"""Compiling or loading every kernel, so that a worker is ready only when it can work at full speed."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from datot.corpus.prepare import read
from datot.model.kernels.records import are_records
from datot.options import Options
from datot.rpc import arrays
from datot.training.defaults import LEAST_FOR_SPARES, resolve
from datot.training.engines import ENGINES
from datot.training.fit import fit, plan_fit
from datot.training.share import Share
from datot.training.update import update

_REQUEST = '10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] "GET /red/cars HTTP/1.1" 200 1\n'


def warm_up() -> None:
    arrays.warm_up()
    are_records(np.zeros(1, np.int64), np.zeros(0, np.uint8), 0)
    with TemporaryDirectory(prefix="datot-") as folder:
        Path(folder, "access.log").write_text(_REQUEST * 2)
        read(folder, min_count=1)
    rows = [{"authors": ["a", "b"][: 1 + day % 2], "time": day, "text": "x y z " * 20} for day in range(1, 9)]
    corpus = read(rows, tokenizer="whitespace")
    for name, kind in ENGINES.items():
        model = fit(corpus, engine=name, topics=2, sweeps=LEAST_FOR_SPARES, threads=2, progress=False)
        update(model, rows[::-1], sweeps=1, progress=False)
        engine = plan_fit(corpus, resolve(Options(engine=name), corpus)).engine()
        share = Share(engine, corpus, [0], threads=1)
        share.load(None)
        globals = engine.start(engine.tally(share.local), None)
        kind.replica_of(engine).gather(engine.map(share.local, globals, 1, 0, 0), 0)
