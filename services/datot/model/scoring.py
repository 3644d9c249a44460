"""Held-out word perplexity by document completion. It needs only a topic-word matrix, so it can score any tool."""

import math
from collections.abc import Iterable

import numpy as np
from numba import njit

from datot.arrays import Array, starts_of
from datot.errors import InputError
from datot.kernel_cache import cached_njit

EM_STEPS = 50
MIXTURE_PRIOR = 0.1


def completion_perplexity(topic_words: Array, documents: Iterable[Array]) -> float:
    """Fit each document's mixture on its even tokens, and score its odd ones. Documents are arrays of word numbers."""
    listed = [np.asarray(words, np.int64) for words in documents]
    starts = starts_of(np.array(list(map(len, listed)), np.int64))
    return joined_perplexity(topic_words, starts, np.concatenate([starts[:0], *listed]))


def joined_perplexity(topic_words: Array, starts: Array, words: Array) -> float:
    """The same for documents laid end to end."""
    scored = int((np.diff(starts) // 2).sum())
    if not scored:
        raise InputError("no held-out document has two known words, so there is nothing to score")
    if words.min() < 0 or words.max() >= topic_words.shape[1]:
        raise IndexError(f"word numbers must be from 0 to {topic_words.shape[1] - 1}")
    word_topics = np.array(topic_words.T, np.float64, order="C")
    return float(np.exp(-_log_likelihood(word_topics, starts, words.astype(np.uint32, copy=False)) / scored))


# Nothing here feeds back into training, so sums may be reordered for the vector unit.
@cached_njit(error_model="numpy", fastmath={"reassoc", "contract"})
def _log_likelihood(word_topics: Array, starts: Array, words: Array) -> float:
    topics = word_topics.shape[1]
    mixture, gain = np.empty(topics), np.empty(topics)
    repeats, seen = np.zeros(len(word_topics)), np.empty(len(word_topics), np.uint32)
    total = 0.0
    for document in range(len(starts) - 1):
        start, end, distinct = starts[document], starts[document + 1], 0
        for word in words[start : end - (end - start == 1) : 2]:
            if repeats[word] == 0:
                seen[distinct] = word
                distinct += 1
            repeats[word] += 1
        mixture[:] = 1 / topics
        for _ in range(EM_STEPS if distinct else 0):
            gain[:] = 0
            for word in seen[:distinct]:
                weight = repeats[word] / _probability(word_topics, word, mixture)
                for k in range(topics):
                    gain[k] += weight * word_topics[word, k]
            scale = 1 / ((end - start + 1) // 2 + MIXTURE_PRIOR * topics)
            for k in range(topics):
                mixture[k] = (mixture[k] * gain[k] + MIXTURE_PRIOR) * scale
        for word in words[start + 1 : end : 2]:
            total += math.log(_probability(word_topics, word, mixture))
        for word in seen[:distinct]:
            repeats[word] = 0
    return total


@njit(inline="always")
def _probability(word_topics: Array, word: int, mixture: Array) -> float:
    total = 0.0
    for k in range(len(mixture)):
        total += word_topics[word, k] * mixture[k]
    return total
