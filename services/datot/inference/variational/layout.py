"""A shard as owners, entries and blocks. It depends on the shard and the options alone."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.errors import StoreError
from datot.inference.engine import Documents, Problem
from datot.inference.lanes import LANES, padded
from datot.inference.variational.state import KEPT_A_TOKEN, Entries

BLOCK_ENTRIES = 32_768
BLOCK_BYTES = 512 * 1024  # Of mixtures, so that they stay in the second-level cache.


class Layout(NamedTuple):
    entries: Entries
    block_starts: list[int]  # into the owners
    document_starts: Array  # int64[owners + 1]: each owner's documents


def lay_out(shard: Documents, problem: Problem) -> Layout:
    assert not problem.by_user or np.diff(shard.byline_starts).max() <= 1
    width, documents = padded(problem.topics), len(shard.slices)
    signed = (np.diff(shard.byline_starts) > 0) & problem.by_user
    user = np.where(signed, np.append(shard.authors, -1)[shard.byline_starts[:-1]], -1)
    new_owner = ~signed | (np.diff(user, prepend=-1) != 0)
    document_starts = np.append(np.flatnonzero(new_owner), documents)
    owner_user = user[new_owner]
    shared_user = np.where(owner_user < problem.shared_users, owner_user, -1)

    # A visit is an owner's documents in one slice.
    new_visit = new_owner | (np.diff(shard.slices, prepend=0) != 0)
    visit = np.cumsum(new_visit) - 1
    keys, repeats = np.unique(np.repeat(visit << 32, np.diff(shard.token_starts)) | shard.words, return_counts=True)
    word = keys & (2**32 - 1)
    entry_starts = np.append(np.searchsorted(keys, visit[new_owner] << 32), len(keys))

    block_starts = _cut_into_blocks(entry_starts, width)
    by_word = [
        np.sort(word[first:end] << 32 | np.arange(end - first)).astype(np.int32)
        for first, end in pairwise(entry_starts[block_starts])
    ]
    tokens = np.diff(shard.token_starts[document_starts])
    kept_starts = starts_of(np.minimum(KEPT_A_TOKEN * tokens, width) * (shared_user < 0))
    entries = Entries(
        word=np.pad(word.astype(np.uint32), (0, LANES)),
        repeats=np.pad(repeats.astype(np.float32), (0, LANES)),
        slice=shard.slices[new_visit][keys >> 32],
        by_word=np.concatenate(by_word),
        entry_starts=entry_starts.astype(np.int32),
        shared_user=shared_user.astype(np.int32),
        kept_starts=kept_starts.astype(np.int32),
        kept=np.zeros(kept_starts[-1], np.int32),
    )
    return Layout(entries, block_starts, document_starts)


def saved_like(array: Array, saved: Arrays, name: str) -> Array:
    found = saved.get(name)
    if found is None or (found.shape, found.dtype) != (array.shape, array.dtype):
        raise StoreError(f"the saved array {name} does not fit this corpus")
    return found


def restore_kept(entries: Entries, saved: Arrays, topics: int) -> None:
    """The kernels index with light owners' topics unchecked."""
    kept, cells = saved_like(entries.kept, saved, "kept"), np.diff(entries.kept_starts)
    if (kept < 0).any() or (kept[np.repeat(cells < padded(topics), cells)] >> 16 >= topics).any():
        raise StoreError("saved mixtures do not fit their shard")
    entries.kept[:] = kept


def _cut_into_blocks(entry_starts: Array, width: int) -> list[int]:
    """Blocks of about equal cost, each with few enough entries and owners."""
    cost = starts_of(np.maximum(np.diff(entry_starts), BLOCK_ENTRIES * 4 * width // BLOCK_BYTES))
    blocks = -(-cost[-1] // BLOCK_ENTRIES)
    return [int(start) for start in np.unique(np.searchsorted(cost, cost[-1] * np.arange(blocks + 1) // blocks))]
