"""Documents' and bylines' topics, averaged over saved assignments."""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array, SparseRows, starts_of
from datot.inference.compiled import kernel, pointers, prefetch


class _Grouping(NamedTuple):
    token_starts: Array
    row_starts: Array  # each document's rows
    position: Array  # each token's row in the two arrays below
    topics: Array  # uint16[N, samples]
    ranks: Array  # uint16[N, samples]: which of its document's rows a token counts in; unread if there is one
    sums: Array  # int64 zeros: K for each of a document's rows
    starts: Array
    columns: Array
    values: Array
    samples: int
    width: int


@kernel
def _group(grouping: _Grouping) -> None:
    g, filled, last = pointers(grouping), 0, len(grouping.position) - 1
    for document in range(len(grouping.token_starts) - 1):
        rows = g.row_starts[document + 1] - g.row_starts[document]
        for token in range(g.token_starts[document], g.token_starts[document + 1] if rows else 0):
            prefetch(g.topics, g.position[min(token + 16, last)] * g.samples)
            for i in range(g.position[token] * g.samples, (g.position[token] + 1) * g.samples):
                g.sums[(g.ranks[i] * g.width if rows > 1 else 0) + g.topics[i]] += 1
        for row in range(rows):
            for k in range(g.width):
                count = g.sums[row * g.width + k]
                g.columns[filled], g.values[filled], g.sums[row * g.width + k] = k, count, 0
                filled += count > 0
            g.starts[g.row_starts[document] + row + 1] = filled


def mean_counts(
    token_starts: Array, row_starts: Array, position: Array, topics: Array, ranks: Array, width: int
) -> SparseRows:
    """Mean tokens by topic in each of the documents' rows. The arguments are those of `_Grouping`."""
    rows, samples = np.diff(row_starts), topics.shape[1]
    most = int(np.minimum(np.diff(token_starts) * samples, rows * width).sum()) + 1
    result = SparseRows(np.zeros(row_starts[-1] + 1, np.int64), np.empty(most, np.uint16), np.empty(most, np.float32))
    sums = np.zeros(rows.max() * width, np.int64)
    inputs = (np.array(token_starts), np.array(row_starts), position, topics.ravel(), ranks.ravel())
    _group(_Grouping(*inputs, sums, *result, samples, width))
    filled = result.starts[-1]
    return SparseRows(result.starts, result.columns[:filled].copy(), result.values[:filled] / np.float32(samples))


def split_evenly(documents: SparseRows, byline_starts: Array) -> SparseRows:
    """Give each author an equal part of a document."""
    authors = np.diff(byline_starts)
    if (authors == 1).all():
        return documents
    document = np.repeat(np.arange(len(authors)), authors)
    lengths = np.diff(documents.starts)[document]
    starts = starts_of(lengths)
    cells = np.arange(starts[-1]) + np.repeat(documents.starts[document] - starts[:-1], lengths)
    parts = np.repeat(authors[document].astype(np.float32), lengths)
    return SparseRows(starts, documents.columns[cells], documents.values[cells] / parts)
