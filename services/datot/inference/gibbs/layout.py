"""The order in which a shard's tokens are visited. It depends on the shard and the options alone.

Seats are grouped into *blocks* whose mixtures fit in the cache together. A block's tokens are sorted by word and
dealt to its steps like cards, so that repeats of a word are drawn at different moments, while a step still reads
the word table in order. A block takes one step a round, except that a light block takes all of them in one.
"""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array, starts_of
from datot.inference.compiled import kernel, pointers
from datot.inference.engine import Documents, Problem
from datot.inference.gibbs.state import LIGHT, OWN, SHARED, TEAM, row_width

LIGHT_STEPS = 16
LIGHT_BYTES = 32 * 1024  # Of mixtures in a step, so that they stay in the first-level cache.
HEAVY_BYTES = 256 * 1024  # The same, for the second.
STEP_TOKENS = 4096


class Layout(NamedTuple):
    """One shard's part of `Tokens`, with offsets and own rows counted from the shard's start."""

    word: Array
    seat: Array  # each token's team, as its first seat
    seat_row: Array
    seat_slice: Array
    seat_rank: Array
    step_sizes: Array
    block_steps: Array  # how many
    block_seats: Array  # how many
    block_kind: Array
    block_round: Array  # of a light block
    own_rows: int
    position: Array  # int32[N]: where each of the shard's tokens went


class _Deal(NamedTuple):
    token_starts: Array
    words: Array
    document_hand: Array  # Tokens of one hand go to its steps in turn.
    document_seat: Array
    hand_first_step: Array
    hand_mask: Array  # its number of steps, a power of two, less one
    hand_dealt: Array
    word_cursor: Array
    step_cursor: Array
    sorted_token: Array
    sorted_document: Array
    word: Array
    seat: Array
    position: Array


@kernel
def _deal(deal: _Deal) -> None:
    d, tokens = pointers(deal), len(deal.words)
    for document in range(len(deal.document_hand)):
        for token in range(d.token_starts[document], d.token_starts[document + 1]):
            at = d.word_cursor[d.words[token]]
            d.sorted_token[at], d.sorted_document[at], d.word_cursor[d.words[token]] = token, document, at + 1
    word = 0
    for i in range(tokens):
        while d.word_cursor[word] <= i:
            word += 1
        document = d.sorted_document[i]
        hand = d.document_hand[document]
        step = d.hand_first_step[hand] + (d.hand_dealt[hand] & d.hand_mask[hand])
        at = d.step_cursor[step]
        d.hand_dealt[hand] += 1
        d.step_cursor[step] = at + 1
        d.word[at], d.seat[at], d.position[d.sorted_token[i]] = word, d.document_seat[document], at


def _runs(begins: Array) -> tuple[Array, Array]:
    """Each element's run, and each run's first element, given where runs begin."""
    return np.cumsum(begins) - 1, np.flatnonzero(begins)


def _changes(values: Array) -> Array:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _ranks(sizes: Array) -> Array:
    """0, 1, ... within each of consecutive runs."""
    starts = starts_of(sizes)
    return np.asarray(np.arange(starts[-1]) - np.repeat(starts[:-1], sizes))


def _sum_by(keys: Array, values: Array, size: int) -> Array:
    return np.bincount(keys, values, size).astype(np.int64)


def lay_out(shard: Documents, problem: Problem) -> Layout:
    width, rounds, lengths = row_width(problem.topics), problem.rounds, np.diff(shard.token_starts)
    team_size = np.diff(shard.byline_starts) * problem.by_user
    authors = np.append(shard.authors, -1)
    leader = np.where(team_size > 0, authors[shard.byline_starts[:-1]], -1)
    shared = (leader >= 0) & (leader < problem.shared_users)

    # A lone author's adjacent documents in one slice are one team. A unit is what cannot span blocks.
    new_owner = _changes(np.where(team_size == 1, leader, -1 - np.arange(len(leader))))
    new_team = new_owner | _changes(shard.slices)
    document_team, team_document = _runs(new_team)
    team_unit, unit_team = _runs((new_owner | shared)[team_document])
    team_seats, team_tokens = np.maximum(team_size[team_document], 1), np.add.reduceat(lengths, team_document)
    unit_seats, unit_tokens = np.add.reduceat(team_seats, unit_team), np.add.reduceat(team_tokens, unit_team)
    unit_document = team_document[unit_team]
    kind = np.select(
        [team_size[unit_document] > 1, shared[unit_document], unit_tokens >= max(width // 2, rounds)],
        [TEAM, SHARED, OWN],
        LIGHT,
    )
    light = kind == LIGHT
    unit_round = np.where(light, np.cumsum(light) % rounds, 0)

    # Like units go together, so that loops over steps and over co-authors have lengths that the CPU predicts.
    order = np.lexsort((np.select([light, kind == TEAM], [unit_tokens, unit_seats]), unit_round, kind))
    step_slots = np.add.reduceat(team_seats * np.minimum(team_tokens, rounds), unit_team) / rounds
    fill = np.where(
        light,
        np.minimum(unit_seats, 2) / np.clip(LIGHT_BYTES // (4 * width), 16, 128),
        np.maximum(step_slots / np.clip(HEAVY_BYTES // (4 * width), 16, 512), unit_tokens / (rounds * STEP_TOKENS)),
    )[order]
    new_block = _changes((np.cumsum(fill) - fill).astype(np.int64)) | _changes((kind * rounds + unit_round)[order])
    sorted_block, block_start = _runs(new_block)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    unit_block, blocks = sorted_block[place], len(block_start)
    block_kind, block_seats = kind[order[block_start]], _sum_by(unit_block, unit_seats, blocks)
    longest = np.maximum.reduceat(unit_tokens[order], block_start)
    block_steps = np.where(block_kind == LIGHT, np.minimum(longest, LIGHT_STEPS), rounds)

    team_order = np.argsort(place[team_unit], kind="stable")
    team_seat = np.empty_like(team_order)
    team_seat[team_order] = starts_of(team_seats[team_order])[:-1]
    seat_team, seat_rank = np.repeat(team_order, team_seats[team_order]), _ranks(team_seats[team_order])
    seat_unit, seat_document = team_unit[seat_team], team_document[seat_team]
    unit_row = np.where(light, place - block_start[unit_block], np.cumsum(kind == OWN) - 1)
    shared_row = problem.words + authors[shard.byline_starts[seat_document] + seat_rank]

    # A light owner's tokens are one hand, and so are all the tokens of any other block.
    unit_hand = np.where(light, blocks + np.arange(len(light)), unit_block)
    hand_block = np.concatenate([np.arange(blocks), unit_block])
    hand_tokens = _sum_by(unit_hand, unit_tokens, len(hand_block))
    hand_period = np.where(block_kind[hand_block] == LIGHT, LIGHT_STEPS, rounds)
    hand_dealt = np.concatenate([starts_of(hand_tokens[:blocks])[:-1], np.zeros_like(unit_block)])
    hand_first_step = starts_of(block_steps)[hand_block]
    cards = np.minimum(hand_tokens, hand_period)
    hand, card = np.repeat(np.arange(len(cards)), cards), _ranks(cards)
    step_sizes = _sum_by(
        hand_first_step[hand] + (hand_dealt[hand] + card) % hand_period[hand],
        -((card - hand_tokens[hand]) // hand_period[hand]),
        block_steps.sum(),
    )

    tokens = len(shard.words)
    deal = _Deal(
        token_starts=np.array(shard.token_starts),
        words=np.require(shard.words, np.uint32, ["C", "W"]),
        document_hand=unit_hand[team_unit[document_team]],
        document_seat=(team_seat - starts_of(block_seats)[unit_block[team_unit]])[document_team],
        hand_first_step=hand_first_step,
        hand_mask=hand_period - 1,
        hand_dealt=hand_dealt,
        word_cursor=starts_of(np.bincount(shard.words)),
        step_cursor=starts_of(step_sizes),
        sorted_token=np.empty(tokens, np.int32),
        sorted_document=np.empty(tokens, np.int32),
        word=np.empty(tokens, np.uint32),
        seat=np.empty(tokens, np.uint16),
        position=np.empty(tokens, np.int32),
    )
    _deal(deal)
    return Layout(
        word=deal.word,
        seat=deal.seat,
        seat_row=np.where(kind[seat_unit] >= SHARED, shared_row, unit_row[seat_unit]).astype(np.int32),
        seat_slice=shard.slices[seat_document].astype(np.uint16),
        seat_rank=seat_rank.astype(np.uint16),
        step_sizes=step_sizes,
        block_steps=block_steps,
        block_seats=block_seats,
        block_kind=block_kind.astype(np.uint8),
        block_round=unit_round[order[block_start]],
        own_rows=int((kind == OWN).sum()),
        position=deal.position,
    )
