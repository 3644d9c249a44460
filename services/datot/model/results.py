"""How replies read: as tables for people, and as plain data for programs."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from datot.model.tables import Table, sparkline
from datot.v1 import query_pb2 as pb

MOST_BARS = 48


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
    return list(_VIEWS[type(reply)](reply))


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
        rows.append(["profiles", f"smoothed by {reply.smoothing:,.4g} tokens{ageing}"])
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


def _bars(shares: Any, tokens: Any) -> str:
    """A timeline, with neighbouring periods joined until it is short. A thin period is pulled toward the mean."""
    firsts = np.arange(0, len(shares), -(-len(shares) // MOST_BARS))
    counts, totals = np.add.reduceat(shares * tokens, firsts), np.add.reduceat(tokens, firsts)
    pull = np.median(totals[totals > 0]) / 10
    heights = (counts + pull * counts.sum() / totals.sum()) / (totals + pull) * (totals > 0)
    return "".join(bar if total else "·" for bar, total in zip(sparkline(heights.tolist()), totals, strict=True))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0995 else f"{share:.1%}" if share >= 0.001 or not share else f"{share:.3%}"


_VIEWS: dict[type, Callable[[Any], Iterable[Table]]] = {
    pb.InfoResponse: _info,
    pb.TopicsResponse: _topics,
}
