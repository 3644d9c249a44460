"""E1: fit one owner's φ and γ, given α and λ.

    φ_wk ∝ exp E[ln θ_k] · exp E[ln β_kw]          γ_k = α_k + Σ_w n_w φ_wk

φ is never stored: it is the owner's mixture times the word's weights, over the entry's normaliser.
"""

import numpy as np

from datot.inference.compiled import inlined
from datot.inference.lanes import LANES, first_lane, lane_numbers, load, multiply_add, splat, store, sum_across, where
from datot.inference.variational.dirichlet import cell_terms, fixed_point, weigh
from datot.inference.variational.special import Vector, digamma, dirichlet_term, log
from datot.inference.variational.state import KEPT_A_TOKEN, WHOLE_SHARE, Entries, Prior, Scratch, Tables

_LAST, _FRESH, _WARM = range(3)  # An owner's attempts in one sweep.


@inlined
def _recall(e: Entries, t: Tables, s: Scratch, owner: int) -> None:
    """Set s.counts, which are zeros, to where the last sweep left the owner."""
    first, cells = e.kept_starts[owner], e.kept_starts[owner + 1] - e.kept_starts[owner]
    if e.shared_user[owner] >= 0:
        for k in range(0, t.width, LANES):
            store(s.counts, k, load(t.user_counts, e.shared_user[owner] * t.width + k))
    elif cells == t.width:
        for k in range(t.width):
            s.counts[k] = np.int32(e.kept[first + k]).view(np.float32)
    else:
        unit = np.float32(cells // KEPT_A_TOKEN / WHOLE_SHARE)
        for i in range(first, first + cells):
            if e.kept[i] == 0:
                break
            s.counts[e.kept[i] >> 16] = np.float32(e.kept[i] & WHOLE_SHARE) * unit


@inlined
def keep(e: Entries, t: Tables, s: Scratch, owner: int) -> None:
    """Store s.next_counts for the next sweep to start from."""
    at, end = np.int64(e.kept_starts[owner]), e.kept_starts[owner + 1]
    if end - at == t.width:
        for k in range(t.width):
            e.kept[at + k] = np.float32(s.next_counts[k]).view(np.int32)
        return
    unit = np.float32(WHOLE_SHARE * KEPT_A_TOKEN / (end - at))
    for k in range(t.width):
        if s.next_counts[k] >= np.float32(1 / KEPT_A_TOKEN) and at < end:
            e.kept[at] = k << 16 | min(int(s.next_counts[k] * unit + np.float32(0.5)), WHOLE_SHARE)
            at += 1
    for i in range(at, end):
        e.kept[i] = 0


@inlined
def _scale(e: Entries, s: Scratch, entry: int, end: int, origin: int, products: Vector) -> Vector:
    """n_w over the entry's normaliser, which is recorded. Zero past the owner's last entry."""
    normaliser = first_lane(sum_across(products))
    s.normaliser[entry - origin] = normaliser
    return splat(e.repeats[entry] / normaliser if entry < end else np.float32(0))


@inlined
def _step(e: Entries, t: Tables, s: Scratch, owner: int, row: int, origin: int) -> Vector:
    """Set s.next_counts to Σ_w n_w φ_wk, four entries at a time. Return how many tokens that moves."""
    weights, width, end = t.word_weights, t.width, e.entry_starts[owner + 1]
    for k in range(0, width, LANES):
        store(s.next_counts, k, splat(0))
    for i in range(e.entry_starts[owner], end, 4):
        a, b, c, d = e.word[i] * width, e.word[i + 1] * width, e.word[i + 2] * width, e.word[i + 3] * width
        for_a = for_b = for_c = for_d = splat(0)
        for k in range(0, width, LANES):
            mixture = load(s.mixtures, row + k)
            for_a = multiply_add(mixture, load(weights, a + k), for_a)
            for_b = multiply_add(mixture, load(weights, b + k), for_b)
            for_c = multiply_add(mixture, load(weights, c + k), for_c)
            for_d = multiply_add(mixture, load(weights, d + k), for_d)
        for_a, for_b = _scale(e, s, i, end, origin, for_a), _scale(e, s, i + 1, end, origin, for_b)
        for_c, for_d = _scale(e, s, i + 2, end, origin, for_c), _scale(e, s, i + 3, end, origin, for_d)
        for k in range(0, width, LANES):
            part = multiply_add(for_b, load(weights, b + k), for_a * load(weights, a + k))
            part = multiply_add(for_d, load(weights, d + k), multiply_add(for_c, load(weights, c + k), part))
            store(s.next_counts, k, load(s.next_counts, k) + part)
    gained = splat(0)
    for k in range(0, width, LANES):
        counts = load(s.next_counts, k) * load(s.mixtures, row + k)
        store(s.next_counts, k, counts)
        gained = gained + where(counts <= load(s.counts, k), splat(0), counts - load(s.counts, k))
    return sum_across(gained)


@inlined
def _sums_of(s: Scratch, width: int) -> tuple[Vector, Vector]:
    """The totals of s.counts and of s.next_counts, which is the owner's number of tokens."""
    before = after = splat(0)
    for k in range(0, width, LANES):
        before, after = before + load(s.counts, k), after + load(s.next_counts, k)
    return sum_across(before), sum_across(after)


@inlined
def _settle(e: Entries, t: Tables, alpha: Prior, s: Scratch, owner: int, row: int, origin: int, steps: int) -> Vector:
    """Alternate φ and γ, starting from s.counts. Return the logarithm of what the last mixture was divided by."""
    while True:
        top = weigh(alpha, s, s.mixtures, row, t.width)
        moved = _step(e, t, s, owner, row, origin)
        steps -= 1
        if steps == 0 or first_lane(moved) <= t.settled * first_lane(_sums_of(s, t.width)[1]):
            return top
        for k in range(0, t.width, LANES):
            store(s.counts, k, load(s.next_counts, k))


@inlined
def _bound(
    e: Entries, alpha: Prior, s: Scratch, owner: int, origin: int, top: Vector, width: int
) -> tuple[int, Vector]:
    """The owner's part of the bound, Σ_w n_w ln(normaliser) - KL(γ ‖ α), and ψ(Σγ)."""
    (counted, tokens), mass, end = _sums_of(s, width), splat(alpha.mass), e.entry_starts[owner + 1]
    log_total = digamma(mass + counted)
    bound = fixed_point(tokens * (top - log_total))  # What scaling the mixture took out of the normalisers.
    for i in range(e.entry_starts[owner], end, LANES):
        terms = load(e.repeats, i) * log(load(s.normaliser, i - origin))
        bound += fixed_point(sum_across(where(lane_numbers() <= splat(end - 1 - i), terms, splat(0))))
    if e.shared_user[owner] < 0:  # The reducer adds a shared user's divergence, once.
        total_term = dirichlet_term(counted, mass) - dirichlet_term(splat(0), mass)
        bound += fixed_point(sum_across(cell_terms(alpha, s, width)) - total_term)
    return bound, log_total


@inlined
def fit_owner(e: Entries, t: Tables, alpha: Prior, s: Scratch, owner: int, row: int, origin: int) -> tuple[int, Vector]:
    """Leave γ in s.counts, its mixture in `row`, what its φ gives in s.next_counts, and normalisers from `origin` on.

    Going on from the last γ cannot lower the bound, but it holds an owner to the topics that it chose first. So a
    fresh start is tried too, and kept if its bound is at least that of the last γ. Return what `_bound` does.
    """
    attempt, steps, to_beat = (_LAST, 1, 0) if t.fresh_steps else (_WARM, t.warm_steps, 0)
    if e.shared_user[owner] >= 0:  # Their γ needs every shard, so it takes one step a sweep, in the reducer.
        attempt, steps = _WARM, 1
    while True:
        for k in range(0, t.width, LANES):
            store(s.counts, k, splat(0))
        if attempt != _FRESH:
            _recall(e, t, s, owner)
        top = _settle(e, t, alpha, s, owner, row, origin, steps)
        bound, log_total = _bound(e, alpha, s, owner, origin, top, t.width)
        if attempt == _LAST:
            attempt, steps, to_beat = _FRESH, t.fresh_steps, bound
        elif attempt == _FRESH and bound < to_beat:
            attempt, steps = _WARM, t.warm_steps
        else:
            return bound, log_total
