"""A topic's people: who leads it, who took it up when, and who is most interested in it."""

from collections.abc import Iterator

import numpy as np

from datot.arrays import Array
from datot.errors import InputError
from datot.model.answers.neighbours import as_ranked
from datot.model.answers.pages import Page
from datot.model.answers.topics import as_leaders, leaders
from datot.model.periods import slices_within
from datot.model.profiles import profile_weights
from datot.model.ranking import best, run_starts
from datot.model.speed import compiled, user_counts
from datot.model.stored import Stored
from datot.model.users import LEAST_LISTED
from datot.v1 import query_pb2 as pb

ADOPTING_TOKENS, ADOPTING_SHARE = 2.0, 0.05
TAIL = 0.16  # Rogers's innovators with his early adopters, and his laggards.
REMEMBERED_TOPICS = 8
SECONDS_AN_ADOPTER = 1e-5  # without the kernels
LEAST_TOKENS = 5.0
USERS_IN_A_MESSAGE = 500
TOKEN_LADDER = 2 ** (np.arange(160) / 4)


def influencers(model: Stored, request: pb.InfluencersRequest) -> pb.InfluencersResponse:
    model.require_users()
    topic, page = model.require_topic(request.topic), Page(model, request)
    reply = pb.InfluencersResponse(model_version=model.number, topic=topic, label=model.labels[topic])
    if request.at:
        axis = model.require_axis()
        slices = slices_within(request.at, axis)
        reply.period = " to ".join(dict.fromkeys((axis.labels[slices[0]], axis.labels[slices[-1]])))
        users, counts = _leaders_within(model, topic, slices, page.end + 1)
        total = model.slice_counts[slices, topic].sum()
    else:
        (users, counts), total = leaders(model, topic, page.end + 1), model.topic_tokens[topic]
    reply.users.extend(as_leaders(model, page.of(users), page.of(counts), total))
    reply.next_page_token = page.next_token(len(users))
    return reply


def _leaders_within(model: Stored, topic: int, slices: range, count: int) -> tuple[Array, Array]:
    """Read the overall leaders in turn, until no one further down has enough tokens to matter."""
    within, depth = np.zeros(0), max(4 * count, 250)
    counted = np.isin(np.arange(model.users.grid.slices), slices).astype(np.float64)
    while True:
        users, overall = leaders(model, topic, depth)
        for some in model.users.batches(users[len(within) :]):
            within = np.append(within, user_counts(model, some, counted)[:, topic])
        order = best(within, count)
        if len(users) < depth or within[order[-1]] >= overall[-1]:
            order = order[within[order] >= LEAST_LISTED]
            return users[order], within[order]
        depth *= 4


def adopters(model: Stored, request: pb.AdoptersRequest) -> pb.AdoptersResponse:
    model.require_users()
    axis, topic, page = model.require_axis(), model.require_topic(request.topic), Page(model, request)
    if (adoptions := model.adoptions.get(topic)) is None:
        if len(model.adoptions) >= REMEMBERED_TOPICS:
            model.adoptions.clear()
        adoptions = model.adoptions[topic] = _adoptions(model, topic, len(axis))
    users, counts, joined, adopted = adoptions
    # before[t]: the share of all adopters who took the topic up before period t
    before = np.append(0, np.cumsum(np.bincount(adopted, minlength=len(axis)))) / max(len(users), 1)
    ahead, behind = before[adopted], 1 - before[adopted + 1]
    pioneers = (ahead < TAIL) & (ahead < behind)
    laggards = (behind < TAIL) & (ahead - before[joined] >= 0.5)
    reply = pb.AdoptersResponse(model_version=model.number, topic=topic, label=model.labels[topic])
    for group, members in (("pioneers", pioneers), ("mainstream", ~pioneers & ~laggards), ("laggards", laggards)):
        rows = np.flatnonzero(members)
        setattr(reply, f"total_{group}", len(rows))
        reply.next_page_token = reply.next_page_token or page.next_token(len(rows))
        rows = page.of(rows)
        for row, leader in zip(
            rows, as_leaders(model, users[rows], counts[rows], model.topic_tokens[topic]), strict=True
        ):
            first, taken_up = axis.labels[joined[row]], axis.labels[adopted[row]]
            getattr(reply, group).add(user=leader.user, score=leader.score, adopted=taken_up, joined=first)
    return reply


def _adoptions(model: Stored, topic: int, periods: int) -> tuple[Array, ...]:
    """The users who took a topic up, leaders first, with their tokens in it, first period and period of adoption."""
    users, counts = leaders(model, topic, len(model.users))
    users, counts = users[counts >= ADOPTING_TOKENS], counts[counts >= ADOPTING_TOKENS]
    least_share = max(float(model.population[topic]), ADOPTING_SHARE)
    if fast := compiled(model, SECONDS_AN_ADOPTER * len(users)):
        joined, adopted = fast.adoptions(users, topic, (ADOPTING_TOKENS, least_share))
    else:
        joined, adopted = _first_periods(model, users, topic, least_share, periods)
    return tuple(column[adopted < periods] for column in (users, counts, joined, adopted))


def _first_periods(model: Stored, users: Array, topic: int, least_share: float, periods: int) -> tuple[Array, Array]:
    """When each user joined and when they adopted, or `periods` for never."""
    (joined, adopted), done = np.full((2, len(users)), periods), 0
    for some in model.users.batches(users):
        cells = model.users.cells(some)
        firsts = run_starts(cells.rows * (periods + 1) + cells.slices)
        rows, slices = cells.rows[firsts], cells.slices[firsts]
        own = np.add.reduceat(cells.counts * (cells.topics == topic), firsts)
        everything = np.add.reduceat(cells.counts * (cells.topics < model.topics), firsts)
        reached = np.cumsum(own)
        so_far = reached - (reached - own)[run_starts(rows)][rows]
        taken_up = (so_far >= ADOPTING_TOKENS) & (own > 0) & (own >= least_share * everything)
        np.minimum.at(joined, done + rows, slices)
        np.minimum.at(adopted, done + rows[taken_up], slices[taken_up])
        done += len(some)
    return joined, adopted


def audience(model: Stored, request: pb.AudienceRequest) -> Iterator[pb.AudienceResponse]:
    model.require_users()
    topics = sorted({model.require_topic(topic) for topic in request.topics})
    least = request.min_tokens if request.HasField("min_tokens") else LEAST_TOKENS
    if not topics:
        raise InputError("an audience needs at least one topic")
    if not least >= 0:
        raise InputError(f"min_tokens must be 0 or more, not {least}")
    return _stream(model, topics, least, min(request.limit or len(model.users), len(model.users)))


def _stream(model: Stored, topics: list[int], least: float, limit: int) -> Iterator[pb.AudienceResponse]:
    """The first message is ranked on its own, so that it does not wait for the rest."""
    users, scores = _most_interested(model, topics, least, min(limit, USERS_IN_A_MESSAGE))
    yield pb.AudienceResponse(model_version=model.number, users=as_ranked(model, users, scores))
    if len(users) == USERS_IN_A_MESSAGE < limit:
        users, scores = _most_interested(model, topics, least, limit)
        for first in range(USERS_IN_A_MESSAGE, len(users), USERS_IN_A_MESSAGE):
            some = slice(first, first + USERS_IN_A_MESSAGE)
            yield pb.AudienceResponse(model_version=model.number, users=as_ranked(model, users[some], scores[some]))


def _most_interested(model: Stored, topics: list[int], least: float, count: int) -> tuple[Array, Array]:
    table, usual = model.users, model.population[topics].sum()

    def ranked(users: Array, counts: Array) -> tuple[Array, Array]:
        tokens = table.tokens(users)
        scores = profile_weights(counts.astype(np.float64), tokens, usual, model.smoothing)
        members = np.flatnonzero((tokens >= least) & (counts >= usual * tokens * (1 - 1e-6)))
        members = members[best(scores[members], count)]
        return users[members], scores[members]

    if len(topics) == 1:
        if (head := table.head("weight", topics[0])) and len((found := ranked(*head))[0]) == count:
            return found
        return ranked(*table.of_topic(topics[0]))

    lists = [table.of_topic(topic) for topic in topics]

    def bar_among(users: Array) -> tuple[float, Array]:
        """A score that `count` of these users certainly reach, and their tokens in the lists."""
        counts = np.zeros(len(users))
        for listed, amounts in (each for each in lists if len(each[0])):
            entries = np.minimum(np.searchsorted(listed, users), len(listed) - 1)
            counts += amounts[entries] * (listed[entries] == users)
        _, scores = ranked(users, counts)
        return scores[-1] if len(scores) == count else 0.0, counts

    # Each topic's head sets a bar. To reach it takes some number of tokens, of which one topic has its share.
    heads = [(table.head("weight", topic) or each)[0] for topic, each in zip(topics, lists, strict=True)]
    bar, _ = bar_among(_union(heads))
    needed = TOKEN_LADDER[profile_weights(TOKEN_LADDER, TOKEN_LADDER, usual, model.smoothing) < bar].max(initial=0)
    users = _union([listed[amounts >= float(needed) / len(topics)] for listed, amounts in lists])
    # A user's tokens in a topic that does not list them are few but unknown, so the contenders' records are read.
    bar, counts = bar_among(users)
    at_most = profile_weights(counts + LEAST_LISTED * (len(topics) - 1), table.tokens(users), usual, model.smoothing)
    users = users[at_most >= bar]
    exact = [user_counts(model, some)[:, topics].sum(axis=1) for some in table.batches(users)]
    return ranked(users, np.concatenate([[], *exact]))


def _union(lists: list[Array]) -> Array:
    users = np.sort(np.concatenate(lists))
    return np.asarray(users[run_starts(users)])
