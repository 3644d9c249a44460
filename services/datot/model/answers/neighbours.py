"""The users who are nearest to another user, or to a text."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from datot.arrays import Array
from datot.model.answers.infer import check_size, observe
from datot.model.answers.pages import MOST_IN_A_PAGE, Page, within
from datot.model.ranking import best
from datot.model.speed import compiled, user_counts
from datot.model.stored import Stored
from datot.v1 import query_pb2 as pb

LONGEST_LIST = 1_000
RESCORED = 100  # In a large model, this many of the best candidates are scored again from their records.
NEGLECTED = 0.01  # There, the search leaves out the topics that make up this share of the query's squared length.
USERS_AT_ONCE = 1 << 16
SHARED_TOPICS = 3
SECONDS_A_USER = 3e-8  # without the kernels
MOST_COMPARED_WORDS = 1_000
INDEPENDENT_TOKENS = 10  # A text of n tokens is evidence like that of √(10 n) independent ones.
# Periods differ less than people do, and a long text has only a few subjects: √(3 n) tokens, and at most 20.
DATING_TOKENS, MOST_DATING_TOKENS = 3, 20
LIKELY_PERIODS = 5


def similar(model: Stored, request: pb.SimilarRequest) -> pb.SimilarResponse:
    user, page, table = model.require_user(request.user), Page(model, request), model.users
    query = user_counts(model, np.array([user]))[0]
    query = query / (np.sqrt(np.square(query).sum()) or 1) * model.visible
    if table.is_small:
        rows, topics, counts = table.totals
        scores = np.bincount(rows, counts * query[topics], len(table)) * model.closeness()
        users = best(scores, LONGEST_LIST + 1)
        scores = scores[users]
    else:
        users, scores = _candidates(model, query)
        # The search only ever underestimates, so the rest of the list stays behind these.
        exact = (user_counts(model, users[:RESCORED]) * query).sum(axis=1) * model.closeness(users[:RESCORED])
        order = np.lexsort((users[:RESCORED], -exact))
        users[:RESCORED], scores[:RESCORED] = users[order], exact[order]
    others = np.flatnonzero((users != user) & (scores > 0))[:LONGEST_LIST]
    reply = pb.SimilarResponse(
        model_version=model.number, user=request.user, next_page_token=page.next_token(len(others))
    )
    users, scores = users[page.of(others)], scores[page.of(others)]
    reply.users.extend(as_ranked(model, users, np.minimum(scores, 1)))
    for ranked, parts in zip(
        reply.users, user_counts(model, users) * query * model.closeness(users)[:, None], strict=True
    ):
        for topic in best(parts, SHARED_TOPICS).tolist():
            if parts[topic] >= parts.max() / 20:
                ranked.shared.add(topic=topic, label=model.labels[topic], score=parts[topic])
    return reply


class Evidence:
    """What a text's distinct words, and how often it has them, say of who wrote it and when."""

    def __init__(self, model: Stored, words: Array, repeats: Array) -> None:
        compared = best(repeats, MOST_COMPARED_WORDS)
        self._model, self._likelihoods = model, model.word_probabilities(words[compared]).T
        self.repeats, self._tokens = repeats[compared], repeats[compared].sum()

    def log_posteriors(self, counts: Array) -> Array:
        """Of each row having written the text. The prior is in proportion to its tokens."""
        return self._weighed(counts, np.sqrt(INDEPENDENT_TOKENS * self._tokens))

    def period_log_posteriors(self, counts: Array) -> Array:
        """The same for rows that are periods."""
        return self._weighed(counts, min(np.sqrt(DATING_TOKENS * self._tokens), MOST_DATING_TOKENS))

    def _weighed(self, counts: Array, independent_tokens: float) -> Array:
        weights = self.repeats * min(1, independent_tokens / self._tokens)
        priors = np.log(np.maximum(counts.sum(axis=1), 1e-300))
        return np.asarray(np.log(self._model.profiles(counts) @ self._likelihoods) @ weights + priors)


def attribute(model: Stored, request: pb.AttributeRequest) -> pb.AttributeResponse:
    check_size(len(request.text) + sum(map(len, request.exclude)))
    page, seen = Page(model, request), observe(model, pb.InferRequest(text=request.text))
    excluded, unknown = _excluded(model, request.exclude)
    reply = pb.AttributeResponse(
        model_version=model.number, tokens=seen.tokens, known_tokens=seen.known, unknown_users=unknown
    )
    if not seen.known:
        return reply
    evidence = Evidence(model, np.array(list(seen.words)), np.array(list(seen.words.values())))
    if len(table := model.users):
        users = np.arange(len(table))
        if not table.is_small:
            counts = seen.counts(model)
            users = np.sort(_candidates(model, counts / np.sqrt(np.square(counts).sum()))[0])
        users = users[~np.isin(users, excluded)]
        pieces = [
            evidence.log_posteriors(user_counts(model, some)) for some in table.batches(users, len(evidence.repeats))
        ]
        logs = np.concatenate([[], *pieces])
        order = best(logs, LONGEST_LIST)
        reply.users.extend(as_ranked(model, users[page.of(order)], _normalised(logs)[page.of(order)]))
        reply.next_page_token = page.next_token(len(order))
    if axis := model.axis:
        chances = _normalised(evidence.period_log_posteriors(model.slice_counts[:-1]))
        for period in best(chances, LIKELY_PERIODS).tolist():
            if model.slice_counts[period].any():
                reply.periods.add(period=axis.labels[period], probability=chances[period])
        quantiles = np.searchsorted(np.cumsum(chances), [0.1, 0.5, 0.9])
        reply.earliest, reply.time, reply.latest = (axis.labels[period] for period in quantiles)
    return reply


def _excluded(model: Stored, given: Sequence[str]) -> tuple[Array, list[str]]:
    """The users to leave out, and the names that are nobody's. A spreadsheet's cell of authors may be given whole."""
    if not given:
        return np.zeros(0, np.int64), []
    table = model.require_users()
    within("the number of excluded users", sum(cell.count(";") + 1 for cell in given), 0, MOST_IN_A_PAGE)
    names: list[str] = []
    for cell, user in zip(given, table.numbers(given).tolist(), strict=True):
        names += [cell] if user >= 0 else filter(None, map(str.strip, cell.split(";")))
    users = table.numbers(names)
    return users[users >= 0], [name for name, user in zip(names, users.tolist(), strict=True) if user < 0]


def as_ranked(model: Stored, users: Array, scores: Array) -> list[pb.RankedUser]:
    rows = zip(model.users.names(users), scores.tolist(), model.users.tokens(users).tolist(), strict=True)
    return [pb.RankedUser(user=name, score=score, tokens=tokens) for name, score, tokens in rows]


def _candidates(model: Stored, query: Array) -> tuple[Array, Array]:
    """The users nearest to a unit vector, best first, going by the lists of its main topics."""
    topics = best(query, len(query))
    remaining = np.cumsum(np.square(query[topics])[::-1])[::-1]
    topics = topics[remaining > NEGLECTED * remaining[0]]
    weights = query[topics].astype(np.float32)
    if fast := compiled(model, SECONDS_A_USER * len(model.users)):
        users, scores = fast.nearest(topics, weights, model.closeness(), LONGEST_LIST + 1)
    else:
        users, scores = _nearest(model, topics, weights, LONGEST_LIST + 1)
    return users, scores.astype(np.float64)


def _nearest(model: Stored, topics: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """The twin of the kernel. It too takes a block of users at a time, so that the sums stay in the cache."""
    edges = np.append(np.arange(0, len(model.users), USERS_AT_ONCE), len(model.users)).astype(np.uint32)
    lists = [model.users.of_topic(topic) for topic in topics.tolist()]
    cuts = [np.searchsorted(listed, edges).tolist() for listed, _ in lists]
    users, scores = np.zeros(0, np.int64), np.zeros(0, np.float32)
    for block, (first, end) in enumerate(pairwise(edges.tolist())):
        sums = np.zeros(end - first, np.float32)
        for (listed, counts), cut, weight in zip(lists, cuts, weights, strict=True):
            some = slice(cut[block], cut[block + 1])
            np.add.at(sums, listed[some] - np.intp(first), weight * counts[some])
        sums *= model.closeness(slice(first, end))
        above = np.flatnonzero(sums > (scores[-1] if len(scores) == most else 0))
        users, scores = np.append(users, first + above), np.append(scores, sums[above])
        order = best(scores, most)
        users, scores = users[order], scores[order]
    return users, scores


def _normalised(logs: Array) -> Array:
    """Probabilities, in float32's precision, below which processors' logarithms differ."""
    chances = np.exp(logs - logs.max(initial=-np.inf))
    return np.asarray((chances / (chances.sum() or 1)).astype(np.float32), np.float64)
