"""What the page of each topic shows. Rows are lists, whose columns the scripts name as they unpack them."""

import re
from collections.abc import Iterable
from math import lgamma
from typing import Any

import numpy as np

from datot.corpus.corpus import EXCERPT_LENGTH
from datot.model.model import Model
from datot.model.ranking import best
from datot.model.report.related import related_topics
from datot.model.report.roster import Roster
from datot.model.report.values import rounded, shown
from datot.model.results import to_dict
from datot.v1 import query_pb2 as pb

MOST_TOPICS = 2_000
# For each list: its entries in all topics together, and the fewest and the most in one.
WORDS, LEADERS, ADOPTERS, DOCUMENTS = (20_000, 12, 100), (5_000, 4, 10), (3_000, 2, 6), (2_000, 2, 6)
AUTHORS = 3
STEPS = 999  # A timeline is kept in this many parts of its highest share.


def largest_topics(model: Model) -> pb.TopicsResponse:
    visible = np.flatnonzero(model.stored.visible)
    chosen = np.sort(visible[best(model.stored.topic_tokens[visible], MOST_TOPICS)]).tolist()
    return model.topics(chosen, words=_length(WORDS, len(chosen)), users=_length(LEADERS, len(chosen)))


def topic_pages(model: Model, reply: pb.TopicsResponse, roster: Roster) -> list[dict[str, Any]]:
    pages, count = [], len(reply.topics)
    for topic, related in zip(reply.topics, related_topics(reply.topics), strict=True):
        page = {
            "number": topic.topic,
            "label": shown(topic.label),
            "share": rounded(topic.share),
            "words": _words(topic.words),
            "distinctive": _words(topic.distinctive_words),
            "related": related,
            "leaders": [[roster.number(each.user), rounded(each.score)] for each in topic.users],
        }
        if roster.named:  # An excerpt or an id can name someone as well as a name does.
            typical = model.typical(topic.topic, limit=_length(DOCUMENTS, count))
            page["documents"] = [_document(each, topic.topic, roster) for each in typical.documents]
        if len(reply.periods) > 1:
            page |= _over_time(topic)
            if topic.users:
                page |= _adopters(model.adopters(topic.topic, limit=_length(ADOPTERS, count)), roster)
        pages.append(page)
    return pages


def _length(rule: tuple[int, int, int], topics: int) -> int:
    in_all, fewest, most = rule
    return max(fewest, min(most, in_all // max(topics, 1)))


def _words(words: Iterable[pb.Word]) -> list[list[Any]]:
    return [[shown(each.word), rounded(each.weight), round(each.lift, 1)] for each in words]


def _document(document: pb.Document, topic: int, roster: Roster) -> dict[str, Any]:
    return {
        "id": shown(document.id),
        "excerpt": _excerpt(document.excerpt),
        "time": document.time,
        "authors": list(map(roster.number, document.authors[:AUTHORS])),
        "others": max(len(document.authors) - AUTHORS, 0),
        "share": rounded(sum(each.weight for each in document.topics if each.topic == topic)),
    }


def _excerpt(text: str) -> str:
    """One of full length was cut, perhaps within a word."""
    if len(text) >= EXCERPT_LENGTH:
        text = re.sub(r" \S{0,20}$", "", text) + "…"
    return shown(text, EXCERPT_LENGTH + 1)


def _over_time(topic: pb.Topic) -> dict[str, Any]:
    step, a, b = max(topic.timeline) / STEPS or 1, topic.beta.a, topic.beta.b
    return {
        "step": step,
        "steps": [round(share / step) for share in topic.timeline],
        "beta": [a, b, lgamma(a + b) - lgamma(a) - lgamma(b)],
        "peak": topic.peak,
        "trend": to_dict(pb.Topic(trend=topic.trend))["trend"],
    }


def _adopters(reply: pb.AdoptersResponse, roster: Roster) -> dict[str, Any]:
    return {
        group: {
            "total": getattr(reply, f"total_{group}"),
            "rows": [[roster.number(each.user), each.adopted, each.joined] for each in getattr(reply, group)],
        }
        for group in ("pioneers", "laggards")
    }
