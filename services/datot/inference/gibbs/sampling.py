"""The map step: redraw one round's tokens against frozen tables, and report their moves."""

import numpy as np

from datot.inference.compiled import Pointer, inlined, kernel, pointers, take_ticket
from datot.inference.gibbs.conditional import draw_seats, draw_topics, mix, scale_topics
from datot.inference.gibbs.moves import NEXT_BLOCK, Moves, close_page, file_move, file_pair, make_room
from datot.inference.gibbs.state import CHUNK, LIGHT, OWN, SHARED, TEAM, Scratch, Tables, Tokens
from datot.inference.lanes import LANES, splat, store
from datot.inference.randomness import uniforms

TOKENS_A_MIX = 6  # Mixing one seat costs about as much as looking up this many tokens' teams.


@inlined
def rebuild_light_counts(tokens: Tokens, block: int, width: int, n_ak: Pointer) -> None:
    seats = tokens.block_seats[block]
    for cell in range(0, (tokens.seat_row[tokens.block_seats[block + 1] - 1] + 1) * width, LANES):
        store(n_ak, cell, splat(0))
    for i in range(tokens.step_starts[tokens.block_steps[block]], tokens.step_starts[tokens.block_steps[block + 1]]):
        n_ak[tokens.seat_row[seats + tokens.seat[i]] * width + tokens.topic[i]] += 1


@inlined
def list_teams(tokens: Tokens, scratch: Scratch, block: int, step: int) -> int:
    """Put the teams that have a token in this step, and perhaps others, in scratch.teams. Return how many."""
    seats, teams = tokens.block_seats[block], 0
    size, first, end = tokens.block_seats[block + 1] - seats, tokens.step_starts[step], tokens.step_starts[step + 1]
    if end - first >= TOKENS_A_MIX * size:
        for seat in range(size):
            scratch.teams[teams] = seat
            teams += tokens.seat_rank[seats + seat] == 0
        return teams
    for i in range(first, end):
        team = np.int64(tokens.seat[i]) - tokens.seat_rank[seats + tokens.seat[i]]
        scratch.teams[teams] = team
        teams += 1 - scratch.seen[team]
        scratch.seen[team] = 1
    return teams


@inlined
def mix_step(tokens: Tokens, tables: Tables, scratch: Scratch, n_ak: Pointer, block: int, step: int) -> None:
    """Fill the slots that this step's tokens use."""
    seats, slot = tokens.block_seats[block], 0
    for i in range(list_teams(tokens, scratch, block, step)):
        team, size = scratch.teams[i], 1
        scratch.seen[team], scratch.slot_of[team] = 0, slot
        while tokens.seat_rank[seats + team + size] != 0:
            scratch.slot_of[team + size] = slot + size
            size += 1
        mix(tokens, tables, scratch, n_ak, seats + team, size, slot)
        slot += size


@inlined
def reassign(
    tokens: Tokens, tables: Tables, scratch: Scratch, moves: Moves, n_ak: Pointer, thread: int,
    block: int, first: int, count: int,
) -> None:  # fmt: skip
    """Give a chunk's tokens their new assignments. Own rows change now, and shared rows when the round ends."""
    width, kind, seats, moved = tables.width, tokens.block_kind[block], tokens.block_seats[block], 0
    for i in range(count):
        scratch.moved[moved] = i
        changed = scratch.new_topic[i] != tokens.topic[first + i]
        if kind == TEAM:
            changed |= scratch.new_seat[i] != tokens.seat[first + i]
        moved += changed
    make_room(moves, scratch)
    for j in range(moved):
        i = scratch.moved[j]
        word, seat = np.int64(tokens.word[first + i]), seats + tokens.seat[first + i]
        old, new, row = np.int64(tokens.topic[first + i]), scratch.new_topic[i], tokens.seat_row[seat]
        tokens.topic[first + i] = new
        file_pair(moves, scratch, word, word * width + old, word * width + new)
        by_slice = (thread * tables.slices + tokens.seat_slice[seat]) * width
        moves.by_slice[by_slice + old] -= 1
        moves.by_slice[by_slice + new] += 1
        if kind < SHARED:
            n_ak[row * width + old] -= 1
            n_ak[row * width + new] += 1
            continue
        file_move(moves, scratch, row, ~(row * width + old))
        if kind == TEAM:
            tokens.seat[first + i] = scratch.new_seat[i]
            row = tokens.seat_row[seats + scratch.new_seat[i]]
        file_move(moves, scratch, row, row * width + new)


@kernel
def sample_round(
    tokens: Tokens, tables: Tables, scratch: Scratch, moves: Moves, key: np.uint64, round: int, thread: int
) -> None:
    """Sample blocks of this round until none is left. Any number of threads can share the work."""
    t, g, s, m = pointers(tokens), pointers(tables), pointers(scratch), pointers(moves)
    scale_topics(g, s)
    while True:
        turn = t.round_starts[round] + take_ticket(m.tickets, NEXT_BLOCK)
        if turn >= t.round_starts[round + 1]:
            break
        block = t.schedule[turn]
        kind = t.block_kind[block]
        first_step = t.block_steps[block] + round
        end_step = first_step + 1
        n_ak = t.own_counts if kind == OWN else g.counts
        if kind == LIGHT:  # All of its steps fall in one round.
            first_step, end_step, n_ak = t.block_steps[block], t.block_steps[block + 1], s.light_counts
            rebuild_light_counts(t, block, g.width, n_ak)
        for step in range(first_step, end_step):
            mix_step(t, g, s, n_ak, block, step)
            for first in range(t.step_starts[step], t.step_starts[step + 1], CHUNK):
                count, position = min(CHUNK, t.step_starts[step + 1] - first), t.block_stream[block] + first
                for i in range(count):
                    s.uniform[i], s.uniform[CHUNK + i] = uniforms(key, position + i)
                draw_topics(t, g, s, first, count)
                if kind == TEAM:
                    draw_seats(t, g, s, first, count)
                reassign(t, g, s, m, n_ak, thread, block, first, count)
    for part in range(m.parts):
        close_page(m, s, part)
    for time_slice in range(thread * g.slices, (thread + 1) * g.slices):
        for k in range(g.width):
            m.by_topic[thread * g.width + k] += m.by_slice[time_slice * g.width + k]
