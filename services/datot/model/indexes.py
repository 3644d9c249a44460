"""What a model works out in advance, so that no question has to read every user or word."""

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.model.parts import PartWriter
from datot.model.profiles import profile_weights
from datot.model.ranking import best

TOP_WORDS = 100
HEAD = 1_000  # users ranked in advance for each topic


def index_names(hashes: Array) -> Arrays:
    """A hash table: the users whose name's hash is b modulo the buckets are `by_hash[buckets[b] : buckets[b + 1]]`."""
    size = len(hashes) // 2 + 1
    keys = (hashes % size).astype(np.uint64)
    buckets = starts_of(np.bincount(keys.view(np.int64), minlength=size)).astype(np.uint32)
    keys <<= 32
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    return {"buckets": buckets, "by_hash": keys.astype(np.uint32)}


def index_topics(part: PartWriter, postings: PartWriter, population: Array, smoothing: float) -> None:
    """Join the segments' lists, a topic at a time, so that each topic's users are together and ascending.

    A long list gets two *heads*: the entries with the most tokens in the topic, and with the most weight on it.
    """
    lengths, tokens = postings["lengths"], part["tokens"]
    ends, totals = np.cumsum(lengths).reshape(lengths.shape), lengths.sum(axis=0)
    long, spans = np.flatnonzero(totals > HEAD), np.stack([ends - lengths, ends], axis=-1)
    by_tokens, by_weight = np.zeros((2, len(long), HEAD), np.uint32)
    for topic, usual in enumerate(population):
        users, counts = (postings.read(name, spans[:, topic].tolist()) for name in ("users", "counts"))
        part.extend({"posting_users": users, "posting_counts": counts})
        if len(users) > HEAD:
            weights = profile_weights(counts.astype(float), tokens[users].astype(float), usual, smoothing)
            row = np.searchsorted(long, topic)
            by_tokens[row], by_weight[row] = best(counts, HEAD), best(weights, HEAD)
    part.put(posting_starts=starts_of(totals), head_topics=long, heads_by_tokens=by_tokens, heads_by_weight=by_weight)


def top_words(word_counts: Array, word_totals: Array) -> Arrays:
    """Each topic's most probable and most distinctive words, padded with -1, and its tokens.

    Distinctiveness is a word's count in the topic times the share of the word's uses that this is.
    """
    topics = word_counts.shape[1]
    probable, distinctive = np.full((2, topics, TOP_WORDS), -1, np.int32)
    totals = np.zeros(topics)
    for first in range(0, topics, 16):  # A cache line of each row at a time.
        for topic, column in enumerate(word_counts[:, first : first + 16].T.copy(), first):
            words = np.flatnonzero(column > 0)
            counts = column[words].astype(np.float64)
            totals[topic] = counts.sum()
            probable[topic, : len(words)] = words[best(counts, TOP_WORDS)]
            distinctive[topic, : len(words)] = words[best(counts * counts / word_totals[words], TOP_WORDS)]
    return {"probable_words": probable, "distinctive_words": distinctive, "topic_totals": totals}
