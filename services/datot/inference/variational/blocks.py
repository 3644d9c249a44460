"""The map step: E1 for a block of owners, then their part of E2's sums, λ_wk = β + Σ_u n_uw φ_uwk.

A block is summed in float32, in an order that its shard fixes. Only then is it rounded and added to other blocks.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from datot.inference.compiled import Pointer, inlined, kernel, peek, pointers, prefetch, take_ticket
from datot.inference.lanes import LANES, add_rounded, load, multiply_add, splat, store
from datot.inference.variational.dirichlet import add_logs
from datot.inference.variational.expectation import fit_owner, keep
from datot.inference.variational.state import ONE, Entries, Prior, Scratch, Sums, Tables

_LOOK_AHEAD = 6  # entries


@intrinsic
def _unlock(_: Any, locks: Any, index: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        builder.store_atomic(ir.IntType(64)(0), builder.gep(args[0], [args[1]]), "release", 8)

    return types.void(locks, types.int64), emit


@inlined
def _add_row(sums: Sums, row: int, counts: Pointer, first: int, width: int, stamp: int) -> None:
    """Add counts to a row of the sums. Every pass writes the same rows, so its first write also clears the row."""
    while take_ticket(sums.locks, row):
        while peek(sums.locks, row):
            pass
    if sums.stamps[row] != stamp:
        sums.stamps[row] = stamp
        for k in range(width):
            sums.counts[row * width + k] = 0
    for k in range(0, width, LANES):
        add_rounded(sums.counts, row * width + k, load(counts, first + k) * splat(ONE))
    _unlock(sums.locks, row)


@inlined
def _add_to_slices(e: Entries, t: Tables, s: Scratch, owner: int, row: int, origin: int) -> None:
    first, end, width = e.entry_starts[owner], e.entry_starts[owner + 1], t.width
    if e.slice[first] == e.slice[end - 1]:
        s.slice_used[e.slice[first]], at = 1, e.slice[first] * width
        for k in range(0, width, LANES):
            store(s.slice_counts, at + k, load(s.slice_counts, at + k) + load(s.next_counts, k))
        return
    for i in range(first, end):
        s.slice_used[e.slice[i]], at = 1, e.slice[i] * width
        scale = splat(e.repeats[i] / s.normaliser[i - origin])
        for k in range(0, width, LANES):
            weights = load(s.mixtures, row + k) * load(t.word_weights, e.word[i] * width + k)
            store(s.slice_counts, at + k, multiply_add(scale, weights, load(s.slice_counts, at + k)))


@inlined
def _add_words(e: Entries, t: Tables, s: Scratch, sums: Sums, origin: int, end: int, stamp: int) -> None:
    """Visit the block by word, so that a row of the sums is locked and written once."""
    width, i = t.width, origin
    while i < end:
        word = e.word[origin + e.by_word[i]]
        soon = e.word[origin + e.by_word[min(i + _LOOK_AHEAD, end - 1)]] * width
        for k in range(0, width, LANES):
            store(s.counts, k, splat(0))
            prefetch(t.word_weights, soon + k)
            prefetch(sums.counts, soon + k)
            prefetch(sums.counts, soon + k + LANES // 2)
        while i < end and e.word[origin + e.by_word[i]] == word:
            entry = e.by_word[i]
            scale, row = splat(e.repeats[origin + entry] / s.normaliser[entry]), s.mixture_row[entry]
            for k in range(0, width, LANES):
                store(s.counts, k, multiply_add(scale, load(s.mixtures, row + k), load(s.counts, k)))
            i += 1
        for k in range(0, width, LANES):
            store(s.counts, k, load(s.counts, k) * load(t.word_weights, word * width + k))
        _add_row(sums, word, s.counts, 0, width, stamp)


@kernel
def map_block(
    entries: Entries, tables: Tables, alpha: Prior, scratch: Scratch, sums: Sums, first: int, last: int, stamp: int
) -> None:
    """Fit the owners from `first` up to `last`, and add them to the sums and to the scratch's statistics."""
    e, t, a, s, out = pointers(entries), pointers(tables), pointers(alpha), pointers(scratch), pointers(sums)
    origin, end, width = e.entry_starts[first], e.entry_starts[last], t.width
    for owner in range(first, last):
        row, user = (owner - first) * width, e.shared_user[owner]
        bound, log_total = fit_owner(e, t, a, s, owner, row, origin)
        s.bound[0] += bound
        _add_to_slices(e, t, s, owner, row, origin)
        for i in range(e.entry_starts[owner], e.entry_starts[owner + 1]):
            s.mixture_row[i - origin] = row
        if user >= 0:
            _add_row(out, t.words + user, s.next_counts, 0, width, stamp)
        else:
            add_logs(s, log_total, width)
            keep(e, t, s, owner)
    _add_words(e, t, s, out, origin, end, stamp)
    for slice_ in range(len(scratch.slice_used)):
        if s.slice_used[slice_]:
            _add_row(out, t.words + t.shared_users + slice_, s.slice_counts, slice_ * width, width, stamp)
            s.slice_used[slice_] = 0
            for k in range(0, width, LANES):
                store(s.slice_counts, slice_ * width + k, splat(0))
