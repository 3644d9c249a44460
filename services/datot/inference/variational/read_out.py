"""Documents' expected tokens by topic, under their owners' mixtures."""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array, SparseRows
from datot.inference.compiled import inlined, kernel, pointers
from datot.inference.engine import Documents
from datot.inference.lanes import LANES, load, multiply_add, splat, store, sum_across
from datot.inference.variational.expectation import fit_owner
from datot.inference.variational.layout import Layout
from datot.inference.variational.state import Entries, Prior, Scratch, Tables, empty_scratch

MOST_A_TOKEN = 16  # A document lists the topics that have a sixteenth of a token, or else its leading one.


class _Reading(NamedTuple):
    document_starts: Array
    token_starts: Array
    words: Array
    starts: Array
    columns: Array
    values: Array


@inlined
def _count(r: _Reading, t: Tables, s: Scratch, document: int) -> None:
    for k in range(0, t.width, LANES):
        store(s.counts, k, splat(0))
    for token in range(r.token_starts[document], r.token_starts[document + 1]):
        row, products = r.words[token] * t.width, splat(0)
        for k in range(0, t.width, LANES):
            products = multiply_add(load(s.mixtures, k), load(t.word_weights, row + k), products)
        scale = splat(1) / sum_across(products)
        for k in range(0, t.width, LANES):
            weights = load(s.mixtures, k) * load(t.word_weights, row + k)
            store(s.counts, k, multiply_add(scale, weights, load(s.counts, k)))


@inlined
def _list(r: _Reading, s: Scratch, document: int, width: int) -> None:
    """List the document's larger counts, scaled to add up to its tokens."""
    first = at = r.starts[document]
    leader, listed = 0, 0.0
    for k in range(width):
        if s.counts[k] > np.float32(1 / MOST_A_TOKEN):
            r.columns[at], r.values[at] = k, s.counts[k]
            at, listed = at + 1, listed + s.counts[k]
    if at == first:
        for k in range(width):
            leader = k if s.counts[k] > s.counts[leader] else leader
        r.columns[at], r.values[at], at, listed = leader, 1, at + 1, 1.0
    for i in range(first, at):
        r.values[i] *= (r.token_starts[document + 1] - r.token_starts[document]) / listed
    r.starts[document + 1] = at


@kernel
def _read(reading: _Reading, entries: Entries, tables: Tables, alpha: Prior, scratch: Scratch) -> None:
    r, e, t, a, s = pointers(reading), pointers(entries), pointers(tables), pointers(alpha), pointers(scratch)
    for owner in range(len(entries.shared_user)):
        fit_owner(e, t, a, s, owner, 0, e.entry_starts[owner])
        for document in range(r.document_starts[owner], r.document_starts[owner + 1]):
            _count(r, t, s, document)
            _list(r, s, document, t.width)


def document_counts(shard: Documents, layout: Layout, tables: Tables, alpha: Prior) -> SparseRows:
    lengths = np.diff(shard.token_starts)
    most = int(np.minimum(lengths * MOST_A_TOKEN, tables.width).sum())
    rows = SparseRows(np.zeros(len(lengths) + 1, np.int64), np.empty(most, np.uint16), np.empty(most, np.float32))
    reading = _Reading(layout.document_starts, np.array(shard.token_starts), np.array(shard.words), *rows)
    scratch = empty_scratch(tables.width, entries=int(np.diff(layout.entries.entry_starts).max()))
    _read(reading, layout.entries, tables, alpha, scratch)
    return SparseRows(rows.starts, rows.columns[: rows.starts[-1]].copy(), rows.values[: rows.starts[-1]].copy())
