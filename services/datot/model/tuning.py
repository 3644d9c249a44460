"""Choosing how profiles are smoothed and how fast activity ages, by predicting users' later events."""

import numpy as np

from datot.arrays import Array, Arrays, SparseRows, starts_of
from datot.corpus.corpus import Corpus
from datot.corpus.shard import Shard
from datot.model.ranking import owners, ranges

MOST_EVENTS = 8_000
MOST_WORDS = 32  # of an event


def sample_events(shard: Shard, bylines: SparseRows, seed: int, corpus: Corpus) -> Arrays:
    """A shard's part of a sample of bylines, with their words and topics."""
    wanted = -(-min(MOST_EVENTS, corpus.tokens // 2000 + 500) * len(shard.words) // corpus.tokens)
    chosen = np.sort(np.random.default_rng(seed).permutation(len(shard.authors))[:wanted])
    documents = owners(shard.byline_starts)[chosen]
    lengths = np.diff(shard.token_starts)[documents]
    word_starts = starts_of(np.minimum(lengths, MOST_WORDS))
    event = owners(word_starts)
    spread: Array = (np.arange(len(event)) - word_starts[event]) * lengths[event] // np.diff(word_starts)[event]
    cells = ranges(bylines.starts[chosen], bylines.starts[chosen + 1])
    return {
        "users": shard.authors[chosen].astype(np.uint32),
        "slices": shard.slices[documents],
        "word_starts": word_starts,
        "words": shard.words[shard.token_starts[documents][event] + spread],
        "topic_starts": starts_of(np.diff(bylines.starts)[chosen]),
        "topics": bylines.columns[cells],
        "counts": bylines.values[cells],
    }
