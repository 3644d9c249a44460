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
from datot.inference.carrying import Carrier, Earlier
from datot.machine import available_cores
from datot.model.model import Model
from datot.model.versions import require_current
from datot.options import Options
from datot.store import Store
from datot.training.defaults import pose, resolve
from datot.training.engines import ENGINES
from datot.training.start import Start
from datot.training.workers import PARAMETERS, assignments_key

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
        return carrier_type.tags(shard, earlier_problem, lambda: state.get_arrays(assignments_key(index)))

    revision = Revision(earlier, changes(earlier), work.child("corpus"), threads)
    revised = revision.run(tags)
    for notice in revision.notices:
        notify(notice)
    if revised is None:
        return None

    corpus, (least, more) = revised.corpus, kind.revision_sweeps
    sweeps = given.sweeps or least + more * revised.new_tokens // corpus.tokens
    options = resolve(replace(options, sweeps=sweeps, threads=given.threads), corpus)
    carrier, start = carrier_type(pose(options, corpus), _learned(model, revised)), work.child("start")

    def carry(index: int) -> None:
        start.put_arrays(assignments_key(index), carrier.assignments(index, corpus.shard(index), revised.tags(index)))

    list(mapped(carry, range(len(corpus.shard_tokens)), threads))
    start.put_arrays(PARAMETERS, carrier.parameters())
    corpus.store.clear("tags")
    pace = replace(kind.pace, averaged_share=2 * kind.pace.averaged_share)  # There is little to burn in.
    names = {int(topic): name for topic, name in manifest["names"].items()}
    return Prepared(corpus, options, Start(start, pace, model.fingerprint, names, manifest["hidden"], replaces))


def same_location(one: Store, other: Store) -> bool:
    return (one.folder or one.location.rstrip("/")) == (other.folder or other.location.rstrip("/"))


def _learned(model: Model, revised: Revised) -> Earlier:
    stored, corpus = model.stored, revised.corpus
    known = np.flatnonzero(revised.earlier_words < len(stored.vocabulary))
    word_counts = np.zeros((len(corpus.vocabulary), stored.topics), np.float32)
    word_counts[known] = stored.tables["word_counts"][:][revised.earlier_words[known]]

    def shared_user_counts() -> Array:
        counts = np.zeros((len(corpus.shared_users), stored.topics))
        for row, user in enumerate(map(stored.users.find, corpus.shared_users)):
            if user is not None:
                counts[row] = stored.users.counts(np.array([user]))[0]
        return counts

    return Earlier(word_counts, shared_user_counts, np.array(stored.alpha), stored.manifest["beta"])
