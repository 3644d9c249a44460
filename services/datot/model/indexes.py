"""What a model works out in advance, so that no question has to read every user or word."""

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.model.parts import PartWriter, scratch_array
from datot.model.profiles import profile_weights
from datot.model.ranking import best, ranges
from datot.model.users import Users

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


def index_postings(pieces: PartWriter) -> Arrays:
    """Interleave the segments' lists, so that each topic's users are together and ascending."""
    lengths, users, counts = pieces["lengths"], pieces["users"], pieces["counts"]
    starts = starts_of(lengths.sum(axis=0))
    posting_users, posting_counts = scratch_array(len(users), np.uint32), scratch_array(len(users), np.float32)
    filled, read = starts[:-1], 0
    for added in lengths:
        targets = ranges(filled, filled + added)
        piece = slice(read, read + len(targets))
        posting_users[targets], posting_counts[targets] = users[piece], counts[piece]
        filled, read = filled + added, piece.stop
    return {"posting_starts": starts, "posting_users": posting_users, "posting_counts": posting_counts}


def index_heads(users: Users, population: Array, smoothing: float) -> Arrays:
    """For each topic with a long list, the entries with the most tokens in it, and with the most weight on it."""
    tokens, lengths = users.part["tokens"], np.diff(users.part["posting_starts"])
    long = np.flatnonzero(lengths > HEAD)
    by_tokens, by_weight = np.zeros((2, len(long), HEAD), np.uint32)
    for row, topic in enumerate(long.tolist()):
        listed, counts = users.of_topic(topic)
        by_tokens[row] = best(counts, HEAD)
        weights = profile_weights(counts.astype(float), tokens[listed].astype(float), population[topic], smoothing)
        by_weight[row] = best(weights, HEAD)
    return {"head_topics": long, "heads_by_tokens": by_tokens, "heads_by_weight": by_weight}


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
