"""A known user's profile and timeline."""

from collections.abc import Iterator, Sequence
from math import lgamma
from typing import Any

import numpy as np

from datot.arrays import Array
from datot.corpus.names import are_plain
from datot.errors import InputError
from datot.model.answers.pages import MOST_IN_A_PAGE, within
from datot.model.periods import recency, slice_at
from datot.model.profiles import mixed, prior_tokens
from datot.model.ranking import best
from datot.model.speed import compiled, user_counts
from datot.model.stored import Stored
from datot.v1 import query_pb2 as pb

MOST_IN_A_BATCH = 10_000
MOST_INTERESTS = 1_000_000  # in one reply
SECONDS_A_PROFILE = 2e-4  # without the kernels
REMEMBERED_TIMES = 1_000


def interests(model: Stored, request: pb.InterestsRequest) -> pb.InterestsResponse | bytes:
    limit, (weights, common) = within("limit", request.limit, 10, MOST_IN_A_PAGE), _as_of(model, request.at)
    if (fast := compiled(model, SECONDS_A_PROFILE)) and (
        reply := fast.interests((request.user,), weights, common, limit, False)
    ):
        return reply
    model.require_user(request.user)
    return next(_profiles(model, [model.users.spelling(request.user)], weights, common, limit))


def batch_interests(model: Stored, request: pb.BatchInterestsRequest) -> pb.BatchInterestsResponse | bytes:
    limit, (weights, common) = within("limit", request.limit, 10, MOST_IN_A_PAGE), _as_of(model, request.at)
    check_batch(len(request.users), len(request.users) * min(limit, model.topics))
    reply = pb.BatchInterestsResponse(model_version=model.number)
    names = request.users[:]
    if not are_plain(names):
        names = list(map(model.users.spelling, names))
    if fast := compiled(model, SECONDS_A_PROFILE * len(names)):
        return reply.SerializeToString() + fast.interests(names, weights, common, limit, True)
    reply.results.extend(_profiles(model, names, weights, common, limit))
    return reply


def user_profiles(model: Stored, names: Sequence[str], at: str) -> Array:
    """Whole profiles, as names x K. Someone unknown has the population's, as anyone without evidence does."""
    weights, _ = _as_of(model, at)
    users, rows = np.unique(model.users.numbers(names), return_inverse=True)
    profiles, done = np.tile(model.population, (len(users), 1)), int(np.count_nonzero(users < 0))
    for some in model.users.batches(users[done:]):
        profiles[done : done + len(some)] = model.profiles(user_counts(model, some, weights))
        done += len(some)
    return np.asarray(profiles[rows])


def check_batch(entries: int, interests: int) -> None:
    if entries > MOST_IN_A_BATCH or interests > MOST_INTERESTS:
        raise InputError(
            f"a batch holds at most {MOST_IN_A_BATCH:,} entries and {MOST_INTERESTS:,} interests, "
            f"and this one has {entries:,} and {interests:,}: split it"
        )


def activity(model: Stored, user: int, slice_weights: Array) -> tuple[Array, float, int]:
    """A user's weighted tokens by topic, their sum, and the documents behind them."""
    cells = model.users.cells(np.array([user]))
    weights, real = slice_weights[cells.slices], cells.topics < model.topics
    weighted = (cells.counts * weights)[real]
    counts = np.bincount(cells.topics[real], weighted, model.topics).astype(np.float64)
    tokens = float(np.cumsum(weighted)[-1]) if len(weighted) else 0.0  # In the kernel's order, unlike sum().
    return counts, tokens, int(cells.counts[~real & (weights > 0)].sum())


def profile_fields(model: Stored, counts: Array, tokens: float, documents: int, prior: float, limit: int) -> Any:
    weights, shown = mixed(counts, tokens, model.population, prior), np.flatnonzero(model.visible)
    top = shown[best(weights[shown], limit)]
    return {
        "interests": as_interests(model, top, weights[top]),
        "evidence": pb.Evidence(tokens=tokens, documents=documents, confidence=tokens / (tokens + prior)),
    }


def as_interests(model: Stored, topics: Array, weights: Array) -> list[pb.Interest]:
    rows = zip(topics.tolist(), weights.tolist(), (weights / model.population[topics]).tolist(), strict=True)
    return [
        pb.Interest(topic=topic, label=model.labels[topic], weight=weight, lift=lift) for topic, weight, lift in rows
    ]


def timeline(model: Stored, request: pb.TimelineRequest) -> pb.TimelineResponse:
    axis, user = model.require_axis(), model.require_user(request.user)
    cells, table = model.users.cells(np.array([user])), np.zeros((len(axis) + 1, model.topics + 1))
    table[cells.slices, cells.topics] = cells.counts
    counts, documents = table[:, :-1], table[:, -1]
    overall = counts.sum(axis=0)
    own = np.flatnonzero(model.visible & (overall > 0))
    main = own[best(overall[own], within("limit", request.limit, 5, 100))]
    profile = (overall + model.alpha) / (overall.sum() + model.alpha_sum)  # the paper's θ
    a, b = model.psi.T
    log_norms = np.array([lgamma(x + y) - lgamma(x) - lgamma(y) for x, y in model.psi.tolist()])

    reply = pb.TimelineResponse(model_version=model.number, user=request.user)
    for period in np.flatnonzero(documents[:-1]).tolist():
        tokens, crowd, t = counts[period].sum(), model.slice_counts[period], axis.positions[period]
        log_joint = np.log(profile) + log_norms + (a - 1) * np.log(t) + (b - 1) * np.log1p(-t)  # equation 8
        relative = np.exp(log_joint - log_joint.max())
        active = reply.periods.add(period=axis.labels[period], tokens=tokens, documents=int(documents[period]))
        for topic in main.tolist():
            active.interests.add(
                topic=topic,
                label=model.labels[topic],
                weight=counts[period, topic] / (tokens or 1),
                crowd=crowd[topic] / crowd.sum(),
                joint=np.exp(log_joint[topic]),
                expected=relative[topic] / relative.sum(),
            )
    return reply


def _as_of(model: Stored, at: str) -> tuple[Array, bytes]:
    """Each slice's weight at a time, and the fields that every reply about that time has."""
    if (known := model.times_asked.get(at)) is None:
        model.require_users()
        weights, common = np.ones(model.users.grid.slices), pb.InterestsResponse(model_version=model.number)
        if at:
            axis = model.require_axis()
            latest = slice_at(at, axis)
            weights = recency(axis, model.half_life, latest)
            common.as_of = axis.labels[latest] if latest >= 0 else f"before {axis.labels[0]}"
        if len(model.times_asked) >= REMEMBERED_TIMES:
            model.times_asked.clear()
        known = model.times_asked[at] = weights, common.SerializeToString()
    return known


def _profiles(
    model: Stored, names: Sequence[str], weights: Array, common: bytes, limit: int
) -> Iterator[pb.InterestsResponse]:
    for name in names:
        if (user := model.users.find(name)) is None:
            reply = pb.InterestsResponse(user=name, unknown_user=True)
        else:
            counts, tokens, documents = activity(model, user, weights)
            prior = prior_tokens(tokens, model.smoothing)
            reply = pb.InterestsResponse(user=name, **profile_fields(model, counts, tokens, documents, prior, limit))
        reply.MergeFromString(common)
        yield reply
