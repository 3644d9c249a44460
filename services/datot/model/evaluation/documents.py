"""Held-out documents in a model's numbering of words and users."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from datot.arrays import Array, starts_of
from datot.corpus.encoding import EncodedEvents
from datot.model.ranking import ranges
from datot.model.stored import Stored

UNKNOWN = -1


@dataclass(frozen=True)
class Documents:
    token_starts: Array  # int64[D + 1], into words
    words: Array  # uint32[N]
    byline_starts: Array  # int64[D + 1], into users
    users: Array  # int64[B]; UNKNOWN for one whom the model lacks
    times: Array  # float64[D]; NaN where there is none
    unknown_tokens: int = 0

    @classmethod
    def of(cls, model: Stored, events: Iterable[EncodedEvents]) -> Self:
        """The events that have a known word."""

        @cache
        def number(name: str) -> int:
            user = model.users.find(name) if len(model.users) else None
            return UNKNOWN if user is None else user

        columns: list[list[Array]] = [[np.zeros(0, kind)] for kind in (np.int64, np.uint32, np.int64, np.int64, float)]
        unknown_tokens = 0
        for some in events:
            users = np.fromiter(map(number, some.users), np.int64, len(some.users))
            pieces = np.diff(some.token_starts), some.words, np.diff(some.byline_starts), users, some.times
            for column, piece in zip(columns, pieces, strict=True):
                column.append(piece)
            unknown_tokens += some.unknown_tokens
        lengths, words, authors, users, times = map(np.concatenate, columns)
        return cls(starts_of(lengths), words, starts_of(authors), users, times, unknown_tokens).where(lengths > 0)

    def __len__(self) -> int:
        return len(self.times)

    @property
    def lengths(self) -> Array:
        return np.diff(self.token_starts)

    @property
    def known_authors(self) -> Array:
        """How many of each document's authors the model has."""
        return np.diff(starts_of(self.users != UNKNOWN)[self.byline_starts])

    def where(self, chosen: Array) -> Self:
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def take(self, rows: Array) -> Self:
        token_starts, words = rows_of(self.token_starts, self.words, rows)
        byline_starts, users = rows_of(self.byline_starts, self.users, rows)
        return replace(
            self,
            token_starts=token_starts,
            words=words,
            byline_starts=byline_starts,
            users=users,
            times=self.times[rows],
        )

    def sample(self, most: int) -> Self:
        """The same documents on every call."""
        return self if len(self) <= most else self.take(np.random.default_rng(0).choice(len(self), most, False))

    def batches(self, size: int) -> Iterator[Self]:
        """Groups of about `size` tokens and bylines."""
        group = (self.token_starts + self.byline_starts)[:-1] // size
        return map(self.take, np.split(np.arange(len(self)), np.flatnonzero(np.diff(group)) + 1))

    def bags(self) -> Iterator[tuple[Array, Array]]:
        """Each document's distinct words, and how often it has them."""
        return (np.unique(words, return_counts=True) for words in np.split(self.words, self.token_starts[1:-1]))


def rows_of(starts: Array, values: Array, rows: Array) -> tuple[Array, Array]:
    """Some of the runs in `values`, as their starts and their values."""
    return starts_of(starts[rows + 1] - starts[rows]), values[ranges(starts[rows], starts[rows + 1])]
