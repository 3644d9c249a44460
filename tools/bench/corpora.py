"""The benchmarks' corpora, each with held-out documents in its vocabulary, so that all tools get the same tokens."""

import csv
import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import datot
from datot.arrays import Array
from datot.corpus.corpus import Corpus
from datot.model.scoring import completion_perplexity
from tools.bench.harness import data

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Split:
    corpus: Corpus
    held_out: list[Array]
    test_rows: Sequence[Row] = ()

    @classmethod
    def of(cls, training: list[Row], test: list[Row], **options: Any) -> "Split":
        corpus = datot.read(training, **options)
        number = {word: i for i, word in enumerate(corpus.vocabulary)}
        tokens = (corpus.tokenizer.tokens(row["text"]) for row in test)
        held_out = [np.array([number[word] for word in words if word in number], int) for words in tokens]
        return cls(corpus, held_out, test)

    def perplexity(self, topic_words: Array) -> float:
        return completion_perplexity(topic_words, self.held_out)

    @cached_property
    def documents(self) -> list[Array]:
        return [shard.words[start:end] for shard in self._shards() for start, end in pairwise(shard.token_starts)]

    @cached_property
    def authors(self) -> list[list[str]]:
        """Each training document's authors."""
        bylines = []
        for index, shard in enumerate(self._shards()):
            names = [*self.corpus.shared_users, *self.corpus.labels(index).own_users]
            bylines += [[names[a] for a in shard.authors[start:end]] for start, end in pairwise(shard.byline_starts)]
        return bylines

    def _shards(self) -> Iterator[Any]:
        return map(self.corpus.shard, range(len(self.corpus.shard_tokens)))


def rows_of(name: str) -> list[Row]:
    with gzip.open(data(name), "rt", encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines) if ".csv" in name else map(json.loads, lines))


def every_nth(rows: list[Row], n: int, **options: Any) -> Split:
    return Split.of([row for i, row in enumerate(rows) if i % n], rows[::n], **options)


def nips_rows() -> tuple[list[Row], list[Row]]:
    rows, test = rows_of("nips/nips.jsonl.gz"), set(data("nips/test-ids.txt").read_text().split())
    return [row for row in rows if row["id"] not in test], [row for row in rows if row["id"] in test]


@cache
def nips() -> Split:
    return Split.of(*nips_rows(), tokenizer="whitespace")


@cache
def state_of_the_union() -> Split:
    return every_nth(rows_of("sotu/passages.jsonl.gz"), 10)


@cache
def hacker_news_titles(one_user_in: int = 1, one_held_out_in: int = 30) -> Split:
    rows = rows_of("hn-links/links.csv.gz")
    users = set(sorted({row["user"] for row in rows})[::one_user_in])
    titles = [{"user": row["user"], "time": row["time"], "text": row["title"]} for row in rows if row["user"] in users]
    return every_nth(titles, one_held_out_in)


@cache
def weibo() -> Split:
    return every_nth(rows_of("weibo/posts.jsonl.gz"), 10)


def generated_table(documents: int, length: int, words: int, topics: int = 100, seed: int = 0) -> pa.Table:
    """Zipf-distributed words, each in one topic. A document draws on four topics, and a fifth of it on any."""
    random, shape = np.random.default_rng(seed), (documents, length)
    favoured = random.integers(topics, size=(documents, 4), dtype=np.int32)
    topic = np.take_along_axis(favoured, random.integers(4, size=shape, dtype=np.int8), axis=1)
    topic = np.where(random.random(shape) < 0.2, random.integers(topics, size=shape, dtype=np.int32), topic)
    zipf = np.cumsum(1 / np.arange(1, words // topics + 1))
    word = np.searchsorted(zipf, random.random(shape) * zipf[-1]) * topics + topic
    tokens = pa.array([f"w{i}" for i in range(words)]).take(word.ravel())
    text = pc.binary_join(pa.ListArray.from_arrays(np.arange(documents + 1) * length, tokens), " ")
    users = pa.array(random.integers(documents // 4 + 1, size=documents)).cast(pa.string())
    return pa.table({"user": users, "time": np.arange(documents) * 100 // documents, "text": text})


def generated_rows(documents: int, length: int, words: int, topics: int = 100, seed: int = 0) -> list[Row]:
    return generated_table(documents, length, words, topics, seed).to_pylist()


@cache
def many_words() -> Split:
    return every_nth(generated_rows(20_000, 250, 200_000), 40, tokenizer="whitespace")
