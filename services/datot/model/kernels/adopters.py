"""When users joined the data, and when they took a topic up."""

from typing import Any

import numpy as np

from datot.arrays import Array
from datot.model.kernels import checked, leaf
from datot.model.records import UNITS


@leaf
def _varint(records: Array, at: int) -> tuple[int, int]:
    number: Any = 0
    shift = 0
    while records[at] > 127:
        number, shift, at = number | np.int64(records[at] & 127) << shift, shift + 7, at + 1
    return number | np.int64(records[at]) << shift, at + 1


@checked
def adoptions(table: Any, users: Array, shape: tuple[int, int], topic: int, least: tuple[float, float]) -> Array:
    """The twin of `people._first_periods`. It stops reading a record at the adoption."""
    record_starts, records, (topics, undated), (least_tokens, least_share) = table[4], table[5], shape, least
    periods = np.full((2, len(users)), undated)
    for row, user in enumerate(users):
        at, end, period, column, so_far, own, everything = record_starts[user], record_starts[user + 1], 0, 0, 0, 0, 0
        while at < end:
            step, at = _varint(records, at)
            units, at = _varint(records, at)
            column += step
            if column > topics:
                period, column = period + column // (topics + 1), column % (topics + 1)
            if column < topics:
                own, everything = own + units * (column == topic), everything + units
                continue
            # Every period ends with its count of documents.
            periods[0, row], so_far = min(periods[0, row], period), so_far + own
            if own and so_far / UNITS >= least_tokens and own / UNITS >= least_share * (everything / UNITS):
                periods[1, row] = period
                break
            own = everything = 0
    return periods
