"""The users' part of a model: each user's name and record, and each topic's users."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from datot.arrays import Array, Strings, starts_of
from datot.corpus.names import SHORTEST_KEY, clean_name, hashed
from datot.model.ranking import ranges
from datot.model.records import Cells, Grid

LEAST_LISTED = 0.5  # A topic lists the users who have this many tokens in it.
SMALL_BYTES = 1 << 22  # With no more records than this, a search reads them all.
BYTES_AT_ONCE = 1 << 20
CELLS_AT_ONCE = 1 << 21


class Columns(Protocol):
    """A part, open or still being written."""

    def __getitem__(self, name: str) -> Any: ...


class Users:
    def __init__(self, part: Columns, grid: Grid) -> None:
        self.part, self.grid = part, grid

    def __len__(self) -> int:
        return len(self.part["tokens"])

    @property
    def is_small(self) -> bool:
        return len(self.part["records"]) <= SMALL_BYTES

    @cached_property
    def totals(self) -> tuple[Array, Array, Array]:
        """Every user's tokens by topic, as users, topics and tokens. Only for a small model."""
        return self.grid.totals(self.grid.decode(np.diff(self.part["record_starts"][:]), self.part["records"][:]))

    def find(self, name: str) -> int | None:
        bucket = _bucket(name, len(self.part["buckets"]) - 1)
        users = self.part["by_hash"][slice(*self.part["buckets"][bucket : bucket + 2].tolist())]
        return dict(zip(self.names(users), users.tolist(), strict=True)).get(name)

    def spelling(self, name: str) -> str:
        """A name as it is stored. Reading tidies names and hashes keys, and people ask as their file has them."""
        tidy = clean_name(name)
        if (tidy == name and len(name) < SHORTEST_KEY) or self.find(name) is not None:
            return name
        return next((stored for stored in (tidy, hashed(name)) if self.find(stored) is not None), name)

    def numbers(self, names: Sequence[str]) -> Array:
        """Many users by any spelling, with -1 for each unknown one."""
        distinct = set(names)
        found = self._find_all(distinct)
        spellings = {name: self.spelling(name) for name in distinct - found.keys()}
        found |= self._find_all(set(spellings.values()) - distinct)
        return np.array([found.get(spellings.get(name, name), -1) for name in names], np.int64)

    def _find_all(self, names: set[str]) -> dict[str, int]:
        """These names' users, among others."""
        starts = self.part["buckets"]
        buckets = np.unique(np.array([_bucket(name, len(starts) - 1) for name in names], np.int64))
        users = self.part["by_hash"][ranges(starts[buckets], starts[buckets + 1])]
        return dict(zip(self.names(users), users.tolist(), strict=True))

    def names(self, users: Array) -> list[str]:
        return list(strings_at(self.part, "name", users))

    def tokens(self, users: Array) -> Array:
        return np.asarray(self.part["tokens"][users], np.float64)

    def cells(self, users: Array) -> Cells:
        return self.grid.decode(*_gather(self.part, "record_starts", "records", users))

    def counts(self, users: Array, slice_weights: Array | None = None) -> Array:
        """Tokens as [users, K]."""
        cells, width = self.cells(users), self.grid.topics + 1
        weighted = cells.counts if slice_weights is None else cells.counts * slice_weights[cells.slices]
        sums = np.bincount(cells.rows * width + cells.topics, weighted, len(users) * width)
        return sums.astype(np.float64, copy=False).reshape(-1, width)[:, :-1]

    def batches(self, users: Array | None = None, width: int = 0) -> Iterator[Array]:
        """Some users, or all, in groups whose cells, and rows of K or `width` numbers, take a few megabytes."""
        step, starts = max(CELLS_AT_ONCE // max(self.grid.topics, width), 1), self.part["record_starts"]
        total = len(self) if users is None else len(users)
        for first in range(0, total, step):
            group = np.arange(first, min(first + step, total)) if users is None else users[first : first + step]
            sizes = np.cumsum(starts[group + 1] - starts[group])
            yield from np.split(group, np.flatnonzero(np.diff(sizes // BYTES_AT_ONCE)) + 1)

    def of_topic(self, topic: int) -> tuple[Array, Array]:
        """The users with at least half a token in a topic, ascending, and their tokens in it."""
        listed = slice(*self.part["posting_starts"][topic : topic + 2].tolist())
        return self.part["posting_users"][listed], self.part["posting_counts"][listed]

    def head(self, order: str, topic: int) -> tuple[Array, Array] | None:
        """The start of a long `of_topic`, best first by "tokens" or by "weight". None if the list is short."""
        rows = np.flatnonzero(self.part["head_topics"][:] == topic)
        if not len(rows):
            return None
        entries = self.part["posting_starts"][topic] + self.part[f"heads_by_{order}"][int(rows[0])]
        return self.part["posting_users"][entries], self.part["posting_counts"][entries]


def strings_at(part: Columns, column: str, rows: Array) -> Strings:
    lengths, utf8 = _gather(part, f"{column}_starts", f"{column}_utf8", rows)
    return Strings(starts_of(lengths), utf8)


def _gather(part: Columns, offsets: str, data: str, rows: Array) -> tuple[Array, Array]:
    starts, ends = part[offsets][rows], part[offsets][rows + 1]
    return ends - starts, part[data][ranges(starts, ends)]


def _bucket(name: str, buckets: int) -> int:
    """A name with undecodable bytes is nobody's, so any bucket will do for it."""
    return zlib.crc32(name.encode(errors="replace")) % buckets
