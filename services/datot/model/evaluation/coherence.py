"""How well topics read, from their top words alone. This needs only a topic-word matrix, so it can score any tool."""

from collections.abc import Iterable

import numpy as np

from datot.arrays import Array
from datot.model.ranking import best, owners

COHERENT_WORDS, DIVERSE_WORDS = 10, 25
NEVER = 1e-12  # gensim's stand-in for the probability of two words that never meet
DOCUMENTS_AT_ONCE = 4096

Texts = Iterable[tuple[Array, Array]]  # batches of documents, as their starts and their words


def top_words(topic_words: Array, count: int) -> Array:
    return np.array([best(row, count) for row in topic_words])


def diversity(tops: Array) -> float:
    """The share of all topics' top words that are distinct."""
    return len(np.unique(tops)) / tops.size


def npmi(tops: Array, texts: Texts) -> Array:
    """For each row of words, the mean over its pairs of log(p(a, b) / p(a) p(b)) / -log p(a, b).

    Probabilities are shares of documents. A pair counts 0 if the documents tell nothing of it: one of the words is
    in none of them, or both are in all.
    """
    together, documents = _meetings(tops, texts)
    first, second = np.triu_indices(tops.shape[1], 1)
    shares = together / max(documents, 1)
    joint, apart = shares[:, first, second], shares[:, first, first] * shares[:, second, second]
    telling = (apart > 0) & (joint < 1)
    scores = np.zeros(joint.shape)
    scores[telling] = np.log((joint[telling] + NEVER) / apart[telling]) / -np.log(joint[telling] + NEVER)
    return np.asarray(scores.sum(axis=1) / max(len(first), 1))


def _meetings(tops: Array, texts: Texts) -> tuple[Array, int]:
    """How many documents have both words of each pair, as [rows, words, words], and how many there are in all."""
    listed, places = np.unique(tops, return_inverse=True)
    place_of = np.full(listed[-1] + 2, -1)
    place_of[listed] = np.arange(len(listed))
    together, documents = np.zeros((*tops.shape, tops.shape[1]), np.int64), 0
    for starts, words in texts:
        documents += len(starts) - 1
        for first in range(0, len(starts) - 1, DOCUMENTS_AT_ONCE):
            some = starts[first : first + DOCUMENTS_AT_ONCE + 1]
            place = place_of.take(words[some[0] : some[-1]], mode="clip")
            place, document = place[place >= 0], owners(some)[place >= 0].astype(np.uint64)
            bits = np.zeros((len(listed), len(some) // 64 + 1), np.uint64)  # one for each word and document
            np.bitwise_or.at(bits, (place, document >> 6), np.uint64(1) << (document & 63))
            rows = bits[places.reshape(tops.shape)]
            for word in range(tops.shape[1]):
                together[:, word] += np.bitwise_count(rows & rows[:, word, None]).sum(axis=2, dtype=np.int64)
    return together, documents
