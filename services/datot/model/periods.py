"""From a time in a request to the model's time slices, and to how much each slice counts."""

import re

import numpy as np

from datot.arrays import Array
from datot.corpus.time_axis import TimeAxis
from datot.errors import InputError

_CALENDAR_PERIOD = re.compile(r"\d{4}(-\d\d){0,2}")
# The period that any other valid spelling stands for, as so many of NumPy's units. The first match decides.
_PERIODS = (
    (re.compile(r".*(:|\dT\d|\d{9}).*", re.DOTALL), None, 0),  # It has a time of day, or is an epoch number.
    (re.compile(r"\d{4}\.0*"), "Y", 1),  # A data frame's years become floats when one is missing.
    (re.compile(r"(?i)(.*\W|\d*)q\W*\d.*"), "M", 3),
    (re.compile(r"(?i).*(winter|spring|summer|autumn|fall).*"), "M", 3),
    (re.compile(r"\d{4}-?W\d\d"), "D", 7),
    (re.compile(r"\D*\d{4}\D*|\d{6}|\d{4}\D{1,2}\d\d?\D?|\d\d?\W\d{4}"), "M", 1),
    (re.compile(r".*", re.DOTALL), "D", 1),
)
LONGEST_TIME = 100
DAY = 86_400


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
        unit, count = next((unit, count) for spelling, unit, count in _PERIODS if spelling.fullmatch(text))
        if axis.kind == "number" or not unit or start % DAY:
            return start, start
        start, end = _bounds(np.datetime64(int(start), "s").astype(f"datetime64[{unit}]"), count)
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


def _bounds(period: np.datetime64, count: int = 1) -> Array:
    """The start of a year, month or day, and the end of `count` of them, in seconds."""
    ends = period.astype(np.int64) + np.array([0, count])
    return np.asarray(ends.astype(period.dtype).astype("datetime64[s]").astype(np.float64))
