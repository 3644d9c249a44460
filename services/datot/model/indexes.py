"""What a model works out in advance, so that no question has to read every user or word."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.model.parts import PartWriter
from datot.model.profiles import profile_weights
from datot.model.ranking import best, ranges, run_starts

TOP_WORDS = 100
HEAD = 1_000  # users ranked in advance for each topic
LONGEST_SCANNED = 2 * HEAD  # A head would save little of a shorter list.
ENTRIES_AT_ONCE = 1 << 16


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
    """Join the segments' lists, a few topics at a time, so that each topic's users are together and ascending.

    A long list gets two *heads*: the entries with the most tokens in the topic, and with the most weight on it.
    """
    lengths, tokens = postings["lengths"], part["tokens"]
    starts = starts_of(lengths.sum(axis=0))
    long = np.flatnonzero(np.diff(starts) > LONGEST_SCANNED)
    by_tokens, by_weight = np.zeros((2, len(long), HEAD), np.uint32)
    for topics, users, counts in _joined_lists(postings, lengths, starts):
        part.extend({"posting_users": users, "posting_counts": counts})
        for row in range(*np.searchsorted(long, topics)):
            listed = slice(*starts[long[row] : long[row] + 2] - starts[topics[0]])
            own, everything = counts[listed].astype(float), tokens[users[listed]].astype(float)
            weights = profile_weights(own, everything, population[long[row]], smoothing)
            by_tokens[row], by_weight[row] = best(counts[listed], HEAD), best(weights, HEAD)
    part.put(posting_starts=starts, head_topics=long, heads_by_tokens=by_tokens, heads_by_weight=by_weight)


def _joined_lists(
    postings: PartWriter, lengths: Array, starts: Array
) -> Iterator[tuple[tuple[int, int], Array, Array]]:
    """A range of topics, with their users and counts. `lengths` is [segments, K]."""
    ends = np.cumsum(lengths).reshape(lengths.shape)
    for first, end in pairwise([*run_starts(starts[:-1] // ENTRIES_AT_ONCE).tolist(), len(starts) - 1]):
        spans = np.stack([ends[:, first] - lengths[:, first], ends[:, end - 1]], axis=-1).tolist()
        users, counts = (postings.read(name, spans) for name in ("users", "counts"))
        if end - first > 1:
            some = lengths[:, first:end]
            read_to = np.cumsum(some).reshape(some.shape)
            by_topic = ranges((read_to - some).T.ravel(), read_to.T.ravel())
            users, counts = users[by_topic], counts[by_topic]
        yield (first, end), users, counts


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
