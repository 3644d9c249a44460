"""The kernel that finds the fields of a log's lines."""

import numpy as np
from numba import njit, types

from datot.arrays import Array
from datot.kernel_cache import cached_njit

LINE_FEED, SPACE, TAB, QUOTE, COMMA, BACKSLASH = b'\n \t",\\'
_memchr = types.ExternalFunction("memchr", types.uintp(types.uintp, types.intc, types.uintp))


@njit(inline="always")
def _find(utf8: Array, byte: int, start: int, end: int) -> int:
    """The first place of a byte in utf8[start:end], or else end."""
    address = np.int64(utf8.ctypes.data)
    found = np.int64(_memchr(np.uintp(address + start), np.intc(byte), np.uintp(end - start)))
    return int(found - address) if found else end


@njit(inline="always")
def _after(utf8: Array, at: int, end: int, literals: Array, first: int, last: int) -> int:
    """Where literals[first:last] ends if it stands at `at`, or else -1. A space matches a run of spaces."""
    for place in range(first, last):
        if at == end or utf8[at] != literals[place]:
            return -1
        at += 1
        while literals[place] == SPACE and at < end and utf8[at] == SPACE:
            at += 1
    return at


@cached_njit(_nrt=False)
def split_lines(
    utf8: Array, literals: Array, literal_starts: Array, is_list: Array, edges: Array, found: Array, feeds: Array
) -> None:
    """Set edges[f, 0 and 1, i] to the start and end of field f in line i, and found[i] to its number of whole fields.

    Literal f comes before field f. A field that the line lacks is empty, and one that it cuts reaches the line's end.
    In a field that `is_list`, ", " does not part fields.
    """
    fields = len(edges)
    at = 0
    for line in range(len(found)):
        end = feeds[line] = _find(utf8, LINE_FEED, at, len(utf8))
        while at < end and utf8[at] == SPACE:
            at += 1
        at = _after(utf8, at, end, literals, 0, literal_starts[1])
        whole = 0
        for field in range(fields):
            if at < 0:
                edges[field, 0, line] = edges[field, 1, line] = end
                continue
            first, last = literal_starts[field + 1], literal_starts[field + 2]
            edges[field, 0, line] = start = at
            if first == last:  # The last field ends where further ones begin.
                separator = TAB if field and literals[first - 1] == TAB else SPACE
                edges[field, 1, line] = _find(utf8, separator, at, end)
                whole += 1
                continue
            while True:
                stop = _find(utf8, literals[first], at, end)
                escapes = 0
                while literals[first] == QUOTE and stop - escapes > start and utf8[stop - escapes - 1] == BACKSLASH:
                    escapes += 1
                inside = escapes % 2 == 1 or (is_list[field] and stop > start and utf8[stop - 1] == COMMA)
                at = -1 if inside else _after(utf8, stop, end, literals, first, last)
                if at >= 0 or stop >= end - 1:
                    break
                at = stop + 1
                while literals[first] == SPACE and at < end and utf8[at] == SPACE:  # The whole run has been tried.
                    at += 1
            edges[field, 1, line] = stop
            whole += at >= 0 or (stop < end and not inside)
        found[line] = whole
        at = end + 1
