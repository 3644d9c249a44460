import numpy as np
import pytest

import datot


@pytest.fixture(scope="session")
def draw():
    """Rows from LDA with a user as the document: `tokens[u]` for user u, in events of `length` at random times."""

    def rows(tokens, alpha, words=120, length=5, seed=0):
        random = np.random.default_rng(seed)
        topic_words = random.dirichlet(np.full(words, 0.05), len(alpha))
        names, events = np.array([f"w{i}" for i in range(words)]), []
        for user, size in enumerate(tokens):
            drawn = names[random.choice(words, size, p=random.dirichlet(alpha) @ topic_words)].tolist()
            for first in range(0, size, length):
                text = " ".join(drawn[first : first + length])
                events.append({"user": f"u{user}", "time": int(random.integers(1, 7)), "text": text})
        return events

    return rows


@pytest.fixture(scope="session")
def small(draw):
    """Light and heavy users, and some events with no user."""
    rows = draw([1, 2, 3, 4, 7, 30, 200] * 12, [0.3] * 4)
    for row in rows[::25]:
        row["user"] = None
    return datot.read(rows, tokenizer="whitespace")


@pytest.fixture(scope="session")
def sharded(draw):
    """Several shards, and a user who spans them."""
    corpus = datot.read(draw([200_000] + [2, 9, 40, 700] * 180, [0.3] * 6, length=50), tokenizer="whitespace")
    assert len(corpus.shard_tokens) > 1 and len(corpus.shared_users) > 0
    return corpus
