"""Writing users' records, from rows of topic counts that each belong to one user and one slice, and checking them."""

from typing import Any, NamedTuple

import numpy as np

from datot.arrays import Array, SparseRows
from datot.inference.compiled import inlined, kernel, pointers
from datot.model.ranking import run_starts
from datot.model.records import UNITS, Grid
from datot.model.users import LEAST_LISTED

LONGEST_CELL = 15  # bytes: a step of 32 bits and a count of 64
LONGEST_VARINT = 42  # bits that are read, so that sums over all shards stay in range


class Encoded(NamedTuple):
    """The records of the users who have rows, in ascending order."""

    users: Array
    record_starts: Array
    records: Array
    tokens: Array
    norms: Array  # the length of each user's vector of tokens by topic
    # An entry for each topic that lists a user, ordered by user:
    listed_rows: Array
    listed_topics: Array
    listed_counts: Array


class _Work(NamedTuple):
    rows: SparseRows
    order: Array  # the rows, by user and slice
    visit_starts: Array  # into order. A visit is one user's rows in one slice.
    visit_places: Array  # where its slice begins among a record's places
    user_starts: Array  # into the visits
    documents_a_row: int
    topics: int
    sums: Array  # zeros: a visit's count in each column
    present: Array  # its columns
    totals: Array  # zeros: a user's units in each topic
    touched: Array  # their topics


def encode(grid: Grid, users: Array, slices: Array, rows: SparseRows, documents_a_row: int) -> Encoded:
    """Add up the rows of each user and slice. Each row stands for so many documents, plus its count in column K."""
    visits = users.astype(np.int64) * grid.slices + slices
    order = np.argsort(visits, kind="stable")
    visit_starts = run_starts(visits[order])
    visit_users, visit_slices = np.divmod(visits[order[visit_starts]], grid.slices)
    user_starts, width = run_starts(visit_users), grid.topics + 1
    work = _Work(
        SparseRows(*(np.require(part, kind, ["C", "W"]) for part, kind in zip(rows, ("i8", "u2", "f4"), strict=True))),
        order,
        np.append(visit_starts, len(order)),
        visit_slices * width,
        np.append(user_starts, len(visit_starts)),
        documents_a_row,
        grid.topics,
        np.zeros(width),
        *np.zeros((3, width + 1), np.int64),
    )
    cells, count = len(rows.columns) + len(order), len(user_starts)
    out = Encoded(  # Room for the worst case costs nothing until it is written to.
        visit_users[user_starts],
        np.zeros(count + 1, np.int64),
        np.empty(cells * LONGEST_CELL, np.uint8),
        *np.empty((2, count), np.float32),
        *(np.empty(cells, kind) for kind in (np.uint32, np.uint16, np.float32)),
    )
    listed = _encode(work, out)
    records = out.records[: out.record_starts[-1]].copy()
    return Encoded(*out[:2], records, *out[3:5], *(column[:listed].copy() for column in out[5:]))


@kernel
def _encode(work: _Work, result: Encoded) -> int:
    w, rows, out, at, listed = pointers(work), pointers(work.rows), pointers(result), 0, 0
    for user in range(len(result.users)):
        place, touched, exact, rounded = 0, 0, 0.5, 0
        for visit in range(w.user_starts[user], w.user_starts[user + 1]):
            for i in range(_add_up(w, rows, w.visit_starts[visit], w.visit_starts[visit + 1])):
                column = w.present[i]
                exact += w.sums[column] * UNITS  # Rounding the running sum keeps totals, and documents, whole.
                units, rounded, w.sums[column] = int(exact) - rounded, int(exact), 0
                if units:
                    at = _put_varint(out.records, at, w.visit_places[visit] + column - place)
                    at, place = _put_varint(out.records, at, units), w.visit_places[visit] + column
                    w.touched[touched] = column
                    touched += w.totals[column] == 0
                    w.totals[column] += units
        tokens, squares, w.totals[w.topics] = 0.0, 0.0, 0
        for i in range(touched):
            topic = w.touched[i]
            total, w.totals[topic] = w.totals[topic] / UNITS, 0
            tokens, squares = tokens + total, squares + total * total
            out.listed_rows[listed], out.listed_topics[listed], out.listed_counts[listed] = user, topic, total
            listed += total >= LEAST_LISTED
        out.record_starts[user + 1], out.tokens[user], out.norms[user] = at, tokens, np.sqrt(squares)
    return listed


@inlined
def _add_up(w: Any, rows: Any, first: int, end: int) -> int:
    """Fill `sums` and `present` from some rows, and return how many columns are present."""
    present = 0
    for i in range(first, end):
        start = rows.starts[w.order[i]]
        present = rows.starts[w.order[i] + 1] - start
        for j in range(present):
            w.present[j] = rows.columns[start + j]
            w.sums[rows.columns[start + j]] += rows.values[start + j]
    if end - first > 1:
        present = 0
        for topic in range(w.topics):
            w.present[present] = topic
            present += w.sums[topic] > 0
    w.sums[w.topics] += (end - first) * w.documents_a_row
    w.present[present] = w.topics  # If it comes twice, its sum is spent by the second time.
    return present + 1


@inlined
def _put_varint(out: Any, at: int, number: int) -> int:
    """Seven bits a byte, lowest first, with the top bit set on all but the last."""
    while number > 16_383:
        out[at] = number & 127 | 128
        at, number = at + 1, number >> 7
    longer = number > 127  # The last two bytes take no branch, which would be mispredicted often.
    out[at], out[at + 1] = number & 127 | longer << 7, number >> 7
    return at + 1 + longer


@inlined
def varint_at(records: Array, at: int, end: int) -> tuple[int, int]:
    """A number and where the next begins, or -1 and `end` if it is cut short or too long."""
    number, shift = 0, 0
    while at < end and shift < LONGEST_VARINT:
        byte = records[at]
        number, shift, at = number | (byte & 127) << shift, shift + 7, at + 1
        if byte < 128:
            return number, at
    return -1, end


@kernel
def are_records(starts: Array, records: Array, places: int) -> bool:
    """Whether each record is whole pairs of varints, whose places rise and stay on the grid."""
    for row in range(len(starts) - 1):
        at, end, place, least_step = starts[row], starts[row + 1], 0, 0
        while at < end:
            step, at = varint_at(records, at, end)
            units, at = varint_at(records, at, end)
            if step < least_step or units < 0 or place + step >= places:
                return False
            place, least_step = place + step, 1
    return True
