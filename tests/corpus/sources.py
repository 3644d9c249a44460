"""Events made in memory, and a corpus read back as plain rows."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import pyarrow as pa

from datot.corpus.prepare import prepare
from datot.corpus.reading.events import SCHEMA
from datot.options import TextOptions
from datot.store import Store

WORDS = ["".join(letters) for letters in product("bdgklmnprst", "aiou", "lmnrvz", "aiou", "knt")]


@dataclass
class Events:
    """Rows of (users, time, text), with their positions as ids."""

    rows: list
    content: str = "text"
    time_kind: str | None = "calendar"
    batch_size: int = 1000
    ids: list | None = None
    names = ("events",)
    can_read_again = False

    def settled(self):
        return {}

    def files(self):
        return [self.batches()]

    def batches(self):
        rows = [
            {"id": self.ids[i] if self.ids else str(i), "users": users, "time": time, "text": text}
            for i, (users, time, text) in enumerate(self.rows)
        ]
        for start in range(0, len(rows), self.batch_size):
            yield pa.RecordBatch.from_pylist(rows[start : start + self.batch_size], SCHEMA)

    def notices(self):
        return []


def prepared(events, threads=1, **options):
    return prepare(events, TextOptions(**options), Store.temporary(), threads)


def of_texts(texts, **options):
    return prepared(Events([([], None, text) for text in texts], time_kind=None), **options)


class Document(NamedTuple):
    shard: int
    users: list
    time: float
    words: list
    excerpt: str


def documents(corpus):
    found, vocabulary = {}, list(corpus.vocabulary)
    for index in range(len(corpus.shard_tokens)):
        shard, labels = corpus.shard(index), corpus.labels(index)
        names = [*corpus.shared_users, *labels.own_users]
        for d, name in enumerate(labels.ids):
            users = [names[a] for a in shard.authors[shard.byline_starts[d] : shard.byline_starts[d + 1]]]
            words = [vocabulary[w] for w in shard.words[shard.token_starts[d] : shard.token_starts[d + 1]]]
            found[name] = Document(index, users, labels.times[d], words, labels.excerpts[d])
    return found
