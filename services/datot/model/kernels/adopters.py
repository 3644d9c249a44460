"""When users joined the data, and when they took a topic up."""

from typing import Any

import numpy as np

from datot.arrays import Array
from datot.model.kernels import checked
from datot.model.kernels.records import varint_at
from datot.model.records import UNITS


@checked
def adoptions(table: Any, users: Array, shape: tuple[int, int], topic: int, least: tuple[float, float]) -> Array:
    """The twin of `people._first_periods`. It stops reading a record at the adoption."""
    record_starts, records, (topics, undated), (least_tokens, least_share) = table[4], table[5], shape, least
    periods = np.full((2, len(users)), undated)
    for row, user in enumerate(users):
        at, end = max(record_starts[user], 0), min(record_starts[user + 1], len(records))  # The callee checks nothing.
        period = column = so_far = own = everything = 0
        while at < end:
            step, at = varint_at(records, at, end)
            units, at = varint_at(records, at, end)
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
