"""Profiles in protobuf's wire format. Building messages in Python would take ten times as long as computing them.

Each writer takes the buffer and a position in it, and returns the position after what it wrote.
"""

from typing import Any, NamedTuple

import numpy as np

from datot.arrays import Array
from datot.model.kernels import compiled, leaf

VARINT, DOUBLE, NESTED = 0, 1, 2  # wire types
LENGTH_BYTES = 4  # A length is padded to this size, so that it can be filled in afterwards.
INTEREST_BYTES, PROFILE_BYTES = 32, 96  # at most, beside the texts
SORTED_BY_INSERTION = 48


class Labels(NamedTuple):
    """What an Interest says of each topic."""

    population: Array
    visible: Array  # the numbers of the topics that are not hidden
    starts: Array  # into encoded
    encoded: Array  # the fields `topic` and `label`


@leaf
def put_varint(out: Array, at: int, number: int) -> int:
    while number > 127:
        out[at] = number & 127 | 128
        at, number = at + 1, number >> 7
    out[at] = number
    return at + 1


@leaf
def put_integer(out: Array, at: int, field: int, number: int) -> int:
    out[at] = field << 3 | VARINT
    return put_varint(out, at + 1, number)


@leaf
def put_double(out: Array, at: int, field: int, value: float) -> int:
    out[at] = field << 3 | DOUBLE
    bits: Any = np.float64(value).view(np.int64)
    for byte in range(8):
        out[np.uint64(at + 1) + np.uint64(byte)] = bits >> 8 * byte & 255
    return at + 9


@leaf
def put_bytes(out: Array, at: int, source: Any, start: int, end: int) -> int:
    for i in range(np.uint64(end - start)):
        out[np.uint64(at) + i] = source[np.uint64(start) + i]
    return at + end - start


@leaf
def open_nested(out: Array, at: int, field: int) -> int:
    out[at] = field << 3 | NESTED
    return at + 1 + LENGTH_BYTES


@leaf
def close_nested(out: Array, start: int, end: int) -> None:
    for byte in range(LENGTH_BYTES):
        out[start - LENGTH_BYTES + byte] = (end - start) >> 7 * byte & 127 | (128 if byte < LENGTH_BYTES - 1 else 0)


@compiled
def _heaviest(weights: Array, visible: Array, limit: int, top: Array) -> int:
    """Fill `top` with the heaviest visible topics, and return how many."""
    limit = min(limit, len(visible))
    if limit > SORTED_BY_INSERTION:
        top[:limit] = visible[np.argsort(-weights[visible], kind="mergesort")[:limit]]
        return limit
    filled, least = 0, -1.0
    for topic in visible:
        weight = weights[topic]
        if weight > least:
            place = min(filled, limit - 1)
            while place and weights[top[place - 1]] < weight:
                top[place], place = top[place - 1], place - 1
            top[place], filled = topic, filled + 1
            least = weights[top[limit - 1]] if filled >= limit else least
    return limit


@compiled
def put_profile(
    out: Array, at: int, field: int, labels: Labels, counts: Array, evidence: Any, limit: int, top: Array
) -> int:
    """Write `interests` as this field and `evidence` as the next. `counts` is overwritten by the weights."""
    tokens, documents, prior = evidence
    for topic in range(len(labels.population)):
        counts[topic] = (counts[topic] + prior * labels.population[topic]) / (tokens + prior)
    for place in range(_heaviest(counts, labels.visible, limit, top)):
        topic = top[place]
        start, end = labels.starts[topic], labels.starts[topic + 1]
        out[at] = field << 3 | NESTED
        at = put_bytes(out, put_varint(out, at + 1, end - start + 18), labels.encoded, start, end)
        at = put_double(out, put_double(out, at, 3, counts[topic]), 4, counts[topic] / labels.population[topic])
    start = open_nested(out, at, field + 1)
    at = put_double(
        out, put_integer(out, put_double(out, start, 1, tokens), 2, documents), 3, tokens / (tokens + prior)
    )
    close_nested(out, start, at)
    return at
