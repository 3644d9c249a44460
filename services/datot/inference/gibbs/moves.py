"""A round's changes to the shared counts: written by the map step, and added by the reduce step.

Each row of the table belongs to one *part*, and moves are filed by part in pages, so that threads add them
without locks. Integer sums give the same table in any order.
"""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import Pointer, inlined, kernel, pointers, prefetch, take_ticket
from datot.inference.gibbs.state import CHUNK, Scratch, Tables
from datot.inference.lanes import aligned_zeros

PAGE = 8192
MOST_A_CHUNK = 4 * CHUNK  # A token leaves and enters one word's cell and one user's.
NEXT_PAGE, NEXT_BLOCK = 0, 8  # Indices into Moves.tickets, a cache line apart.
LOOK_AHEAD = 32


class Moves(NamedTuple):
    cells: Array  # int32 pages: c adds one to Tables.counts[c], and ~c takes one away
    page_part: Array  # int32; -1 while the page is unused
    page_fill: Array  # int32
    by_slice: Array  # int32[threads, T + 1] rows
    by_topic: Array  # int64[threads] rows
    tickets: Array  # int64
    pages: int
    threads: int
    parts: int


def empty_moves(most_cells: int, slices: int, width: int, threads: int) -> Moves:
    parts = min(threads, 16)  # Each thread keeps a page open for each part.
    pages = most_cells // (PAGE - MOST_A_CHUNK) + 1 + threads * parts
    return Moves(
        cells=np.zeros(pages * PAGE + LOOK_AHEAD, np.int32),
        page_part=np.full(pages, -1, np.int32),
        page_fill=np.zeros(pages, np.int32),
        by_slice=aligned_zeros(threads * slices * width, np.int32),
        by_topic=aligned_zeros(threads * width, np.int64),
        tickets=aligned_zeros(16, np.int64),
        pages=pages,
        threads=threads,
        parts=parts,
    )


@inlined
def part_of(row: int | np.int64, parts: int) -> int | np.int64:
    return ((row * 0x9E3779B1 & 0xFFFFFFFF) * parts) >> 32


@inlined
def make_room(moves: Moves, scratch: Scratch) -> None:
    """Give every part an open page that can hold one more chunk's moves."""
    for part in range(moves.parts):
        page = scratch.page[part]
        if page < 0 or scratch.cursor[part] + MOST_A_CHUNK > (page + 1) * PAGE:
            close_page(moves, scratch, part)
            scratch.page[part] = page = take_ticket(moves.tickets, NEXT_PAGE)
            scratch.cursor[part] = page * PAGE


@inlined
def close_page(moves: Moves, scratch: Scratch, part: int) -> None:
    page = scratch.page[part]
    if page >= 0:
        moves.page_part[page], moves.page_fill[page] = part, scratch.cursor[part] - page * PAGE
        scratch.page[part] = -1


@inlined
def file_move(moves: Moves, scratch: Scratch, row: int, cell: int) -> None:
    part = part_of(row, moves.parts)
    at = scratch.cursor[part]
    moves.cells[at], scratch.cursor[part] = cell, at + 1


@inlined
def file_pair(moves: Moves, scratch: Scratch, row: np.int64, left: np.int64, entered: np.int64) -> None:
    part = part_of(row, moves.parts)
    at = scratch.cursor[part]
    moves.cells[at], moves.cells[at + 1], scratch.cursor[part] = ~left, entered, at + 2 * (left != entered)


@inlined
def take_page(moves: Moves, page: int, part: int) -> range:
    """Where a page's moves are, if it is this part's. It is then free for the next round."""
    if moves.page_part[page] != part:
        return range(0)
    moves.page_part[page] = -1
    return range(page * PAGE, page * PAGE + moves.page_fill[page])


@inlined
def read_move(moves: Moves, i: int, table: Pointer) -> tuple[int, int]:
    """A move's cell, and 1 or -1. The table's cell for a later move is requested from memory."""
    soon, sign = moves.cells[i + LOOK_AHEAD], moves.cells[i] >> 31
    prefetch(table, soon ^ (soon >> 31))
    return moves.cells[i] ^ sign, sign | 1


@kernel
def add_moves(tables: Tables, moves: Moves, part: int) -> None:
    """Add one part of the moves to the tables, and clear it for the next round."""
    t, m = pointers(tables), pointers(moves)
    for page in range(m.pages):
        for i in take_page(m, page, part):
            cell, step = read_move(m, i, t.counts)
            t.counts[cell] += step
    first, last = t.slices * part // m.parts * t.width, t.slices * (part + 1) // m.parts * t.width
    for thread in range(m.threads):
        for cell in range(first, last):
            t.slice_counts[cell] += m.by_slice[thread * t.slices * t.width + cell]
            m.by_slice[thread * t.slices * t.width + cell] = 0
    if part == 0:
        m.tickets[NEXT_PAGE] = m.tickets[NEXT_BLOCK] = 0
        for cell in range(m.threads * t.width):
            t.topic_counts[cell % t.width] += m.by_topic[cell]
            m.by_topic[cell] = 0
