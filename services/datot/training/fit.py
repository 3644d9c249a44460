"""`datot.fit`: from a corpus to a published model."""

import hashlib
from dataclasses import fields, replace
from importlib.metadata import version
from typing import Any

from datot.corpus.corpus import Corpus
from datot.errors import InputError
from datot.model.model import Model
from datot.model.publish import claim, publish_segments
from datot.model.readout import TopicReadout
from datot.options import Options
from datot.store import Location, Store
from datot.training.checkpoints import Checkpoints
from datot.training.defaults import pose, resolve
from datot.training.engines import ENGINES
from datot.training.loop import Watcher, train
from datot.training.progress import progress_bar
from datot.training.schedule import Schedule
from datot.training.start import Start
from datot.training.workers import ThreadWorkers

CHECKPOINTS = "checkpoints"


def fit(corpus: Corpus, *, out: Location | None = None, progress: bool | None = None, **options: Any) -> Model:
    """Train a model on a corpus from `datot.read`. The options are those of `datot train`, with _ for -.

    With `out`, the model is published there, and an interrupted call resumes when it is repeated. A progress bar is
    shown in terminals and notebooks unless `progress` says otherwise.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(f"fit takes the result of datot.read(...), not {type(corpus).__name__}")
    known = [option.name for option in fields(Options)]
    if unknown := sorted(options.keys() - known):
        raise InputError(f"fit has no option {unknown[0]}; it has {', '.join(known)}")
    with progress_bar(progress) as watch:
        return fit_into(None if out is None else Store(out), corpus, Options(**options), watch)


def fit_into(out: Store | None, corpus: Corpus, options: Options, watch: Watcher, start: Start | None = None) -> Model:
    options = resolve(options, corpus)
    kind = ENGINES[options.engine]
    engine = kind(pose(options, corpus))
    store = out or Store.temporary()
    claim(store)
    run = hashlib.sha256(
        repr(
            (version("datot"), corpus.digest, options.engine, engine.problem, options.sweeps, start and start.digest)
        ).encode()
    )
    checkpoints = Checkpoints(store.child(f"{CHECKPOINTS}/{run.hexdigest()[:16]}"), resumable=out is not None)
    with ThreadWorkers(engine, corpus, options.threads or 1) as workers:
        fresh = Schedule(start.pace if start else kind.pace, options.sweeps)
        schedule = train(workers, checkpoints, fresh, watch, start.store if start else None)

        def write_state(state: Store) -> None:
            corpus.copy_to(state.child("corpus"))
            workers.save_assignments(state)
            if start:
                start.check()

        used = replace(options, sweeps=schedule.total, threads=None)
        topics = TopicReadout(options=used, history=schedule.history, **vars(workers.estimate()))
        segments = workers.read_out([checkpoints.sample(sweep) for sweep in schedule.sampled_sweeps])
        names, hidden = (start.names, start.hidden) if start else ({}, [])
        model = publish_segments(store, corpus, topics, segments, write_state, names=names, hidden=hidden)
    store.clear(CHECKPOINTS)
    return model
