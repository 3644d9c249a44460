"""Columns of cells as text, whatever type their source gave them.

Python values are never handed to pyarrow, which would import pandas to look at them.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings, starts_of
from datot.corpus.reading.streams import MARK_UNDECODABLE
from datot.text.columns import text_column, to_column, to_mask, to_numbers, to_strings

TEXT = pa.large_string()
NAME_KEYS = ("name", "display_name", "full_name", "username", "screen_name", "login", "id")


def texts_of(strings: Iterable[str]) -> pa.Array:
    """Half a surrogate pair, which a cut emoji leaves in JSON, becomes a question mark."""
    encoded = [string.encode(errors="replace") for string in strings]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return text_column(Strings(starts_of(lengths), np.frombuffer(b"".join(encoded), np.uint8)))


def lists_of(lists: Sequence[Sequence[str]]) -> pa.Array:
    starts = starts_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    return pa.LargeListArray.from_arrays(to_column(starts), texts_of(item for items in lists for item in items))


def singletons(column: pa.Array) -> pa.Array:
    """Each text as a list of one, and the empty text as a list of none."""
    filled = lengths(column) > 0
    return pa.LargeListArray.from_arrays(to_column(starts_of(filled)), select(column, filled))


@cache
def scalar(text: str) -> pa.Scalar:
    return texts_of([text])[0]


def flags(mask: Array) -> pa.Array:
    return to_column(mask.view(np.uint8)).cast(pa.bool_())


def select(column: pa.Array, mask: Array) -> pa.Array:
    return column if mask.all() else column.filter(flags(mask))


def lengths(column: pa.Array) -> Array:
    return to_numbers(pc.binary_length(column), np.int64)


def matches(column: pa.Array, pattern: str) -> Array:
    return to_mask(pc.match_substring_regex(column, pattern))


def joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*(scalar(p) if isinstance(p, str) else p for p in parts), scalar(""))


def either(mask: Array, chosen: pa.Array | str, other: pa.Array) -> pa.Array:
    return (
        pc.if_else(flags(mask), scalar(chosen) if isinstance(chosen, str) else chosen, other) if mask.any() else other
    )


def distinct(column: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct values, and each row's place among them."""
    encoded = column.dictionary_encode()
    return encoded.dictionary, to_numbers(encoded.indices, np.int32)


def spans(utf8: Array, starts: Array, ends: Array) -> pa.Array:
    """The texts `utf8[starts[i]:ends[i]]`, which follow one another without overlap."""
    edges = np.zeros(2 * len(starts) + 1, np.int64)
    edges[1::2], edges[2::2] = starts, ends
    return text_column(Strings(edges, utf8)).take(to_column(np.arange(1, len(edges), 2)))


def holds(column: pa.Array, text: str) -> bool:
    return text.encode() in to_strings(column).utf8.tobytes()


def text_of(value: Any) -> str:
    """A Python value as the cell that a CSV file would have."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else str(int(value)) if float(value).is_integer() else str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors=MARK_UNDECODABLE)
    if isinstance(value, Mapping):
        return next((text_of(value[key]) for key in NAME_KEYS if key in value), " ".join(map(text_of, value.values())))
    if (items := _items(value)) is not None:
        return " ".join(map(text_of, items))
    return str(value)


def from_values(values: Sequence[Any], keep_lists: bool = False) -> pa.Array:
    """Python values as a column. Among other cells a list is written as JSON, which the parser of names reads."""
    if not keep_lists:
        return texts_of(map(text_of, values))
    lists = [None if isinstance(value, str) else _items(value) for value in values]
    return texts_of(
        text_of(value) if items is None else _as_json(tuple(map(text_of, items)))
        for value, items in zip(values, lists, strict=True)
    )


@lru_cache(1024)
def _as_json(items: tuple[str, ...]) -> str:
    return json.dumps(items, ensure_ascii=False)


def _items(value: Any) -> Sequence[Any] | None:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim) else None


def from_arrow(column: pa.Array, keep_lists: bool = False) -> pa.Array:
    """Any Arrow column as text without nulls."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    kind = column.type
    if pa.types.is_dictionary(kind):
        return pc.coalesce(from_arrow(column.dictionary, keep_lists).take(column.indices), scalar(""))
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us"), safe=False)  # The values are in UTC already.
    elif pa.types.is_date64(kind):
        column = column.cast(pa.date32(), safe=False)
    elif not (kind in (pa.string(), TEXT, pa.string_view(), pa.date32()) or pa.types.is_integer(kind)):
        return from_values(column.to_pylist(), keep_lists)
    column = column.cast(TEXT)
    return pc.coalesce(column, scalar("")) if column.null_count else column
