"""Which users get a page, and what it shows."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

from datot.model.model import Model
from datot.model.ranking import best
from datot.model.report.roster import Roster
from datot.model.report.values import rounded
from datot.v1 import query_pb2 as pb

EVERYONE_UP_TO, OTHERWISE = 2_500, 500
INTERESTS, FOLLOWED_TOPICS, SIMILAR_USERS = 8, 5, 8


def most_active(model: Model, count: int | None) -> list[str]:
    table = model.stored.users
    if count is None:
        count = len(table) if len(table) <= EVERYONE_UP_TO else OTHERWISE
    return table.names(best(table.part["tokens"][:], count)) if count else []


def by_priority(active: list[str], topics: Iterable[pb.Topic]) -> list[str]:
    """As many users again, taken in turn from the most active and from the leaders of topics, the largest first."""
    by_place = zip_longest(*(topic.users for topic in sorted(topics, key=lambda topic: -topic.share)))
    leaders = [leader.user for leader in chain.from_iterable(by_place) if leader]
    in_turn = chain.from_iterable(zip_longest(active, leaders))
    return [user for user in dict.fromkeys(in_turn) if user is not None][: len(active)]


def user_pages(model: Model, users: Iterable[str], periods: list[str], roster: Roster) -> Iterator[dict[str, Any]]:
    places = {label: place for place, label in enumerate(periods)}
    for user in users:
        profile = model.interests(user, limit=INTERESTS)
        page = {
            "number": roster.number(user),
            "tokens": round(profile.evidence.tokens),
            "documents": profile.evidence.documents,
            "confidence": rounded(profile.evidence.confidence),
            "interests": [[each.topic, rounded(each.weight), round(each.lift, 1)] for each in profile.interests],
            "similar": [
                [roster.number(each.user), rounded(each.score), *(shared.topic for shared in each.shared[:1])]
                for each in model.similar(user, limit=SIMILAR_USERS).users
            ],
        }
        if len(periods) > 1 and (active := model.timeline(user, limit=FOLLOWED_TOPICS).periods):
            page["followed"] = [each.topic for each in active[0].interests]
            page["periods"] = [_period(places[each.period], each) for each in active]
        yield page


def _period(place: int, period: pb.ActivePeriod) -> list[Any]:
    own = [round(each.weight, 3) or 0 for each in period.interests]
    expected = [round(each.joint, 3) or 0 for each in period.interests]
    return [place, rounded(period.tokens), period.documents, own, expected]
