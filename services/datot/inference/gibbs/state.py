"""The arrays that the Gibbs kernels work on. Tables are flat, with rows of `width` cells.

K topics, V words, S shared users, T time slices. An *owner* is whoever has a topic mixture: a user in `atot` and
`at`, a document in `tot` and `lda`. A *seat* is one owner's place at some tokens of one time slice. Co-authors
have adjacent seats, and form a *team*. A token is assigned a topic and a seat.
"""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.lanes import padded

# The kinds of block, by where its owners' counts are kept.
LIGHT = 0  # nowhere: they have few tokens, so rows are rebuilt from the assignments when their round comes
OWN = 1  # in Tokens.own_counts
SHARED = 2  # in Tables.counts, below the words
TEAM = 3  # the same, and each token has several seats to choose from

CHUNK = 256  # Tokens that pass through the kernel's stages together.
AUTHOR_WEIGHTS = ("equal", "harmonic", "first-last")
MOST_WITH_SPARES = 500  # topics. Merging takes K² memory, and matters less the more topics there are.


def row_width(topics: int) -> int:
    """Rows hold whole vectors, with room for a twelfth more topics at the least: see `merging`."""
    return padded(topics + -(-topics // 12) * (topics <= MOST_WITH_SPARES))


def spare_topics(topics: int) -> int:
    return min(row_width(topics) - topics, topics - 1) * (topics <= MOST_WITH_SPARES)


class Tokens(NamedTuple):
    """One process's tokens, in the order that they are visited: by block, then by step, then by word."""

    word: Array  # uint32[N]
    topic: Array  # uint16[N]
    seat: Array  # uint16[N], counted from the block's first seat
    seat_row: Array  # int32: the owner's row, in the table that the block's kind names
    seat_slice: Array  # uint16
    seat_rank: Array  # uint16: the place in the team, from 0; one more zero ends the array
    step_starts: Array  # int64, into word: the tokens of a step are drawn at once
    block_steps: Array  # int64[B + 1], into step_starts
    block_seats: Array  # int64[B + 1], into the seats
    block_kind: Array  # uint8[B]
    block_stream: Array  # int64[B]: plus a token's index, this is its position in the random sequence
    schedule: Array  # int64: the blocks of round 0, then those of round 1, ...
    round_starts: Array  # int64[R + 1], into schedule
    own_counts: Array  # int32 rows: n_ak


class Tables(NamedTuple):
    """What every mapper draws against. It does not change during a round."""

    counts: Array  # int32[V + S] rows: n_wk, then n_ak
    slice_counts: Array  # int64[T + 1] rows; the last is for tokens with no time
    topic_counts: Array  # int64[width]: n_k
    time_factor: Array  # float32[T + 1] rows: Beta(t; ψ_k) ^ time_weight, up to a constant in each row
    alpha: Array  # float32[width]
    alpha_sum: np.float32
    beta: np.float32
    topics: int  # with the spare ones, until they are merged
    width: int
    words: int
    slices: int  # T + 1
    author_weights: int  # an index into AUTHOR_WEIGHTS


class Scratch(NamedTuple):
    """One thread's working memory. A *slot* holds the mixture of a seat that the current step uses."""

    scale: Array  # float32[width]: 1 / (n_k + Vβ), up to a constant
    scale_gain: Array  # float32[width]: how much that grows when one token is taken out
    light_counts: Array  # int32 rows: n_ak of a light block
    seen: Array  # uint8 by seat
    teams: Array  # int32: the first seats of the step's teams
    slot_of: Array  # int32 by seat
    mixture: Array  # float32 rows by slot
    interest: Array  # float32 rows by slot, for co-authors: share · (n_ak + α_k), summed over the team so far
    share: Array  # float32 by slot: author weight / (n_a + Σα)
    own_share: Array  # float32 by slot: the same with one token taken out
    own_gain: Array  # float32 by slot: own_share / share − 1
    first_slot: Array  # int32 by slot: where its team starts
    last_slot: Array
    time_row: Array  # int32 by slot: where its row of time_factor starts
    partial_sums: Array  # float32[LANES] rows
    lane_sums: Array  # float32[LANES, LANES]
    stay: Array  # float32[LANES]: the weight of a token's present topic
    uniform: Array  # float32[2, CHUNK]: for the topic, and for the seat
    new_topic: Array  # int32[CHUNK]
    new_seat: Array  # int32[CHUNK]
    moved: Array  # int32[CHUNK]
    cursor: Array  # int64 by part: where the next move goes in Moves.cells
    page: Array  # int64 by part: the page being filled
