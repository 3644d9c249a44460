"""What the model is, and what its topics are."""

import numpy as np

from datot.arrays import Array
from datot.model.answers.pages import Page, within
from datot.model.indexes import TOP_WORDS
from datot.model.periods import DAY
from datot.model.ranking import best
from datot.model.stored import WHOLE_SHARE, Stored
from datot.v1 import query_pb2 as pb

MOST_LEADERS = 50
TREND_RATIO = 1.2  # A smaller change of share is steady.
TREND_ERRORS = 2.5  # So is one within this many standard errors.
SAMPLED_DOCUMENTS = 10_000


def info(model: Stored, _: pb.InfoRequest) -> pb.InfoResponse:
    manifest, options = model.manifest, model.manifest["options"]
    reply = pb.InfoResponse(
        model_version=model.number,
        topics=model.topics,
        alpha=model.alpha.tolist(),
        smoothing=model.smoothing,
        hidden_topics=manifest["hidden"],
        **{
            name: manifest[name]
            for name in ("documents", "users", "words", "tokens", "fingerprint", "beta", "published")
        },
        **{name: options[name] for name in ("model", "sweeps", "seed", "time_weight")},
    )
    if axis := model.axis:
        reply.first_time, reply.last_time, reply.period = axis.format(axis.first), axis.format(axis.last), axis.unit
        reply.half_life = model.half_life if axis.kind == "number" else model.half_life / DAY
    return reply


def topics(model: Stored, request: pb.TopicsRequest) -> pb.TopicsResponse:
    chosen = [model.require_topic(topic) for topic in dict.fromkeys(request.topics)] or np.flatnonzero(
        model.visible
    ).tolist()
    words, users = within("words", request.words, 10, TOP_WORDS), within("users", request.users, 5, MOST_LEADERS)
    page = Page(model, request, default=100)
    reply = pb.TopicsResponse(model_version=model.number, next_page_token=page.next_token(len(chosen)))
    period_tokens, burst = model.slice_counts[:-1].sum(axis=1), _burst(model)
    if model.axis:
        reply.periods.extend(model.axis.labels)
        reply.period_tokens.extend(period_tokens.round(3).tolist())
    for topic in page.of(chosen):
        described = reply.topics.add(
            topic=topic,
            label=model.labels[topic],
            share=model.topic_tokens[topic] / model.topic_tokens.sum(),
            words=_words(model, topic, model.tables["probable_words"][topic][:words]),
            distinctive_words=_words(model, topic, model.tables["distinctive_words"][topic][:words]),
            users=as_leaders(model, *leaders(model, topic, users), model.topic_tokens[topic]),
        )
        if model.axis:
            counts = model.slice_counts[:-1, topic]
            described.timeline.extend((counts / np.maximum(period_tokens, 1e-9)).tolist())
            described.beta.a, described.beta.b = model.psi[topic]
            described.trend = _trend(counts, period_tokens, burst)
            described.peak = model.axis.labels[_peak(counts, period_tokens)]
    return reply


def leaders(model: Stored, topic: int, count: int) -> tuple[Array, Array]:
    """The users with the most tokens in a topic, and those tokens."""
    head = model.users.head("tokens", topic)
    if head is not None and count <= len(head[0]):
        return head[0][:count], head[1][:count]
    users, counts = model.users.of_topic(topic)
    order = best(counts, count)
    return users[order], counts[order]


def as_leaders(model: Stored, users: Array, counts: Array, total: float) -> list[pb.RankedUser]:
    return [
        pb.RankedUser(user=name, score=min(count / max(total, 1e-9), 1), tokens=count)
        for name, count in zip(model.users.names(users), counts.tolist(), strict=True)
    ]


def _words(model: Stored, topic: int, words: Array) -> list[pb.Word]:
    words = words[words >= 0]
    weights = model.word_probabilities(words)[:, topic]
    lifts = weights * model.manifest["tokens"] / model.tables["word_totals"][words]
    return [
        pb.Word(word=model.vocabulary[word], weight=weight, lift=lift)
        for word, weight, lift in zip(words.tolist(), weights.tolist(), lifts.tolist(), strict=True)
    ]


def _peak(counts: Array, period_tokens: Array) -> int:
    """The period with the highest share, once a thin period's share is pulled toward the usual one."""
    pull = period_tokens.sum() / np.count_nonzero(period_tokens) / 4
    shares = (counts + pull * counts.sum() / period_tokens.sum()) / (period_tokens + pull)
    return int(np.where(period_tokens > 0, shares, -1).argmax())


def _burst(model: Stored) -> float:
    """How many tokens make one independent observation of a topic's share, since a document keeps to a few topics.

    This is Kish's design effect: the variance between documents, over what independent tokens would give.
    """
    some = slice(SAMPLED_DOCUMENTS)
    tokens, shares = model.documents["tokens"][some].astype(np.float64), model.documents["shares"][some] / WHOLE_SHARE
    by_chance = np.square(model.population).sum()  # that two tokens have the same topic
    excess = (np.square(tokens) * (np.square(shares).sum(axis=1) - by_chance)).sum() / tokens.sum()
    return max(float(excess / max(1 - by_chance, 1e-9)), 1.0)


def _trend(counts: Array, period_tokens: Array, burst: float) -> "pb.Trend.ValueType":
    """Compare the latest third of the tokens with the third before. If the last sixth has turned since, it decides."""
    active = np.flatnonzero(period_tokens)
    if len(active) < 2:
        return pb.TREND_UNSPECIFIED
    counts, period_tokens = counts[active], period_tokens[active]
    middles = (np.cumsum(period_tokens) - period_tokens / 2) / period_tokens.sum()
    early, late, last = np.searchsorted(middles, [1 / 3, 2 / 3, 5 / 6]).tolist()
    late, last = (min(max(start, 1), len(active) - 1) for start in (late, last))

    def share(span: slice) -> float:
        return float(counts[span].sum() / period_tokens[span].sum())

    def errors_apart(*spans: slice) -> float:
        before, after = map(share, spans)
        pooled, observations = (before + after) / 2, np.array([period_tokens[span].sum() / burst for span in spans])
        return float((after - before) / np.sqrt(max(pooled * (1 - pooled), 1e-12) * (1 / observations).sum()))

    def change(earlier: slice, later: slice) -> "pb.Trend.ValueType":
        before, after = share(earlier), share(later)
        # A gradual change may stand out only against the whole past.
        errors = max(np.sign(after - before) * errors_apart(past, later) for past in (earlier, slice(earlier.stop)))
        if errors <= TREND_ERRORS or max(before, after) < TREND_RATIO * min(before, after):
            return pb.TREND_STEADY
        return pb.TREND_RISING if after > before else pb.TREND_FALLING

    middle = slice(min(early, late - 1), late)
    trend = change(middle, slice(late, None))
    if trend == pb.TREND_STEADY or trend == change(middle, slice(last, None)):
        return trend
    return change(slice(late, last), slice(last, None))
