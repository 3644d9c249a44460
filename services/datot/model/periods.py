"""From a time in a request to the model's time slices, and to how much each slice counts."""

import re

import numpy as np

from datot.arrays import Array
from datot.corpus.time_axis import TimeAxis
from datot.errors import InputError

_CALENDAR_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}")
_NAMED_MONTH = re.compile(r"[^\W\d]+\.?,? \d{4}")
LONGEST_TIME = 100


def span_of(text: str, axis: TimeAxis) -> tuple[float, float]:
    """The first and last moments that a time covers. "now" is the data's last, so answers do not follow the clock."""
    text = text.strip()
    if len(text) > LONGEST_TIME:
        raise InputError(f"a time has at most {LONGEST_TIME} characters")
    if text.lower() == "now":
        return axis.last, axis.last
    if text in axis.labels:
        start, end = axis.edges[axis.labels.index(text) :][:2]
    elif axis.kind != "number" and _CALENDAR_PERIOD.fullmatch(text):
        try:
            start, end = _bounds(np.datetime64(text))
        except ValueError:
            raise InputError(f"{text!r} is not a date") from None
    else:
        from datot.corpus.times import parse_time

        start = parse_time(text, axis.kind)
        if not np.isfinite(start):
            raise InputError(f"{text!r} is not a time")
        if axis.kind == "number" or not _NAMED_MONTH.fullmatch(text):
            return start, start
        start, end = _bounds(np.datetime64(int(start), "s").astype("datetime64[M]"))
    return float(start), float(np.nextafter(end, -np.inf))


def slices_within(text: str, axis: TimeAxis) -> range:
    start, end = span_of(text, axis)
    if end < axis.edges[0] or start >= axis.edges[-1]:
        window = f"{axis.format(axis.first)} to {axis.format(axis.last)}"
        raise InputError(f'{text!r} is outside the data, which runs from {window}; "now" is its last period')
    return range(int(axis.slice_of(start)), int(axis.slice_of(end)) + 1)


def slice_at(text: str, axis: TimeAxis) -> int:
    """The last slice that has begun by the end of a time, or -1."""
    _, end = span_of(text, axis)
    return int(axis.slice_of(end)) if end >= axis.edges[0] else -1


def recency(axis: TimeAxis, half_life: float, latest: int) -> Array:
    """Each slice's weight as of slice `latest`. Undated documents, which come last, count once all others do."""
    weights = np.zeros(len(axis) + 1)
    weights[: latest + 1] = [fading(axis.edges[latest] - start, half_life) for start in axis.edges[: latest + 1]]
    if latest == len(axis) - 1:
        weights[-1] = weights[:-1].mean()
    return weights


def fading(age: float, half_life: float) -> float:
    return float(0.5 ** (float(age) / half_life))


def _bounds(period: np.datetime64) -> Array:
    """The start of a year, month or day, and of the next, in seconds."""
    return (period.astype(np.int64) + np.arange(2)).astype(period.dtype).astype("datetime64[s]").astype(np.float64)
