"""Held-out word perplexity by document completion. It needs only a topic-word matrix, so it can score any tool."""

from collections.abc import Iterable

import numpy as np

from datot.arrays import Array
from datot.errors import InputError

EM_STEPS = 50
MIXTURE_PRIOR = 0.1


def completion_perplexity(topic_words: Array, documents: Iterable[Array]) -> float:
    """Fit each document's mixture on its even tokens, and score its odd ones. Documents are arrays of word numbers."""
    word_topics = np.ascontiguousarray(topic_words.T, np.float64)
    log_likelihood, scored = 0.0, 0
    for words in documents:
        if len(words) < 2:
            continue
        seen, repeats = np.unique(words[::2], return_counts=True)
        weights, mixture = word_topics[seen], np.full(len(topic_words), 1 / len(topic_words))
        for _ in range(EM_STEPS):
            mixture = mixture * (repeats / (weights @ mixture) @ weights) + MIXTURE_PRIOR
            mixture /= mixture.sum()
        log_likelihood += np.log(word_topics[words[1::2]] @ mixture).sum()
        scored += len(words) // 2
    if not scored:
        raise InputError("no held-out document has two known words, so there is nothing to score")
    return float(np.exp(-log_likelihood / scored))
