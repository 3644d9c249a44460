"""How replies read: as tables for people, and as plain data for programs."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from datot.model.tables import Table, sparkline
from datot.v1 import query_pb2 as pb

MOST_BARS = 48
MOST_SHOWN = 20  # of a batch
_NO_ONE = "No one."


def to_dict(message: Any) -> dict[str, Any]:
    """Every field by its own name. Unlike protobuf's JSON, this keeps zeros, and 64-bit integers stay numbers."""
    data: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.is_repeated:
            value = list(map(to_dict, value) if field.message_type else value)
        elif field.has_presence and not message.HasField(field.name):
            value = None
        elif field.message_type:
            value = to_dict(value)
        elif field.enum_type:
            value = field.enum_type.values_by_number[value].name.partition("_")[2].lower() if value else None
        data[field.name] = value
    return data


def tables_of(reply: Any) -> list[Table]:
    view = _VIEWS.get(type(reply))
    return list(view(reply) if view else reply.tables())


def as_text(reply: Any, width: int | None = None, styled: bool = False) -> str:
    return "\n\n".join(table.text(width, styled) for table in tables_of(reply))


def make_readable() -> None:
    """Have replies print as tables, in a notebook too, and give them `to_dict`."""
    kind: Any
    for kind in _VIEWS:
        kind.__repr__ = kind.__str__ = lambda reply: as_text(reply)
        kind._repr_html_ = lambda reply: "".join(table.html() for table in tables_of(reply))
        kind.to_dict = to_dict


def _info(reply: pb.InfoResponse) -> Iterable[Table]:
    rows = [[name, f"{getattr(reply, name):,}"] for name in ("documents", "users", "words", "tokens", "topics")]
    if reply.hidden_topics:
        rows.append(["hidden", ", ".join(map(str, reply.hidden_topics))])
    if reply.period:
        rows.append(["time", f"{reply.first_time} to {reply.last_time}, by {reply.period}"])
    rows.append(["training", f"{reply.sweeps:,} sweeps, seed {reply.seed}, time weight {reply.time_weight:g}"])
    rows.append(["priors", f"α adds up to {sum(reply.alpha):.3g}, β is {reply.beta:.3g}"])
    if reply.users:
        unit = "" if reply.period[:1].isdigit() and " " not in reply.period else " days"
        ageing = f", half-life {reply.half_life:,.4g}{unit}" if reply.half_life else ""
        rows.append(["profiles", f"smoothing {reply.smoothing:,.3g}{ageing}"])
    rows += [["fingerprint", reply.fingerprint], ["published", reply.published]]
    yield Table(f"{reply.model} model, version {reply.model_version}", rows=rows)


def _topics(reply: pb.TopicsResponse) -> Iterable[Table]:
    for topic in reply.topics:
        rows = [["words", ", ".join(word.word for word in topic.words)]]
        common = {word.word for word in topic.words}
        if further := [word.word for word in topic.distinctive_words if word.word not in common]:
            rows.append(["distinctive", ", ".join(further)])
        if topic.users:
            rows.append(["people", ", ".join(f"{user.user} ({_percent(user.score)})" for user in topic.users)])
        if len(reply.periods) > 1:
            bars = _bars(np.array(topic.timeline), np.array(reply.period_tokens))
            rows.append(["timeline", f"{reply.periods[0]} {bars} {reply.periods[-1]}"])
        facts = [f"{_percent(topic.share)} of tokens"]
        if topic.trend:
            facts += [f"peak {topic.peak}", pb.Trend.Name(topic.trend).removeprefix("TREND_").lower()]
        yield Table(f"Topic {topic.topic}: {topic.label}  ({', '.join(facts)})", rows=rows)


def _document(reply: pb.DocumentResponse) -> Iterable[Table]:
    yield _about(reply.document)
    yield _interests_table("", reply.document.topics)


def _typical(reply: pb.TypicalResponse) -> Iterable[Table]:
    yield Table(f"Typical of {_named(reply)}", note="" if reply.documents else "No document is mainly about it.")
    for document in reply.documents:
        yield _about(
            document, *(["share", _percent(each.weight)] for each in document.topics if each.topic == reply.topic)
        )


def _about(document: pb.Document, *more: list[str]) -> Table:
    rows = [*more, ["by", "; ".join(document.authors)], ["time", document.time], ["excerpt", document.excerpt]]
    return Table(f"{document.id}  ({_counted(document.tokens, 'token')})", rows=[row for row in rows if row[1]])


def _interests(reply: pb.InterestsResponse) -> Iterable[Table]:
    if reply.unknown_user:
        yield Table(reply.user, note="The model does not know this user.")
    else:
        title = f"Interests of {reply.user}" + f" as of {reply.as_of}" * bool(reply.as_of)
        yield _interests_table(title, reply.interests, _evidence(reply.evidence))


def _inferred(reply: pb.InferResponse) -> Iterable[Table]:
    if reply.unknown_user:
        yield Table(note="The model does not know this user.")
    else:
        yield _interests_table("Inferred topics", reply.interests, f"{_known(reply)} {_evidence(reply.evidence)}")


def _batch(reply: pb.BatchInterestsResponse | pb.BatchInferResponse) -> Iterable[Table]:
    for result in reply.results[:MOST_SHOWN]:
        yield from tables_of(result)
    if len(reply.results) > MOST_SHOWN:
        yield Table(note=f"There are {len(reply.results) - MOST_SHOWN:,} more in `results`.")


def _interests_table(title: str, interests: Iterable[pb.Interest], note: str = "") -> Table:
    rows = [[str(each.topic), _percent(each.weight), f"{each.lift:,.1f}×", each.label] for each in interests]
    return Table(title, ["topic", "weight", "lift", "label"], rows, note)


def _evidence(evidence: pb.Evidence) -> str:
    if not evidence.tokens:
        return "With no evidence, this is the population's profile."
    amount = f"{_counted(evidence.tokens, 'token')} in {_counted(evidence.documents, 'document')}"
    return f"Evidence: {amount}; confidence {_percent(evidence.confidence)}."


def _known(reply: pb.InferResponse | pb.AttributeResponse) -> str:
    return f"The model knew {reply.known_tokens:,} of {_counted(reply.tokens, 'token')}."


def _timeline(reply: pb.TimelineResponse) -> Iterable[Table]:
    if not reply.periods:
        yield Table(f"Timeline of {reply.user}", note="None of this user's documents has a time.")
        return
    main = reply.periods[0].interests
    rows = [
        [active.period, f"{active.tokens:,.0f}"]
        + [f"{each.weight:4.0%} ({each.expected:.0%})" for each in active.interests]
        for active in reply.periods
    ]
    note = "The user's own share of each topic. In brackets: what their usual interests and the crowd's trend predict."
    yield Table(
        f"Timeline of {reply.user}", ["period", "tokens", *(f"topic {each.topic}" for each in main)], rows, note
    )
    yield Table(rows=[[f"topic {each.topic}", each.label] for each in main])


def _similar(reply: pb.SimilarResponse) -> Iterable[Table]:
    rows = [
        [each.user, f"{each.score:.3f}", f"{each.tokens:,.0f}", "; ".join(f"{s.topic}: {s.label}" for s in each.shared)]
        for each in reply.users
    ]
    yield Table(f"Similar to {reply.user}", ["user", "score", "tokens", "shared topics"], rows, _NO_ONE * (not rows))


def _attributed(reply: pb.AttributeResponse) -> Iterable[Table]:
    if reply.users:
        yield _ranking("Likely writers", "probability", reply.users)
    if reply.periods:
        rows = [[each.period, _percent(each.probability)] for each in reply.periods]
        note = f"Median {reply.time}; 80% between {reply.earliest} and {reply.latest}."
        yield Table("Likely periods", ["period", "probability"], rows, note)
    if reply.unknown_users:
        yield Table(note=f"Not in the model, and so not excluded: {'; '.join(reply.unknown_users)}")
    yield Table(note=_known(reply) + " So it cannot tell who wrote the text, or when." * (not reply.known_tokens))


def _influencers(reply: pb.InfluencersResponse) -> Iterable[Table]:
    yield _ranking(f"Leaders of {_named(reply)}" + f", {reply.period}" * bool(reply.period), "share", reply.users)


def _adopters(reply: pb.AdoptersResponse) -> Iterable[Table]:
    yield Table(f"Adopters of {_named(reply)}")
    for group in ("pioneers", "mainstream", "laggards"):
        rows = [[each.user, _percent(each.score), each.adopted, each.joined] for each in getattr(reply, group)]
        yield Table(
            f"{group.title()} ({getattr(reply, f'total_{group}'):,})", ["user", "share", "adopted", "joined"], rows
        )


def _audience(reply: pb.AudienceResponse) -> Iterable[Table]:
    yield _ranking("Audience", "weight", reply.users)


def _ranking(title: str, score: str, users: Iterable[pb.RankedUser]) -> Table:
    rows = [[each.user, _percent(each.score), f"{each.tokens:,.0f}"] for each in users]
    return Table(title, ["user", score, "tokens"], rows, _NO_ONE * (not rows))


def _named(reply: Any) -> str:
    return f"topic {reply.topic} ({reply.label})"


def _counted(number: float, noun: str) -> str:
    text = f"{number:,.0f}" if number >= 10 else f"{number:.2g}"
    return f"{text} {noun}{'s' * (text != '1')}"


def _bars(shares: Any, tokens: Any) -> str:
    """A timeline, with neighbouring periods joined until it is short. A thin period is pulled toward the mean."""
    firsts = np.arange(0, len(shares), -(-len(shares) // MOST_BARS))
    counts, totals = np.add.reduceat(shares * tokens, firsts), np.add.reduceat(tokens, firsts)
    pull = np.median(totals[totals > 0]) / 10
    heights = (counts + pull * counts.sum() / totals.sum()) / (totals + pull) * (totals > 0)
    return "".join(bar if total else "·" for bar, total in zip(sparkline(heights.tolist()), totals, strict=True))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 else f"{share:.1%}" if share >= 0.001 or share < 5e-6 else f"{share:.3%}"


_VIEWS: dict[type, Callable[[Any], Iterable[Table]]] = {
    pb.InfoResponse: _info,
    pb.TopicsResponse: _topics,
    pb.DocumentResponse: _document,
    pb.TypicalResponse: _typical,
    pb.InterestsResponse: _interests,
    pb.BatchInterestsResponse: _batch,
    pb.TimelineResponse: _timeline,
    pb.SimilarResponse: _similar,
    pb.AttributeResponse: _attributed,
    pb.InfluencersResponse: _influencers,
    pb.AdoptersResponse: _adopters,
    pb.InferResponse: _inferred,
    pb.BatchInferResponse: _batch,
    pb.AudienceResponse: _audience,
}
