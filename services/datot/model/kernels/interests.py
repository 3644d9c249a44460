"""From users' names to their serialized profiles."""

from typing import Any

import numpy as np

from datot.arrays import Array
from datot.model.kernels import checked, compiled
from datot.model.kernels.wire import (
    INTEREST_BYTES,
    NESTED,
    PROFILE_BYTES,
    Labels,
    close_nested,
    open_nested,
    put_bytes,
    put_integer,
    put_profile,
    put_varint,
)
from datot.model.records import UNITS


@checked
def _find(table: Any, names: bytes, start: int, end: int, name_hash: int) -> int:
    buckets, by_hash, name_starts, name_utf8 = table[:4]
    bucket = name_hash % (len(buckets) - 1)
    for entry in range(buckets[bucket], buckets[bucket + 1]):
        user = np.int64(by_hash[entry])
        if name_starts[user + 1] - name_starts[user] == end - start:
            same = 0
            while same < end - start and name_utf8[name_starts[user] + same] == names[start + same]:
                same += 1
            if same == end - start:
                return int(user)
    return -1


@checked
def _add_record(record: Array, slice_weights: Array, counts: Array) -> tuple[float, int]:
    """Add a user's weighted tokens to counts[K], and return their sum and the documents behind them."""
    tokens, documents, period, topic, shift, is_count = 0.0, 0, 0, 0, 0, False
    number: Any = 0
    for byte in record:
        number |= np.int64(byte & 127) << shift
        if byte > 127:
            shift += 7
            continue
        if not is_count:
            topic += number
            if topic > len(counts):
                period, topic = period + topic // (len(counts) + 1), topic % (len(counts) + 1)
        elif topic < len(counts):
            weighted = number / UNITS * slice_weights[period]
            counts[topic] += weighted
            tokens += weighted
        elif slice_weights[period] > 0:
            documents += number // UNITS
        number, shift, is_count = 0, 0, not is_count
    return tokens, documents


@compiled
def interests(
    table: Any, labels: Labels, names: bytes, keys: Array, slice_weights: Array, common: bytes, settings: Any
) -> Array:
    """An InterestsResponse, or with `nested` the `results` of a batch. Empty if the one user is unknown.

    `keys` holds each name's hash and then each one's length, and `common` the fields that all replies share.
    """
    smoothing, limit, longest_label, nested = settings
    users, record_starts, records = len(keys) // 2, table[4], table[5]
    each = min(limit, len(labels.visible)) * (longest_label + INTEREST_BYTES) + PROFILE_BYTES + len(common)
    out, at = np.empty(users * each + len(names), np.uint8), 0
    counts, top = np.empty(len(labels.population)), np.empty(len(labels.population), np.int64)
    found, end = np.empty(users, np.int64), 0
    for i in range(users):  # Apart from the rest, so that the cache misses of several users overlap.
        found[i] = _find(table, names, end, end + keys[users + i], keys[i])
        end += keys[users + i]
    if not nested and found[0] < 0:
        return out[:0]
    end = 0
    for i in range(users):
        start = at = open_nested(out, at, 2) if nested else at
        at = put_bytes(out, at, common, 0, len(common))
        out[at] = 2 << 3 | NESTED
        at = put_bytes(out, put_varint(out, at + 1, keys[users + i]), names, end, end + keys[users + i])
        end += keys[users + i]
        if found[i] < 0:
            at = put_integer(out, at, 6, 1)
        else:
            counts[:] = 0
            record = records[record_starts[found[i]] : record_starts[found[i] + 1]]
            tokens, documents = _add_record(record, slice_weights, counts)
            at = put_profile(
                out, at, 3, labels, counts, (tokens, documents, smoothing * (1 + np.sqrt(tokens))), limit, top
            )
        if nested:
            close_nested(out, start, at)
    return out[:at]


@checked
def user_counts(table: Any, users: Array, slice_weights: Array, topics: int) -> Array:
    """Weighted tokens as [users, K]: `Users.counts`."""
    record_starts, records, counts = table[4], table[5], np.zeros((len(users), topics))
    for row, user in enumerate(users):
        _add_record(records[record_starts[user] : record_starts[user + 1]], slice_weights, counts[row])
    return counts
