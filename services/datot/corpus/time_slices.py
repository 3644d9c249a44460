"""Choosing a corpus's time slices: calendar periods, or round numbers, over the range that the data really covers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import Self

import numpy as np

from datot.arrays import Array, starts_of
from datot.corpus.time_axis import TimeAxis, format_number

MOST_SLICES = 300
STRAY_SHARE = 0.02
_MOST_CELLS = 4096
_DAY = 86_400
_FEW_YEARS, _BARE_SHARE, _LEAST_BARE = 4 * 365 * _DAY, 0.1, 10
# What programs write for "no date": 1970-01-01, the spreadsheets' day zero, and the calendar's two ends.
_PLACEHOLDERS = ((-_DAY, 2 * _DAY), (-2_209_248_000, -2_208_902_400), (-math.inf, -62e9), (253e9, math.inf))


@dataclass(frozen=True)
class TimeSummary:
    """Any number of times as a few thousand cells. The order in which times are added makes no difference.

    A cell holds the times that agree in all but their last `blur` bits, and `blur` is as small as it can be.
    """

    lows: Array = field(default_factory=lambda: np.zeros(0))
    highs: Array = field(default_factory=lambda: np.zeros(0))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    blur: int = 0

    @classmethod
    def of(cls, times: Array) -> Self:
        distinct, counts = np.unique(times[np.isfinite(times)] + 0.0, return_counts=True)  # + 0.0 turns -0 into 0
        return cls(distinct, distinct, counts)

    def __add__(self, other: "TimeSummary") -> "TimeSummary":
        lows = np.append(self.lows, other.lows)
        if not len(lows):
            return self
        order = np.argsort(lows, kind="stable")
        lows, highs, counts = lows[order], np.append(self.highs, other.highs), np.append(self.counts, other.counts)
        changed_bits = lows[1:].view(np.uint64) ^ lows[:-1].view(np.uint64)
        blur = max(self.blur, other.blur)
        while np.count_nonzero(changed_bits >> blur) >= _MOST_CELLS:
            blur += 1
        cells = np.append(0, np.flatnonzero(changed_bits >> blur) + 1)
        return TimeSummary(
            lows[cells], np.maximum.reduceat(highs[order], cells), np.add.reduceat(counts[order], cells), blur
        )


def choose_axis(times: TimeSummary, kind: str) -> tuple[TimeAxis, int]:
    """The axis for some times, and how many of them are strays that lie outside `first` to `last`."""
    core = _without_strays(times, kind)
    lows = times.lows[core]
    first, last = float(lows[0]), float(times.highs[core][-1])
    by_year = kind == "calendar" and last - first > _FEW_YEARS and _has_bare_years(times, core)
    units = _number_units(first, last) if kind == "number" else _calendar_units("year" if by_year else kind)
    unit = next(unit for unit in units if unit.periods(first, last) <= MOST_SLICES)
    # Yearly data gets years: widen the unit while each distinct time keeps a slice to itself.
    spacing = (last - first) / (len(lows) - 1) if len(lows) > 1 else _DAY
    for wider in units:
        if wider.length > 1.5 * spacing:
            break
        if wider.natural and np.diff(np.searchsorted(wider.edges(first, last), lows, side="right")).all():
            unit = wider
    axis = TimeAxis(kind, unit.name, unit.edges(first, last), unit.labels(first, last), first, last)
    return axis, int(times.counts.sum() - times.counts[core].sum())


def _has_bare_years(times: TimeSummary, core: slice) -> bool:
    """Whether many dates are just a year, which would make a peak of every January. Months and quarters would not."""
    lows, highs, counts = times.lows[core], times.highs[core], times.counts[core]
    januaries = highs.astype("datetime64[s]").astype("datetime64[Y]").astype("datetime64[M]")
    starts = (januaries + np.array([[0], [6]], "timedelta64[M]")).astype("datetime64[s]").astype(np.float64)
    in_january, in_july = (((lows <= starts) & (starts <= highs)) * counts).sum(axis=1)
    return bool(in_january - in_july >= max(_BARE_SHARE * counts.sum(), _LEAST_BARE))


def _without_strays(times: TimeSummary, kind: str) -> slice:
    """The cells left after cutting off a few times that lie further from the rest than the rest is long.

    A thin tail has no such gap. Nor has a slightly late period, as the gap must also be ten of the usual steps.
    """
    lows, highs, weights = times.lows, times.highs, times.counts.copy()
    allowed = max(1, STRAY_SHARE * weights.sum())
    if kind != "number":
        placeholders = np.any([(start <= lows) & (highs < end) for start, end in _PLACEHOLDERS], axis=0)
        if kind == "year":  # There, 1900 and 1970 are ordinary values.
            placeholders &= np.abs(lows) > 60e9
        weights[placeholders] = 0
    before = starts_of(weights)
    gaps = np.concatenate([[np.inf], lows[1:] - highs[:-1], [np.inf]])
    starts = np.flatnonzero(before[:-1] <= allowed)[:, None]
    ends = np.flatnonzero(before[-1] - before[1:] <= allowed)[None, :] + 1
    span, steps = highs[ends - 1] - lows[starts], ends - starts - 1
    gap, kept = np.minimum(gaps[starts], gaps[ends]), before[ends] - before[starts]
    # A single time has no length to measure a gap by, so only placeholders are cut from it.
    apart = np.where(steps > 0, (gap > span) & (gap > 10 * span / np.maximum(steps, 1)), gap > 3653 * _DAY)
    valid = apart & (kept > 0) & (before[-1] - kept <= np.where(steps > 0, allowed, 0))
    if not valid.any():
        return slice(None)
    start, end = np.unravel_index(np.where(valid, span, np.inf).argmin(), valid.shape)
    return slice(starts[start, 0], ends[0, end])


@dataclass(frozen=True)
class _CalendarUnit:
    name: str
    code: str  # NumPy's name for the period of which this is a multiple
    multiple: int = 1
    origin: int = 0  # the first period of any one slice, counted from 1970

    @property
    def natural(self) -> bool:
        return self.multiple == 1 or self.name in ("week", "quarter")

    @property
    def length(self) -> float:
        return self.multiple * {"s": 1, "m": 60, "h": 3600, "D": _DAY, "M": 30 * _DAY, "Y": 365 * _DAY}[self.code]

    def periods(self, first: float, last: float) -> int:
        return self._number(last) - self._number(first) + 1

    def edges(self, first: float, last: float) -> Array:
        return self._starts(first, last).astype("datetime64[s]").astype(np.float64)

    def labels(self, first: float, last: float) -> list[str]:
        starts = self._starts(first, last)[:-1]
        if self.name == "quarter":
            return [f"{str(month)[:-3]}-Q{int(str(month)[-2:]) // 3 + 1}" for month in starts]
        if self.code == "Y" and self.multiple > 1:
            return [f"{year}–{year + np.timedelta64(self.multiple - 1, 'Y')}" for year in starts]
        return [str(start).replace("T", " ") + ":00" * (self.code == "h") for start in starts]

    def _number(self, time: float) -> int:
        period = np.datetime64(math.floor(time), "s").astype(f"datetime64[{self.code}]").astype(np.int64)
        return (int(period) - self.origin) // self.multiple

    def _starts(self, first: float, last: float) -> Array:
        numbers = np.arange(self._number(first), self._number(last) + 2)
        return (numbers * self.multiple + self.origin).astype(f"datetime64[{self.code}]")


@dataclass(frozen=True)
class _NumberUnit:
    length: Fraction

    @property
    def name(self) -> str:
        return format_number(float(self.length))

    @property
    def natural(self) -> bool:
        return self.length <= 1

    def periods(self, first: float, last: float) -> int:
        return self._number(last) - self._number(first) + 1

    def edges(self, first: float, last: float) -> Array:
        return np.array([float(n * self.length) for n in range(self._number(first), self._number(last) + 2)])

    def labels(self, first: float, last: float) -> list[str]:
        return [format_number(edge) for edge in self.edges(first, last)[:-1]]

    def _number(self, time: float) -> int:
        return Fraction(repr(time)) // self.length  # As written: the float 0.3 is a little under three tenths.


def _calendar_units(kind: str) -> Iterator[_CalendarUnit]:
    if kind == "calendar":
        for name, code, multiples in (("second", "s", (5, 15)), ("minute", "m", (5, 15)), ("hour", "h", (3, 6))):
            yield _CalendarUnit(name, code)
            yield from (_CalendarUnit(f"{multiple} {name}s", code, multiple) for multiple in multiples)
        yield _CalendarUnit("day", "D")
        yield _CalendarUnit("week", "D", 7, origin=4)  # 5 January 1970 was a Monday.
        yield _CalendarUnit("month", "M")
        yield _CalendarUnit("quarter", "M", 3)
    for years in map(int, _round_numbers(0)):
        yield _CalendarUnit(f"{years} years" if years > 1 else "year", "Y", years, origin=-1970)


def _number_units(first: float, last: float) -> Iterator[_NumberUnit]:
    # Narrower slices than this would be too many, or have edges that floats cannot tell apart.
    least = max((last - first) / MOST_SLICES, 4 * math.ulp(max(abs(first), abs(last), 1e-290)))
    return (_NumberUnit(length) for length in _round_numbers(min(0, math.floor(math.log10(least)))) if length >= least)


def _round_numbers(first_power: int) -> Iterator[Fraction]:
    return (digit * Fraction(10) ** power for power in count(first_power) for digit in (1, 2, 5))
