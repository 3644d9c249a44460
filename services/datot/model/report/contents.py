"""Everything that a report shows, as the data that its scripts read."""

from collections.abc import Iterable
from typing import Any

from datot.errors import InputError
from datot.model.model import Model
from datot.model.report.roster import Roster
from datot.model.report.topic_pages import largest_topics, topic_pages
from datot.model.report.user_pages import by_priority, most_active, user_pages
from datot.model.report.values import encoded, rounded, shown
from datot.model.results import to_dict

MOST_BYTES = 13_000_000  # Users get pages until the data is this large.
LONGEST_NOTE = 1_000


def contents(
    model: Model, title: str, note: str, names: bool | None, users: int | None, include: Iterable[str]
) -> dict[str, Any]:
    if users is not None and (not isinstance(users, int) or users < 0):
        raise InputError(f"users is how many users get a page, not {users!r}; name particular ones with include")
    if names not in (None, True, False):
        raise InputError(f"names is True or False, not {names!r}")
    tokenizer, axis = model.stored.tokenizer, model.stored.axis
    is_log = tokenizer.kind == "urls"
    roster = Roster(not is_log if names is None else names, "visitor" if is_log else "user")
    included = [model.interests(user).user for user in ([include] if isinstance(include, str) else include)]
    if included and not roster.named:
        raise InputError("this report names no one, so a page that you include could not be found: add --names")

    active, reply = most_active(model, users), largest_topics(model)
    for user in active:  # So that Visitor 1 is the most active.
        roster.number(user)
    data: dict[str, Any] = {
        "title": shown(title),
        "note": shown(note, LONGEST_NOTE),
        "info": to_dict(model.info()),
        "engine": model.stored.manifest["options"]["engine"],
        "history": model.stored.manifest["history"],
        "language": "".join(tokenizer.languages[:1]),
        "nouns": {"user": roster.noun, "document": "request" if is_log else "document"},
        "named": roster.named,
        "periods": list(reply.periods),
        "periodTokens": list(map(rounded, reply.period_tokens)),
        "edges": axis.position(axis.edges).tolist() if axis else [],
        "topics": topic_pages(model, reply, roster),
        "users": [],
    }
    size, chosen = len(encoded(data)), dict.fromkeys(included + by_priority(active, reply.topics))
    for page in user_pages(model, chosen, data["periods"], roster):
        size += len(encoded(page))
        if size + roster.bytes > MOST_BYTES:
            break
        data["users"].append(page)
    if not roster.named:
        roster.withhold_from(data["topics"], most_active(model, None))  # Fewer pages must not reveal more names.
    return data | {"names": roster.names()}
