"""`datot.fit`: from a corpus to a published model."""

import hashlib
import sys
from dataclasses import fields, replace
from importlib.metadata import version
from typing import Any

from datot.corpus.corpus import Corpus
from datot.errors import InputError
from datot.model.model import Model
from datot.model.versions import claim
from datot.options import HoldoutOptions, Options
from datot.store import Location, Store
from datot.training.checkpoints import Checkpoints
from datot.training.defaults import pose, resolve
from datot.training.engines import ENGINES
from datot.training.loop import Watcher, train
from datot.training.plan import Plan
from datot.training.progress import progress_bar
from datot.training.selection import Selection
from datot.training.start import Start
from datot.training.threads import ThreadWorkers


def fit(corpus: Corpus, *, out: Location | None = None, progress: bool | None = None, **options: Any) -> Model:
    """Train a model on a corpus from `datot.read`. The options are those of `datot train`, with _ for -.

    With `out`, the model is published there, and an interrupted call resumes when it is repeated. A progress bar is
    shown in terminals and notebooks unless `progress` says otherwise. With `holdout`, or a list of `topics` to
    compare, the figures are in the model's `held_out`.
    """
    if not isinstance(corpus, Corpus):
        raise InputError(f"fit takes the result of datot.read(...), not {type(corpus).__name__}")
    known = [option.name for option in (*fields(Options), *fields(HoldoutOptions))]
    if unknown := sorted(options.keys() - known):
        raise InputError(f"fit has no option {unknown[0]}; it has {', '.join(known)}")

    def trained(store: Store | None, part: Corpus, chosen: Options) -> Model:
        with progress_bar(progress) as watch:
            return fit_into(store, part, chosen, watch)

    def notify(line: str) -> None:
        if progress is not False:
            print(line, file=sys.stderr)

    return Selection.of(options).run(None if out is None else Store(out), corpus, trained, notify)


def fit_into(out: Store | None, corpus: Corpus, options: Options, watch: Watcher, start: Start | None = None) -> Model:
    options = resolve(options, corpus)
    plan, store = plan_fit(corpus, options, start), out or Store.temporary()
    claim(store)
    checkpoints = Checkpoints(store, plan.name, resumable=out is not None, private=Store.temporary())
    with ThreadWorkers(plan, corpus, options.threads or 1) as workers:
        return Model(store, train(plan, workers, checkpoints, store, watch))


def plan_fit(corpus: Corpus, resolved: Options, start: Start | None = None) -> Plan:
    options, problem = replace(resolved, threads=None), pose(resolved, corpus, carried=bool(start))
    run = (version("datot"), corpus.digest, options.engine, problem, options.sweeps, start and start.digest)
    name = hashlib.sha256(repr(run).encode()).hexdigest()[:16]
    if start is None:
        return Plan(name, options, problem, ENGINES[options.engine].pace)
    location = str(start.store.folder or start.store)
    return Plan(name, options, problem, start.pace, location, start.names, start.hidden, start.replaces)
