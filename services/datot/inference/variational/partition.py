"""One process's shards, with the memory that its threads work in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise

import numpy as np

from datot.arrays import Array, starts_of
from datot.inference.engine import Documents, Host, Problem
from datot.inference.lanes import aligned_zeros, padded
from datot.inference.variational.layout import lay_out
from datot.inference.variational.state import KEPT_A_TOKEN, Entries, Scratch, Sums, empty_scratch

# The most that a shard's Entries can take: when every token is an entry and an owner. Pages not used cost nothing.
_BYTES_A_TOKEN, _BYTES_A_SHARD = 14 + 12 + 4 * KEPT_A_TOKEN, 1024


@dataclass(frozen=True)
class Partition:
    shards: dict[int, Entries]
    blocks: list[tuple[Entries, int, int]]  # with their first owner, and the one after their last
    sums: Sums
    scratch: list[Scratch]  # by thread
    tickets: Iterator[int] = field(default_factory=count)

    def take_blocks(self) -> Iterator[tuple[Entries, int, int, int]]:
        """A thread's blocks in one pass, each with the pass's number from 1. Every thread must run this to its end."""
        while True:
            passes, block = divmod(next(self.tickets), len(self.blocks) + len(self.scratch))
            if block >= len(self.blocks):
                return
            yield *self.blocks[block], passes + 1


def load_partition(problem: Problem, shards: Sequence[int], fetch: Callable[[int], Documents], host: Host) -> Partition:
    sizes = np.array([problem.shard_tokens[shard] for shard in shards], np.int64) * _BYTES_A_TOKEN + _BYTES_A_SHARD
    starts = starts_of(sizes // 64 * 64)
    space = host.zeros(starts[-1], np.uint8)

    def place(index: int) -> tuple[Entries, list[int]]:
        layout = lay_out(fetch(shards[index]), problem)
        return _moved(layout.entries, space[starts[index] : starts[index + 1]]), layout.block_starts

    placed = list(host.each(place, range(len(shards))))
    blocks = [(entries, first, last) for entries, block_starts in placed for first, last in pairwise(block_starts)]
    most_owners = max((last - first for _, first, last in blocks), default=0)
    most_entries = max((int(e.entry_starts[last] - e.entry_starts[first]) for e, first, last in blocks), default=0)
    width, slices = padded(problem.topics), len(problem.slice_positions) + 1
    rows = problem.words + problem.shared_users + slices
    return Partition(
        shards={shard: entries for shard, (entries, _) in zip(shards, placed, strict=True)},
        blocks=blocks,
        sums=Sums(aligned_zeros(rows * width, np.int64), np.zeros(rows, np.int64), np.zeros(rows, np.int64)),
        scratch=[empty_scratch(width, most_owners, most_entries, slices) for _ in range(host.threads)],
    )


def _moved(entries: Entries, space: Array) -> Entries:
    arrays = []
    for array in entries:
        arrays.append(space[: array.nbytes].view(array.dtype))
        arrays[-1][:] = array
        space = space[-(-array.nbytes // 64) * 64 :]
    return Entries(*arrays)
