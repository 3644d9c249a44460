"""Inputs of awkward shapes. Each is written at a share of its full size, and knows what to ask of its model."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

LETTERS = np.array(list("bcdfghjklmnpqrstvwxz"))
TOPICS = 20


@dataclass(frozen=True)
class Shape:
    name: str
    rows: Callable[[float], pa.Table]  # given the share
    topics: int = 100
    rows_a_file: int | None = None

    def write(self, folder: Path, share: float) -> Path:
        table = self.rows(share)
        step = self.rows_a_file or len(table)
        folder.mkdir()
        for first in range(0, len(table), step):
            csv.write_csv(table.slice(first, step), folder / f"{first}.csv")
        return folder


def spelled(numbers: np.ndarray) -> pa.Array:
    """A word of letters for each number, since the tokenizer drops numbers."""
    return pa.array(np.ascontiguousarray(LETTERS[numbers[:, None] // 20 ** np.arange(5) % 20]).view("<U5").ravel())


def rows(users: np.ndarray, length: int, words: int = 10_000, even: bool = False) -> pa.Table:
    """One document for each entry of `users`, mostly on that user's topic, over four years."""
    random, shape = np.random.default_rng(len(users)), (len(users), length)
    topic = np.where(random.random(shape) < 0.7, users[:, None] % TOPICS, random.integers(TOPICS, size=shape))
    ranks = words // TOPICS
    rank = random.integers(ranks, size=shape) if even else (ranks ** random.random(shape)).astype(int) - 1
    tokens = spelled(np.arange(words)).take((rank * TOPICS + topic).ravel())
    return pa.table(
        {
            "id": np.char.add("d", np.arange(len(users)).astype(str)),
            "user": np.char.add("u", users.astype(str)),
            "time": np.datetime64("2020-01-01") + random.integers(4 * 365, size=len(users)),
            "text": pc.binary_join(pa.ListArray.from_arrays(np.arange(len(users) + 1) * length, tokens), " "),
        }
    )


def usual(documents: float) -> np.ndarray:
    return np.arange(int(documents)) // 5


def one_long(share: float) -> pa.Table:
    return rows(usual(1), int(1e7 * share))


SHAPES = [
    Shape("heavy_user", lambda share: rows(usual(1e5 * share) * (np.arange(int(1e5 * share)) % 2), 50)),
    Shape("million_users", lambda share: rows(np.arange(int(1e6 * share)), 3)),
    Shape("million_words", lambda share: rows(usual(1e5 * share), 100, int(1e6 * share), even=True)),
    Shape("two_topics", lambda share: rows(usual(1e5 * share), 50), topics=2),
    Shape("many_topics", lambda share: rows(usual(2e4 * share), 50), topics=2000),
    Shape("long_document", one_long),
    Shape("small_files", lambda share: rows(usual(5e4 * share), 50), rows_a_file=5),
]
