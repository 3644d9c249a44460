"""Adding up the records of users who appear in several shards, a few users at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from datot.arrays import Arrays, SparseRows, Strings, starts_of
from datot.model.kernels.records import encode
from datot.model.parts import PartWriter
from datot.model.ranking import run_starts
from datot.model.records import Grid
from datot.model.segments import user_rows

BYTES_AT_ONCE = 1 << 19


def shared_user_rows(names: Strings, pieces: PartWriter, grid: Grid) -> Iterator[tuple[Arrays, Arrays]]:
    """`user_rows` of the shared users in order, from the `shared` arrays of all segments."""
    users, starts = pieces["users"], pieces["record_starts"]
    lengths, order = np.diff(starts), np.argsort(users, kind="stable")
    user_starts = starts_of(np.bincount(users, minlength=len(names)))
    groups = run_starts(starts_of(lengths[order])[user_starts[:-1]] // BYTES_AT_ONCE)
    for first, end in pairwise([*groups.tolist(), len(names)]):
        some = np.sort(order[user_starts[first] : user_starts[end]])
        runs = np.split(some, np.flatnonzero(np.diff(some) > 1) + 1)  # at most one in each segment
        records = pieces.read("records", [(starts[run[0]], starts[run[-1] + 1]) for run in runs if len(run)])
        cells = grid.decode(lengths[some], records)
        firsts = run_starts(cells.rows * grid.slices + cells.slices)
        everyone = np.arange(first, end)  # Each gets an empty row too, in case no segment has them.
        rows = SparseRows(np.append(firsts, np.full(end - first + 1, len(cells.rows))), cells.topics, cells.counts)
        owners, slices = (
            np.append(users[some][cells.rows[firsts]], everyone),
            np.pad(cells.slices[firsts], (0, end - first)),
        )
        encoded = encode(grid, owners, slices, rows, 0)
        yield user_rows(Strings(names.starts[first : end + 1], names.utf8), encoded, grid.topics)
