"""The collapsed Gibbs conditional (equations 1-3 of the D-AToT paper), with the token's own assignment left out:

    p(a, k)  ∝  (n_wk + β) / (n_k + Vβ)  ·  weight_a (n_ak + α_k) / (n_a + Σα)  ·  Beta(t; ψ_k) ^ time_weight

`mix` sums everything but (n_wk + β) over the co-authors, once for all the tokens of a seat. `draw_topics` then
draws k, and `draw_seats` draws a given k.
"""

import numpy as np

from datot.inference.compiled import Pointer, inlined, prefetch
from datot.inference.gibbs.state import CHUNK, Scratch, Tables, Tokens
from datot.inference.lanes import LANES, gather, lane_numbers, load, multiply_add, splat, store, transpose, where

ZERO, ONE = np.float32(0), np.float32(1)
JUST_UNDER_ONE = np.float32(1 - 2.0**-23)
LOOK_AHEAD = 8  # How many tokens early a word's row is requested from memory.


@inlined
def scale_topics(tables: Tables, scratch: Scratch) -> None:
    smoothing, tokens = tables.words * np.float64(tables.beta), 0
    for k in range(tables.topics):
        tokens += tables.topic_counts[k]
    for k in range(tables.topics):
        n_k = tables.topic_counts[k]
        # The numerator keeps products far from underflow.
        scratch.scale[k] = (tokens / tables.topics + smoothing) / (n_k + smoothing)
        scratch.scale_gain[k] = (n_k + smoothing) / (n_k - (n_k > 0) + smoothing)


@inlined
def author_weight(scheme: int, rank: int, size: int) -> np.float32:
    if scheme == 1:
        return ONE / np.float32(rank + 1)
    return np.float32(2) if scheme == 2 and (rank == 0 or rank == size - 1) else ONE


@inlined
def mix(tokens: Tokens, tables: Tables, scratch: Scratch, n_ak: Pointer, seat: int, size: int, slot: int) -> None:
    """Fill a slot for each seat of a team: the mixture that a token now at that seat sees."""
    width, time_row = tables.width, tokens.seat_slice[seat] * tables.width
    if size == 1:  # A lone author's weight and total cancel.
        row = tokens.seat_row[seat] * width
        scratch.own_share[slot], scratch.time_row[slot] = ONE, time_row
        for k in range(0, width, LANES):
            factor = load(scratch.scale, k) * load(tables.time_factor, time_row + k)
            store(scratch.mixture, slot * width + k, (load(n_ak, row + k) + load(tables.alpha, k)) * factor)
        return
    for a in range(size):
        row, n_a = tokens.seat_row[seat + a] * width, 0
        for k in range(width):
            n_a += n_ak[row + k]
        weight = author_weight(tables.author_weights, a, size)
        scratch.share[slot + a] = weight / (np.float32(n_a) + tables.alpha_sum)
        scratch.own_share[slot + a] = weight / (np.float32(n_a - (n_a > 0)) + tables.alpha_sum)
        scratch.own_gain[slot + a] = scratch.own_share[slot + a] / scratch.share[slot + a] - ONE
        scratch.first_slot[slot + a], scratch.last_slot[slot + a] = slot, slot + size - 1
        scratch.time_row[slot + a] = time_row
    for k in range(0, width, LANES):
        alpha, factor = load(tables.alpha, k), load(scratch.scale, k) * load(tables.time_factor, time_row + k)
        team = splat(ZERO)
        for a in range(size):
            interest = load(n_ak, tokens.seat_row[seat + a] * width + k) + alpha
            team = multiply_add(interest, splat(scratch.share[slot + a]), team)
            store(scratch.interest, (slot + a) * width + k, team)
        for a in range(size):
            interest = load(n_ak, tokens.seat_row[seat + a] * width + k) + alpha
            gain = splat(scratch.own_share[slot + a] - scratch.share[slot + a])
            store(scratch.mixture, (slot + a) * width + k, multiply_add(interest, gain, team) * factor)


@inlined
def weigh(tokens: Tokens, tables: Tables, scratch: Scratch, token: int, ahead: int, lane: int) -> None:
    """Sum one token's weights of topics k, k + 16, k + 32, ... for each k below 16. Its own topic is kept apart."""
    width, z, slot = tables.width, np.int64(tokens.topic[token]), scratch.slot_of[tokens.seat[token]]
    row, next_row, mixture = tokens.word[token] * width, tokens.word[ahead] * width, slot * width
    beta, own_topic = splat(tables.beta), splat(np.float32(z))
    topics, running = lane_numbers(), splat(ZERO)
    for k in range(0, width, LANES):
        prefetch(tables.counts, next_row + k)
        added = multiply_add(load(tables.counts, row + k) + beta, load(scratch.mixture, mixture + k), running)
        running = where(topics != own_topic, added, running)
        store(scratch.partial_sums, lane * width + k, running)
        topics = topics + splat(np.float32(LANES))
    store(scratch.lane_sums, lane * LANES, running)
    itself = scratch.own_share[slot] * (scratch.scale[z] * tables.time_factor[scratch.time_row[slot] + z])
    others = (scratch.mixture[mixture + z] - itself) * scratch.scale_gain[z]
    scratch.stay[lane] = (np.float32(np.int32(tables.counts[row + z] - 1)) + tables.beta) * (
        others if others > ZERO else ZERO
    )


@inlined
def pick(scratch: Scratch, width: int, first: int) -> None:
    """Invert sixteen weighed tokens' distributions at once: find k mod 16, and then k. A token that stays gets -1."""
    transpose(scratch.lane_sums)
    moving = splat(ZERO)
    for k in range(LANES):
        moving = moving + load(scratch.lane_sums, k * LANES)
    target = (moving + load(scratch.stay, 0)) * load(scratch.uniform, first)

    topic, below, passed, found = splat(ZERO), splat(ZERO), splat(ZERO), splat(ZERO)
    for k in range(LANES):
        weight, reached = load(scratch.lane_sums, k * LANES), passed <= target
        topic, below = where(reached, splat(np.float32(k)), topic), where(reached, passed, below)
        found, passed = where(reached, weight, found), passed + weight
    # Rounding must not carry the search past the last topic that has weight.
    rest, most = target - below, found * splat(JUST_UNDER_ONE)
    rest = where(rest <= most, rest, most)

    rows, vectors = lane_numbers() * splat(np.float32(width)), width // LANES
    while vectors > 1:
        half = vectors // 2
        last_skipped = gather(scratch.partial_sums, rows + topic + splat(np.float32((half - 1) * LANES)))
        topic = where(last_skipped <= rest, topic + splat(np.float32(half * LANES)), topic)
        vectors -= half
    store(scratch.new_topic, first, where(moving <= target, splat(-ONE), topic))


@inlined
def draw_topics(tokens: Tokens, tables: Tables, scratch: Scratch, first: int, count: int) -> None:
    """Fill scratch.new_topic for `count` tokens from `first`, given scratch.uniform."""
    for group in range(0, count, LANES):
        for lane in range(min(LANES, count - group)):
            token = first + group + lane
            weigh(tokens, tables, scratch, token, token + LOOK_AHEAD, lane)
        pick(scratch, tables.width, group)
    for i in range(count):
        scratch.new_topic[i] = tokens.topic[first + i] if scratch.new_topic[i] < 0 else scratch.new_topic[i]


@inlined
def draw_seats(tokens: Tokens, tables: Tables, scratch: Scratch, first: int, count: int) -> None:
    """Fill scratch.new_seat with p(a | k) ∝ weight_a (n_ak + α_k) / (n_a + Σα), over the token's team."""
    width = tables.width
    for i in range(count):
        k, seat = scratch.new_topic[i], np.int64(tokens.seat[first + i])
        own = scratch.slot_of[seat]
        start, last = scratch.first_slot[own], scratch.last_slot[own]
        before = scratch.interest[(own - (own > start)) * width + k] * np.float32(own > start)
        weight = scratch.interest[own * width + k] - before
        # How much taking the token out changes its own author's weight, and so all the sums from there on.
        change = weight * scratch.own_gain[own] - scratch.own_share[own] * np.float32(k == tokens.topic[first + i])
        target = (scratch.interest[last * width + k] + change) * scratch.uniform[CHUNK + i]
        target = max(target - change, before) if before <= target else target
        seat -= own - start
        for slot in range(start, last):
            seat += scratch.interest[slot * width + k] <= target
        scratch.new_seat[i] = seat
