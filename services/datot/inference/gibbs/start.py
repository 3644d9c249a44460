"""The assignments that a chain starts from.

Repeats of a word in a document start together, with one random topic and author. Topics then differ from the first
sweep on, where independent draws would leave them all alike for several sweeps.
"""

import numpy as np

from datot.inference.compiled import kernel, pointers
from datot.inference.gibbs.counting import block_tokens
from datot.inference.gibbs.state import Tokens
from datot.inference.randomness import random_bits


@kernel
def assign_at_random(tokens: Tokens, key: np.uint64, topics: int) -> None:
    """Each token must be at its team's first seat."""
    t = pointers(tokens)
    for block in range(len(tokens.block_kind)):
        block_key = random_bits(key, t.block_stream[block] + t.step_starts[t.block_steps[block]])
        for i in block_tokens(t, block):
            team, size = np.int64(t.seat[i]), 1
            while t.seat_rank[t.block_seats[block] + team + size] != 0:
                size += 1
            bits = np.int64(random_bits(block_key, team << 32 | t.word[i]))
            t.topic[i] = (bits & 0xFFFFFFFF) * topics >> 32
            t.seat[i] = team + ((bits >> 32 & 0xFFFFFFFF) * size >> 32)
