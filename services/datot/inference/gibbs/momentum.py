"""Momentum for a chain's first sweeps: a count that has just grown is drawn against as if it had grown twice as much.

    lead = max(0, n after the last sweep − n before it)        a sweep sees n + lead

On long texts, topics and mixtures pull each other the same way for many sweeps, and this about halves their number.
The lead is taken out again after the sweep, so whatever is measured, averaged or saved is a true count.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import kernel, pointers
from datot.inference.engine import Host
from datot.inference.gibbs.parameters import GibbsGlobals
from datot.inference.gibbs.partition import Partition

MOST_LEAD = 2**16 - 1
PART_CELLS = 2**20  # A thread takes about this many at a time.


class _Part(NamedTuple):
    counts: Array  # int32 rows
    lead: Array  # uint16 rows
    before: Array  # uint16 rows: the low bits of the counts, which are enough to tell how much they grow
    totals: Array  # int64[width]: what each column gains
    width: int


@kernel
def _add_lead(part: _Part) -> None:
    p = pointers(part)
    for row in range(0, len(part.counts), p.width):
        for k in range(p.width):
            count, lead = p.counts[row + k], p.lead[row + k]
            p.before[row + k], p.counts[row + k] = count, count + lead
            p.totals[k] += lead


@kernel
def _renew_lead(part: _Part) -> None:
    p = pointers(part)
    for cell in range(len(part.counts)):
        count = p.counts[cell] - p.lead[cell]
        p.counts[cell], p.lead[cell] = count, max(np.int16(count - p.before[cell]), np.int16(0))


@contextmanager
def _leading(counts: Array, lead: Array, totals: Array, host: Host) -> Iterator[None]:
    """Add the lead to a table and to its columns' totals for one sweep, and then put the next lead in its place."""
    width, before = len(totals), np.empty_like(lead)
    step = PART_CELLS // width * width
    cells = [slice(start, start + step) for start in range(0, len(counts), step)]
    parts = [_Part(counts[each], lead[each], before[each], np.zeros_like(totals), width) for each in cells]
    list(host.each(_add_lead, parts))
    added = sum(part.totals for part in parts)
    totals += added
    yield
    totals -= added
    list(host.each(_renew_lead, parts))


@contextmanager
def momentum(globals: GibbsGlobals, local: Partition | None, again: bool) -> Iterator[None]:
    """One sweep with the lead in every stored row. The leads are dropped unless the next sweep has them `again`."""
    tables, host = globals.tables, local.host if local else Host()
    if not len(globals.lead):
        globals.lead = np.zeros(len(tables.counts), np.uint16)
    words, unused = tables.words * tables.width, np.zeros(tables.width, np.int64)
    with ExitStack() as stack:
        stack.enter_context(_leading(tables.counts[:words], globals.lead[:words], tables.topic_counts, host))
        stack.enter_context(_leading(tables.counts[words:], globals.lead[words:], unused, host))
        if local:
            stack.enter_context(_leading(local.tokens.own_counts, local.own_lead, unused, host))
        yield
    if not again:
        globals.lead = np.zeros(0, np.uint16)
        if local:
            local.own_lead[:] = 0
