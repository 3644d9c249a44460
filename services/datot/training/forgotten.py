"""A location remembers whom it has forgotten, and keeps them out of whatever is trained or updated into it."""

from collections.abc import Callable
from contextlib import suppress

from datot.corpus.corpus import Corpus
from datot.corpus.revise import Changes, Revision
from datot.errors import InputError, StoreError
from datot.machine import available_cores
from datot.model.versions import STATE, kept_versions, version_store
from datot.options import ReadOptions
from datot.store import AccessError, Store


def forgotten_by(location: Store, version: int) -> frozenset[str]:
    """A version's seals. One that was saved without its state has none."""
    state = version_store(location, version).child(STATE)
    return frozenset(Corpus.open(state.child("corpus")).ledger.forgotten if state.names() else ())


def forgotten_at(location: Store) -> frozenset[str]:
    """The seals of all kept versions, if there is a model. A damaged version must not stop its own replacement."""
    seals = frozenset[str]()
    with suppress(InputError):
        for version in kept_versions(location):
            try:
                seals |= forgotten_by(location, version)
            except AccessError:
                raise
            except StoreError:
                continue
    return seals


def without_forgotten(
    out: Store, corpus: Corpus, work: Store, threads: int | None, notify: Callable[[str], None]
) -> Corpus:
    """The corpus less the users whom `out` has forgotten. It is written to `work` if there are any."""
    if not (seals := forgotten_at(out)):
        return corpus
    changes = Changes(ReadOptions(**corpus.ledger.reading), forgotten=seals)
    revision = Revision(corpus, changes, work, threads or available_cores())
    revised = revision.run()
    for notice in revision.notices:
        notify(notice)
    return revised.corpus if revised else corpus
