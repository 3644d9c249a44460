"""Every measure of a model on some documents, each beside its trivial baseline."""

from collections.abc import Callable

import numpy as np

from datot.arrays import Array
from datot.errors import InputError
from datot.model.evaluation.coherence import COHERENT_WORDS, DIVERSE_WORDS, Texts, diversity, npmi, top_words
from datot.model.evaluation.documents import Documents
from datot.model.evaluation.guessing import author_ranks, dating_errors
from datot.model.evaluation.likelihood import author_perplexity
from datot.model.evaluation.results import Evaluation, Measure
from datot.model.scoring import joined_perplexity
from datot.model.stored import Stored

MOST_DATED, MOST_ATTRIBUTED = 5_000, 1_000  # documents


def measure(model: Stored, documents: Documents, notes: list[str], texts: Texts | None = None) -> Evaluation:
    """Coherence is counted in `texts`, and by default in the documents."""
    if not len(documents):
        raise InputError("no document has a word that the model knows, so there is nothing to evaluate")
    totals = model.tables["word_totals"][:]
    frequencies, notes = totals / totals.sum(), list(notes)
    if unknown := documents.unknown_tokens:
        share = unknown / (unknown + len(documents.words))
        notes.append(f"Tokens left out as unknown to the model: {unknown:,} ({share:.1%})")

    def on(chosen: Array, work: Callable[[Documents], Measure]) -> Measure | None:
        return work(documents.where(chosen)) if chosen.any() else None

    def completed(some: Documents) -> Measure:
        used = np.bincount(some.words) > 0  # The other words' rows are never read, and may be most of a large table.
        words, renumbered = np.flatnonzero(used), (np.cumsum(used, dtype=np.uint32) - 1)[some.words]
        tables = model.word_probabilities(words).T, frequencies[None, words]
        value, baseline = (joined_perplexity(table, some.token_starts, renumbered) for table in tables)
        return Measure(value, baseline, len(some))

    def predicted(some: Documents, with_times: bool = False) -> Measure:
        baseline = np.exp(-np.bincount(some.words, minlength=len(totals)) @ np.log(frequencies) / len(some.words))
        return Measure(author_perplexity(model, some, with_times=with_times), float(baseline), len(some))

    def dated(some: Documents) -> Measure:
        some = some.sample(MOST_DATED)
        value, baseline, unit = dating_errors(model, some, model.slice_counts[:-1])
        return Measure(value, baseline, len(some), unit)

    def attributed(some: Documents) -> Measure:
        some = some.sample(MOST_ATTRIBUTED)
        return Measure(*author_ranks(model, some), len(some))

    long, signed, timely = _scorable(model, documents, notes)
    tops = _top_words(model)
    return Evaluation(
        topics=model.topics,
        documents=len(documents),
        tokens=len(documents.words),
        unknown_tokens=unknown,
        perplexity=on(long, completed),
        author_perplexity=on(signed, predicted),
        equation_9=on(signed & timely, lambda some: predicted(some, with_times=True)),
        npmi=_coherence(tops[:, :COHERENT_WORDS], texts or [(documents.token_starts, documents.words)]),
        diversity=Measure(diversity(tops), 1 / model.topics, 0),
        dating_error=on(timely, dated),
        authorship_rank=on(signed, attributed),
        notes=notes,
    )


def _top_words(model: Stored) -> Array:
    """A topic with too few words of its own is filled up with the commonest, which come first in the vocabulary."""
    stored = model.tables["probable_words"][:][:, :DIVERSE_WORDS]
    words = np.union1d(stored[stored >= 0], np.arange(min(DIVERSE_WORDS, len(model.vocabulary))))
    return np.asarray(words[top_words(model.word_probabilities(words).T, DIVERSE_WORDS)])


def _scorable(model: Stored, documents: Documents, notes: list[str]) -> tuple[Array, Array, Array]:
    """Which documents have two words, which a known author, and which a time that the model covers."""
    long, signed, timely = documents.lengths > 1, documents.known_authors > 0, np.zeros(len(documents), bool)
    if not long.any():
        notes.append("No perplexity by completion: no document has two known words.")
    if not signed.any():
        cause = "no document is by a user of the model" if len(model.users) else "the model has no users"
        notes.append(f"No measure that needs authors: {cause}.")
    cause = "the model has no times, or only one"
    if (axis := model.axis) and len(axis) > 1:
        timely = (documents.times >= axis.edges[0]) & (documents.times <= axis.last)
        span = f"{axis.format(axis.first)} to {axis.format(axis.last)}"
        cause = f"no document is from {span}, and topics' curves have no value beyond"
    if not timely.any():
        notes.append(f"No measure that needs times: {cause}.")
    return long, signed, timely


def _coherence(tops: Array, texts: Texts) -> Measure:
    sizes = []

    def counted() -> Texts:
        for starts, words in texts:
            sizes.append(len(starts) - 1)
            yield starts, words

    shuffled = np.random.default_rng(0).permutation(tops.ravel()).reshape(tops.shape)
    value, baseline = npmi(np.vstack([tops, shuffled]), counted()).reshape(2, -1).mean(axis=1).tolist()
    return Measure(value, baseline, sum(sizes))
