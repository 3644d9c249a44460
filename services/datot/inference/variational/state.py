"""The arrays that the variational kernels work on. Tables are flat, with rows of `width` cells.

K topics, V words, S shared users, T time slices. An *owner* is whoever has a topic mixture: a user in `at`, a
document in `lda`. An *entry* is a word that an owner used in one time slice, with how often. *Counts* are expected
tokens by topic, so γ = α + an owner's counts, and λ = β + a word's.
"""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.lanes import LANES, aligned_zeros

ONE = 2**20  # Whatever is summed across blocks is an int64 in units of 1 / ONE, so its order cannot matter.
KEPT_A_TOKEN = 4  # A light owner keeps counts of a quarter of a token or more: at most this many for each token.
WHOLE_SHARE = 2**16 - 1  # all of a light owner's tokens, in the unit of its cells


class Entries(NamedTuple):
    """One shard's owners. A *block* is a run of them that one thread fits and then adds to the sums."""

    word: Array  # uint32[E], by owner, then slice, then word; LANES zeros follow, for vectors that overrun
    repeats: Array  # float32[E], followed by the same
    slice: Array  # uint16[E]
    by_word: Array  # int32[E]: each block's entries in order of word, counted from the block's first
    entry_starts: Array  # int32[owners + 1]
    shared_user: Array  # int32[owners]; -1 for an owner whose tokens are all here
    kept_starts: Array  # int32[owners + 1], into kept: a whole row, less for a light owner, none for a shared user
    kept: Array  # int32: a row holds the bits of float32 counts; a light owner's cells are topic << 16 | share


class Prior(NamedTuple):
    """The Dirichlet prior of a row of counts."""

    cells: Array  # float32[width]; 1 in the padding
    empty_terms: Array  # float32[width]: dirichlet_term(0, cells)
    log_totals: Array  # float32[width]: ψ(Σ) for E[ln p] = ψ(cell) - ψ(Σ), or 0 if that varies by row; huge in padding
    mass: np.float32


class Tables(NamedTuple):
    """What every mapper fits against. It does not change during a sweep."""

    word_weights: Array  # float32[V] rows: exp E[ln β_kw], scaled so that each row's largest is 1
    user_counts: Array  # float32[S] rows
    words: int
    shared_users: int
    width: int
    warm_steps: int  # the most that E1 takes from an owner's last γ
    fresh_steps: int  # and from γ = α; 0 in a sweep that does not try that
    settled: np.float32  # E1 stops once a step moves less than this share of an owner's tokens


class Sums(NamedTuple):
    """Where the threads of one process add up their blocks."""

    counts: Array  # int64 rows: V words, S shared users, then T + 1 slices
    locks: Array  # int64 by row
    stamps: Array  # int64 by row: the pass that last wrote it


class Scratch(NamedTuple):
    """One thread's working memory, and its part of the statistics."""

    counts: Array  # float32[width], of the present owner
    next_counts: Array  # float32[width]: what its latest step gave
    logs: Array  # float32[width]
    mixtures: Array  # float32 rows by owner in the block: exp E[ln θ_k], scaled so that the largest is 1
    normaliser: Array  # float32 by entry in the block: Σ_k mixture_k · word weight_k
    mixture_row: Array  # int32 by entry in the block: where its owner's mixture starts
    slice_counts: Array  # float32[T + 1] rows, of the block
    slice_used: Array  # uint8[T + 1]
    log_sums: Array  # int64[width]: Σ E[ln θ_k] over owners
    bound: Array  # int64[1]


def empty_scratch(width: int, owners: int = 1, entries: int = 0, slices: int = 0) -> Scratch:
    return Scratch(
        counts=aligned_zeros(width, np.float32),
        next_counts=aligned_zeros(width, np.float32),
        logs=aligned_zeros(width, np.float32),
        mixtures=aligned_zeros(owners * width, np.float32),
        normaliser=aligned_zeros(entries + LANES, np.float32),
        mixture_row=aligned_zeros(entries, np.int32),
        slice_counts=aligned_zeros(slices * width, np.float32),
        slice_used=aligned_zeros(slices, np.uint8),
        log_sums=aligned_zeros(width, np.int64),
        bound=aligned_zeros(1, np.int64),
    )
