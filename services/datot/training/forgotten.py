"""A location remembers whom it has forgotten, and keeps them out of whatever is trained or updated into it."""

from collections.abc import Callable

from datot.corpus.corpus import Corpus
from datot.corpus.revise import Changes, Revision
from datot.machine import available_cores
from datot.model.forgotten import forgotten_at
from datot.options import ReadOptions
from datot.store import Store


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
