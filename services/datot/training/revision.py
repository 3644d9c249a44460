"""What `update` and `forget` share: revising a model's corpus, and carrying its fit over to the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name

import numpy as np

from datot.arrays import Array
from datot.corpus.corpus import Corpus
from datot.corpus.revise import Changes, Revised, Revision
from datot.corpus.shard import Shard
from datot.corpus.threads import mapped
from datot.inference.carrying import Carrier
from datot.machine import available_cores
from datot.model.model import Model
from datot.model.versions import require_current
from datot.options import Options
from datot.store import Store
from datot.training.defaults import pose, resolve
from datot.training.engines import ENGINES
from datot.training.fit import fit_into
from datot.training.progress import progress_bar
from datot.training.start import Start
from datot.training.workers import PARAMETERS, assignments_key

AVERAGED_SHARE = 0.8  # of the sweeps, if the engine averages: a carried fit has little to burn in
LEADING_WORDS = 10
SPARE_SHARE = 0.1  # of the mean topic's tokens

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Prepared:
    """The arguments of `fit_into` that finish a revision."""

    corpus: Corpus
    options: Options
    start: Start


def prepare_revision(
    model: Model, changes: Callable[[Corpus], Changes], given: Options, work: Store, out: Store, notify: Notify
) -> Prepared | None:
    """Write the revised corpus and its start under `work`. None if there is nothing to change.

    Of the `given` options, the sweeps and threads count; the rest are the model's.
    """
    replaces = model.version if same_location(out, model.stored.location) else None
    require_current(out, replaces)
    state, manifest = model.state(), model.stored.manifest
    earlier, options = Corpus.open(state.child("corpus")), Options(**manifest["options"])
    kind, threads = ENGINES[options.engine], given.threads or available_cores()
    carrier_type: type[Carrier] = resolve_name(kind.carrier)
    earlier_problem = pose(options, earlier)

    def tags(index: int, shard: Shard) -> Array:
        return carrier_type.tags(shard, earlier_problem, state.get_arrays(assignments_key(index)))

    revision = Revision(earlier, changes(earlier), work.child("corpus"), threads)
    revised = revision.run(tags)
    for notice in revision.notices:
        notify(notice)
    if revised is None:
        return None

    corpus, (least, most) = revised.corpus, kind.revision_sweeps
    sweeps = given.sweeps or max(least, int(most * revised.new_share))
    options = resolve(replace(options, sweeps=sweeps, threads=given.threads), corpus)
    totals = model.stored.tables["topic_totals"][:]
    learned = _earlier_word_counts(model, revised), totals, np.array(model.stored.alpha), manifest["beta"]
    carrier, start = carrier_type(pose(options, corpus, carried=True), *learned), work.child("start")

    def carry(index: int) -> None:
        start.put_arrays(assignments_key(index), carrier.assignments(index, corpus.shard(index), revised.tags(index)))

    list(mapped(carry, range(len(corpus.shard_tokens)), threads))
    start.put_arrays(PARAMETERS, carrier.parameters())
    corpus.store.clear("tags")
    pace = replace(kind.pace, averaged_share=AVERAGED_SHARE if kind.pace.averaged_share else 0)
    names = {int(topic): name for topic, name in manifest["names"].items()}
    return Prepared(corpus, options, Start(start, pace, model.fingerprint, names, manifest["hidden"], replaces))


def finish_revision(model: Model, prepared: Prepared, out: Store, progress: bool | None, notify: Notify) -> Model:
    """Fit and publish. Others store topics by number, so the user hears of any that has not kept its meaning."""
    earlier, was_used = _leading_words(model, LEADING_WORDS), _in_use(model)
    with progress_bar(progress) as watch:
        revised = fit_into(out, prepared.corpus, prepared.options, watch, prepared.start)
    later, in_use = _leading_words(revised, 2 * LEADING_WORDS), np.flatnonzero(was_used | _in_use(revised))
    if changed := [str(topic) for topic in in_use if 2 * len(earlier[topic] & later[topic]) < len(earlier[topic])]:
        notify(f"Topics that have lost most of their leading words, and may need new names: {', '.join(changed)}")
    return revised


def same_location(one: Store, other: Store) -> bool:
    return (one.folder or one.location.rstrip("/")) == (other.folder or other.location.rstrip("/"))


def _leading_words(model: Model, count: int) -> list[set[str]]:
    rows = model.stored.tables["probable_words"][:][:, :count]
    return [{model.stored.vocabulary[word] for word in row if word >= 0} for row in rows.tolist()]


def _in_use(model: Model) -> Array:
    """A spare topic has a few stray tokens, which change with every sweep."""
    totals = model.stored.tables["topic_totals"][:]
    return np.asarray(totals >= SPARE_SHARE * totals.mean())


def _earlier_word_counts(model: Model, revised: Revised) -> Array:
    known = np.flatnonzero(revised.earlier_words < len(model.vocabulary))
    counts = np.zeros((len(revised.earlier_words), model.stored.topics), np.float32)
    counts[known] = model.stored.tables["word_counts"][:][revised.earlier_words[known]]
    return counts
