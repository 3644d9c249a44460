"""One process's shards, laid end to end for the kernels, with the memory that its threads work in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from datot.arrays import Array, starts_of
from datot.inference.engine import Documents, Host, Problem
from datot.inference.gibbs.conditional import LOOK_AHEAD
from datot.inference.gibbs.layout import Layout, lay_out
from datot.inference.gibbs.moves import Moves, empty_moves
from datot.inference.gibbs.start import assign_at_random
from datot.inference.gibbs.state import CHUNK, LIGHT, OWN, SHARED, TEAM, Scratch, Tokens, row_width
from datot.inference.lanes import LANES, aligned_zeros
from datot.inference.randomness import sweep_key


@dataclass(frozen=True)
class Partition:
    tokens: Tokens
    spans: dict[int, slice]  # each shard's tokens
    own_spans: dict[int, slice]  # each shard's cells of Tokens.own_counts
    own_lead: Array  # uint16, as Tokens.own_counts: see `momentum`
    shards_with_teams: set[int]
    light_rows: int  # the most owners in a light block
    scratch: list[Scratch]  # by thread
    moves: Moves
    host: Host


def load_partition(problem: Problem, shards: Sequence[int], fetch: Callable[[int], Documents], host: Host) -> Partition:
    """Lay the shards out, and give each token its first topic and seat."""
    width, rounds = row_width(problem.topics), problem.rounds
    starts = starts_of(np.array([problem.shard_tokens[shard] for shard in shards]))
    spans = {shard: slice(starts[i], starts[i + 1]) for i, shard in enumerate(shards)}
    word, topic, seat = (host.zeros(starts[-1] + LOOK_AHEAD, kind) for kind in (np.uint32, np.uint16, np.uint16))

    def place(shard: int) -> Layout:
        layout, span = lay_out(fetch(shard), problem), spans[shard]
        word[span], seat[span] = layout.word, layout.seat
        nothing = np.empty(0)  # The per-token arrays of all shards together would double the memory.
        return layout._replace(word=nothing, seat=nothing, position=nothing)

    layouts = list(host.each(place, shards))

    def joined(name: str) -> Array:
        return np.concatenate([getattr(layout, name) for layout in layouts])

    kind, block_round = joined("block_kind"), joined("block_round")
    own_starts = starts_of(np.array([layout.own_rows for layout in layouts]))
    for layout, own_start in zip(layouts, own_starts, strict=False):
        layout.seat_row[np.repeat(layout.block_kind == OWN, layout.block_seats)] += own_start
    schedule = [np.flatnonzero((kind != LIGHT) | (block_round == round)) for round in range(rounds)]
    tokens = Tokens(
        word=word,
        topic=topic,
        seat=seat,
        seat_row=joined("seat_row"),
        seat_slice=joined("seat_slice"),
        seat_rank=np.append(joined("seat_rank"), np.uint16(0)),
        step_starts=starts_of(joined("step_sizes")),
        block_steps=starts_of(joined("block_steps")),
        block_seats=starts_of(joined("block_seats")),
        block_kind=kind,
        block_stream=np.repeat((np.array(shards) << 40) - starts[:-1], [len(layout.block_kind) for layout in layouts]),
        schedule=np.concatenate(schedule),
        round_starts=starts_of(np.array([len(blocks) for blocks in schedule])),
        own_counts=aligned_zeros(own_starts[-1] * width, np.int32),
    )
    assign_at_random(tokens, sweep_key(problem.seed, 0), problem.topics + problem.spare_topics)
    block_tokens = np.diff(tokens.step_starts[tokens.block_steps])
    cells = np.where(kind == LIGHT, block_tokens, -(-block_tokens // rounds)) * np.where(kind >= SHARED, 4, 2)
    most_cells = max(int(cells[blocks].sum()) for blocks in schedule)
    seats = int(np.diff(tokens.block_seats).max())
    light_rows = int(tokens.seat_row[tokens.block_seats[1:] - 1][kind == LIGHT].max(initial=0)) + 1
    moves = empty_moves(most_cells, len(problem.slice_positions) + 1, width, host.threads)
    scratch = [_scratch(width, seats, light_rows, moves.parts) for _ in range(host.threads)]
    with_teams = {shard for shard, layout in zip(shards, layouts, strict=True) if TEAM in layout.block_kind}
    own_spans = {shard: slice(*own_starts[i : i + 2] * width) for i, shard in enumerate(shards)}
    own_lead = np.zeros(len(tokens.own_counts) * bool(problem.momentum_sweeps), np.uint16)
    return Partition(tokens, spans, own_spans, own_lead, with_teams, light_rows, scratch, moves, host)


def team_sizes(layout: Layout) -> Array:
    """The size of each token's team."""
    team_starts = np.flatnonzero(layout.seat_rank == 0)
    sizes = np.zeros(len(layout.seat_rank), np.uint64)
    sizes[team_starts] = np.diff(team_starts, append=len(sizes))
    block_tokens = np.diff(starts_of(layout.step_sizes)[starts_of(layout.block_steps)])
    return np.asarray(sizes[np.repeat(starts_of(layout.block_seats)[:-1], block_tokens) + layout.seat])


def in_same_teams(tokens: Tokens, span: slice, seats: Array) -> bool:
    """Whether these seats leave each token of a shard in the team that it has now."""
    block_starts = tokens.step_starts[tokens.block_steps]
    first, end = np.searchsorted(block_starts, [span.start, span.stop])
    first_seats = np.repeat(tokens.block_seats[first:end], np.diff(block_starts[first : end + 1]))
    now, then = first_seats + tokens.seat[span], np.minimum(first_seats + seats, len(tokens.seat_rank) - 1)
    return bool((now - tokens.seat_rank[now] == then - tokens.seat_rank[then]).all())


def _scratch(width: int, seats: int, light_rows: int, parts: int) -> Scratch:
    def floats(size: int) -> Array:
        return aligned_zeros(size, np.float32)

    def integers(size: int) -> Array:
        return aligned_zeros(size, np.int32)

    page = aligned_zeros(parts, np.int64)
    page[:] = -1
    return Scratch(
        scale=floats(width),
        scale_gain=floats(width),
        light_counts=integers(light_rows * width),
        seen=aligned_zeros(seats, np.uint8),
        teams=integers(seats + 1),
        slot_of=integers(seats),
        mixture=floats(seats * width),
        interest=floats(seats * width),
        share=floats(seats),
        own_share=floats(seats),
        own_gain=floats(seats),
        first_slot=integers(seats),
        last_slot=integers(seats),
        time_row=integers(seats),
        partial_sums=floats(LANES * width),
        lane_sums=floats(LANES * LANES),
        stay=floats(LANES),
        uniform=floats(2 * CHUNK),
        new_topic=integers(CHUNK),
        new_seat=integers(CHUNK),
        moved=integers(CHUNK),
        cursor=aligned_zeros(parts, np.int64),
        page=page,
    )
