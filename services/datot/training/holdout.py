"""A corpus split into one to train on and documents to evaluate on."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from datot.arrays import Array, Strings
from datot.corpus.corpus import Corpus
from datot.corpus.encoding import EncodedEvents
from datot.corpus.revise import Changes, Revision
from datot.corpus.vocabulary import PRUNED
from datot.errors import InputError
from datot.model.evaluation.coherence import Texts as Batches
from datot.model.evaluation.documents import Documents, rows_of
from datot.model.evaluation.measures import measure
from datot.model.evaluation.results import Evaluation
from datot.model.model import Model
from datot.options import ReadOptions
from datot.store import Store
from datot.text.columns import Texts


class Holdout:
    """`training` lacks the held-out documents, and the words and users that only they have."""

    def __init__(self, corpus: Corpus, share: float, by: str, seed: int, threads: int) -> None:
        self._corpus = corpus
        times = [corpus.labels(index, spelt_out=False).times for index in range(len(corpus.shard_tokens))]
        joined, wanted = np.concatenate(times), max(round(share * corpus.documents), 1)
        chosen = (
            _latest(joined, wanted) if by == "time" else np.random.default_rng(seed).permutation(len(joined)) < wanted
        )
        if chosen.all():
            raise InputError(f"holding out {wanted:,} of {corpus.documents:,} documents would leave none to train on")
        self._chosen = np.split(chosen, np.cumsum(list(map(len, times)))[:-1])
        changes = Changes(ReadOptions(**corpus.ledger.reading), held_out=self._chosen)
        revision = Revision(corpus, changes, Store.temporary(), threads)
        revised = revision.run()
        assert revised
        self.training = revised.corpus
        self._numbers = np.full(len(corpus.vocabulary), PRUNED, np.uint32)
        self._numbers[revised.earlier_words] = np.arange(len(revised.earlier_words))

    @property
    def can_compare(self) -> bool:
        """Whether some held-out document has the two known words that completing it takes."""
        return any((np.diff(events.token_starts) > 1).any() for events in self._events)

    def evaluate(self, model: Model) -> Evaluation:
        """Coherence is counted in the whole corpus, since a tenth of it has too few pairs of words."""
        return measure(model.stored, Documents.of(model.stored, self._events), [], self._texts())

    def _texts(self) -> Batches:
        for shard in map(self._corpus.shard, range(len(self._chosen))):
            yield shard.token_starts, self._numbers[shard.words]

    @cached_property
    def _events(self) -> list[EncodedEvents]:
        return list(self._held_out())

    def _held_out(self) -> Iterator[EncodedEvents]:
        corpus, shared = self._corpus, len(self._corpus.shared_users)
        for index, chosen in enumerate(self._chosen):
            shard, labels, rows = corpus.shard(index), corpus.labels(index, spelt_out=False), np.flatnonzero(chosen)
            tokens = Texts(*rows_of(shard.token_starts, shard.words, rows))
            words = tokens.renumbered(self._numbers).without(PRUNED)
            byline_starts, authors = rows_of(shard.byline_starts, shard.authors, rows)
            names = (corpus.shared_users[a] if a < shared else labels.own_users[a - shared] for a in authors.tolist())
            yield EncodedEvents(
                ids=Strings.of(labels.ids[row] for row in rows.tolist()),
                token_starts=words.starts,
                words=words.numbers,
                byline_starts=byline_starts,
                users=Strings.of(names),
                times=labels.times[rows],
                unknown_tokens=len(tokens.numbers) - len(words.numbers),
            )


def _latest(times: Array, wanted: int) -> Array:
    """About so many of the latest documents. Those of one time stay together, and undated ones are trained on."""
    moments, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(moments) < 2:
        raise InputError("holding out by time needs documents of two or more times: name their column with --time")
    from_there_on = np.cumsum(counts[::-1])[::-1][1:]
    return np.asarray(times >= moments[1 + np.argmin(np.abs(from_there_on - wanted))])
