"""The users' part of a model: each user's name and record, and each topic's users."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from datot.arrays import Array
from datot.model.ranking import ranges
from datot.model.records import Cells, Grid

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

    def names(self, users: Array) -> list[str]:
        lengths, utf8 = self._gather("name_starts", "name_utf8", users)
        text, ends = utf8.tobytes(), np.cumsum(lengths)
        return [text[start:end].decode() for start, end in zip((ends - lengths).tolist(), ends.tolist(), strict=True)]

    def tokens(self, users: Array) -> Array:
        return np.asarray(self.part["tokens"][users], np.float64)

    def cells(self, users: Array) -> Cells:
        return self.grid.decode(*self._gather("record_starts", "records", users))

    def counts(self, users: Array, slice_weights: Array | None = None) -> Array:
        """Tokens as [users, K]."""
        cells, width = self.cells(users), self.grid.topics + 1
        weighted = cells.counts if slice_weights is None else cells.counts * slice_weights[cells.slices]
        sums = np.bincount(cells.rows * width + cells.topics, weighted, len(users) * width)
        return sums.astype(np.float64, copy=False).reshape(-1, width)[:, :-1]

    def batches(self, users: Array | None = None) -> Iterator[Array]:
        """Some users, or all, in groups whose cells and counts take a few megabytes."""
        step, starts = max(CELLS_AT_ONCE // self.grid.topics, 1), self.part["record_starts"]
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

    def _gather(self, offsets: str, data: str, users: Array) -> tuple[Array, Array]:
        starts, ends = self.part[offsets][users], self.part[offsets][users + 1]
        return ends - starts, self.part[data][ranges(starts, ends)]
