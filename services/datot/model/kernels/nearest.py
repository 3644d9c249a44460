"""The search for the users who are nearest to a mixture of topics."""

import numpy as np

from datot.arrays import Array
from datot.model.kernels import compiled

USERS_IN_A_BLOCK = 1 << 13


@compiled
def nearest(users: Array, counts: Array, starts: Array, ends: Array, query: Array, factors: Array, most: int) -> Array:
    """The best users by factors[user] · Σ query[i] · (their count in list i), as keys: the score's bits, then ~user.

    The lists are added up a block of users at a time, so that the sums stay in the first-level cache.
    """
    sums, cursors = np.zeros(USERS_IN_A_BLOCK, np.float32), starts.copy()
    keys, filled, least = np.empty(2 * most + USERS_IN_A_BLOCK, np.int64), 0, np.float32(0)
    for first in range(0, len(factors), USERS_IN_A_BLOCK):
        block = factors[first : first + USERS_IN_A_BLOCK]
        for i in range(len(query)):
            entry, end, weight = np.uint64(cursors[i]), np.uint64(ends[i]), query[i]
            while entry < end and users[entry] < first + USERS_IN_A_BLOCK:
                sums[np.uint64(users[entry] % USERS_IN_A_BLOCK)] += weight * counts[entry]
                entry += np.uint64(1)
            cursors[i] = entry
        for run in range(0, len(block), 128):
            some_sums, some_factors, above = sums[run : run + 128], block[run : run + 128], 0
            for j in range(len(some_factors)):
                above += some_sums[j] * some_factors[j] > least
            for j in range(len(some_factors) if above else 0):
                score = np.float32(some_sums[j] * some_factors[j])
                if score > least:
                    keys[filled] = np.int64(score.view(np.int32)) << 32 | 0xFFFFFFFF - (first + run + j)
                    filled += 1
        sums[:] = 0
        if filled > 2 * most:
            keys[:most], filled = np.partition(keys[:filled], filled - most)[filled - most :], most
            least = np.int32(keys[:most].min() >> 32).view(np.float32)
    return keys[:filled]
