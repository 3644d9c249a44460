"""A column of times as numbers. What its numbers mean, and the order of its dates, hold for the whole column."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings
from datot.corpus.reading.cells import distinct, either, joined, lengths, matches, select
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.times import ANY_ORDER, FIRST_EPOCH, epoch_unit, number_of, readings
from datot.errors import InputError
from datot.text.columns import text_column, to_numbers, to_strings

UNREADABLE = np.inf  # while a missing time is NaN
_MISSING = {"", "-", "--", "?", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "unknown", "n.d.", "\\n"}
_MISSING |= {"0000-00-00", "0000-00-00 00:00:00"}
_MISSING |= {"n.d", "undated", "no date", "in press", "forthcoming", "to appear", "submitted", "unpublished", "tbd"}
_CITED_YEAR = re.compile(r"((?:1[5-9]|20)\d\d)[a-z]")  # 1992a
_SPREADSHEET_1970 = 25569  # days after the spreadsheets' day zero
_LAST_SERIAL = 80_000
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_LOG_TIME = r"^\d\d/[A-Z][a-z]{2}/\d{4}:\d\d:[0-5]\d:[0-5]\d [-+]\d{4}$"


def time_cells(rows: Rows) -> pa.Array:
    times = pc.utf8_trim_whitespace(rows.cells["time"])
    if "clock" not in rows.cells:
        return times
    clocks = pc.utf8_trim_whitespace(rows.cells["clock"])
    return either(matches(clocks, r"^\d\d?:\d\d") & ~matches(times, "^$|:"), joined(times, " ", clocks), times)


def order_shown(cells: pa.Array) -> str | None:
    """The order that most of the dates which can be read in only one way have."""
    values = distinct(cells)[0]
    values = select(values, matches(values, r"(^|\s)\d\d?[-./ ]+\d\d?[-./ ]+\d\d"))
    orders = [next(iter(found)) for text in values.to_pylist() if len(found := _likely(text)) == 1]
    return max(sorted(set(orders) - {ANY_ORDER}), key=orders.count, default=None)


def _likely(text: str) -> dict[str, float]:
    """Unless asked to, we take a two-digit year to come first only in 21-03-04."""
    found = readings(text)
    return found if re.match(r"\d\d-", text) else {order: time for order, time in found.items() if order != "ymd"}


class TimeColumn:
    def __init__(self, reading: Reading, look_ahead: Callable[[], str | None]) -> None:
        """`look_ahead` finds the order of dates elsewhere, when the rows so far leave it open."""
        self._reading = reading
        self._look_ahead = look_ahead
        self._order = reading.options.date_order
        self._numbers = reading.options.numeric_time  # or "date": years, compact dates and epoch numbers
        self._ambiguous = ""

    def parse(self, rows: Rows) -> Array:
        """The rows' times. Unreadable ones are rejected and come back as UNREADABLE."""
        cells = time_cells(rows)
        values, places = distinct(cells)
        filled = lengths(values) > 0
        times = np.full(len(values), np.nan)
        if filled.any():
            counts = np.bincount(places)[filled]
            times[filled] = self._parse_distinct(select(values, filled), counts)
        if self._ambiguous:
            line = rows.lines[cells.to_pylist().index(self._ambiguous)]
            raise InputError(
                f"{self._reading.name} {self._reading.unit} {line}: the date {self._ambiguous!r} can be read in more "
                "than one way, and no other date settles it; give --date-order dmy, mdy or ymd (date_order in Python)"
            )
        times = times[places]
        for row in np.flatnonzero(times == UNREADABLE).tolist():
            self._reading.reject(rows.lines[row], self._cause(cells[row].as_py()))
        return times

    def _parse_distinct(self, values: pa.Array, counts: Array) -> Array:
        numbers = None
        if number_of(values[0].as_py()) is not None:  # A cast that fails is slow.
            with suppress(pa.ArrowInvalid):
                numbers = to_numbers(values.cast(pa.float64()), np.float64)
        if numbers is not None and np.isfinite(numbers).all():
            low, high = numbers.min(), numbers.max()
            # Twelve and fourteen digits may be a compact date.
            if low >= FIRST_EPOCH and (high < 1e11 or 1e12 <= low <= high < 1e13):
                self._numbers = self._numbers or "date"
                if self._numbers in ("date", "epoch"):
                    self._note_kind("calendar")
                    return np.asarray(numbers / epoch_unit(low))
        elif self._numbers != "number" and (times := _standard(values)) is not None:
            self._numbers = self._numbers or "date"
            self._note_kind("calendar")
            return times
        texts = [cited[1] if (cited := _CITED_YEAR.fullmatch(text)) else text for text in values.to_pylist()]
        self._numbers = self._numbers or self._meaning_of_numbers(texts, counts)
        if not self._order and (shown := order_shown(values)):
            self._settle(shown)
        return np.fromiter(map(self._parse_one, texts), np.float64, len(texts))

    def _meaning_of_numbers(self, texts: Iterable[str], counts: Array) -> str | None:
        dates = years = 0
        others: dict[float, int] = {}
        for text, count in zip(texts, counts.tolist(), strict=True):
            number = number_of(text)
            if number is not None and number.is_integer() and 1000 <= number <= 2200:
                years += count
            elif (number is None or abs(number) > 9999) and readings(text):
                dates += count
            elif number is not None and number not in (0, 9999):  # These two stand for "unknown" among dates.
                others[number] = others.get(number, 0) + count
        plain = sum(others.values())
        name = self._reading.columns["time"]
        serial = others and not years and min(others) >= 10_000 and max(others) < _LAST_SERIAL  # 1927 to 2119
        if serial and (dates or re.search(r"dat|creat|publi|posted|stamp|fecha|дата|日期", name.lower())):
            meaning, words = "spreadsheet", "spreadsheet dates"
        elif (plain > dates and 10 * plain > years) or (not dates + years and "0" in texts):
            meaning, words = "number", "plain numbers, not " + ("a spreadsheet's dates" if serial else "dates")
        else:
            return "date" if dates + years else None
        self._reading.tally.remark(f"Took the numbers in {name!r} as {words}; see --numeric-time")
        self._reading.tally.settled["numeric_time"] = [meaning]
        return meaning

    def _parse_one(self, text: str) -> float:
        if text.lower() in _MISSING:
            return np.nan
        number = number_of(text)
        if self._numbers == "number":
            self._note_kind("number")
            return UNREADABLE if number is None or abs(number) > 1e18 else number
        if number == 0 and self._numbers != "epoch":
            return np.nan
        is_year = number is not None and number.is_integer() and 1 <= number <= 9999
        compact = self._numbers == "spreadsheet" and (number or 0) >= _LAST_SERIAL  # such as 199904
        if number is None or compact or self._numbers in ("date", None):
            time = self._moment(text)
        elif self._numbers == "year":
            time = datetime(int(number), 1, 1, tzinfo=UTC).timestamp() if is_year else UNREADABLE
        else:
            time = number / epoch_unit(number) if self._numbers == "epoch" else (number - _SPREADSHEET_1970) * 86400
            time, is_year = round(time, 3) if -6e10 < time < 2.5e11 else UNREADABLE, False
        if time != UNREADABLE:
            self._note_kind("year" if is_year else "calendar")
        return time

    def _moment(self, text: str) -> float:
        found = readings(text) if self._order else _likely(text)
        if not self._order and not self._ambiguous and len(set(found.values())) > 1:
            if shown := self._look_ahead():
                self._settle(shown)
            else:
                self._ambiguous = text
        if self._order:
            return found.get(ANY_ORDER, found.get(self._order, UNREADABLE))
        return next(iter(found.values()), UNREADABLE)

    def _settle(self, order: str) -> None:
        self._order = order
        self._reading.tally.settled["date_order"] = [order]
        self._reading.tally.remark(
            f"Read dates {_ORDERS[order]}, since some can be read in no other way; see --date-order"
        )

    def _note_kind(self, kind: str) -> None:
        self._reading.tally.time_kinds.setdefault(kind, self._reading.name)

    def _cause(self, text: str) -> str:
        # In a row that has slipped, the cell may hold a URL with its secrets.
        shown = repr(text[:40]) if "url" not in self._reading.columns or re.fullmatch(r"[\d\W]*", text) else "the time"
        if self._numbers == "number":
            return f"{shown} is not a number, as the other times are"
        if self._order and readings(text):
            return f"{shown} is not a date with the {_ORDERS[self._order]}, as the others are; see --date-order"
        return f"{shown} is not a date, a year or an epoch number"


def _standard(values: pa.Array) -> Array | None:
    """The times, if all are in ISO 8601 or all as web servers log them."""
    first = values[0].as_py()
    if re.match(r"\d{4}-\d\d-\d\d", first):
        with suppress(pa.ArrowInvalid):
            zone = "UTC" if re.search(r"[Z+-]", first[10:]) else None
            return to_numbers(values.cast(pa.timestamp("us", zone)), np.int64) / 1e6
    return _log_times(values) if re.match(_LOG_TIME, first) and matches(values, _LOG_TIME).all() else None


def _log_times(values: pa.Array) -> Array | None:
    """Times like 04/Mar/2021:05:06:07 +0100. Each hour is parsed once, and its minutes and seconds are added."""
    characters = to_strings(values).utf8.reshape(len(values), -1).copy()
    minutes, seconds = (characters[:, [15, 18]] * 10.0 + characters[:, [16, 19]] - 11 * ord("0")).T
    characters[:, [15, 16, 18, 19]] = ord("0")
    hours, places = distinct(text_column(Strings(np.arange(len(values) + 1) * characters.shape[1], characters.ravel())))
    starts = np.array([readings(hour).get(ANY_ORDER, np.nan) for hour in hours.to_pylist()])
    return None if np.isnan(starts).any() else np.asarray(starts[places] + 60 * minutes + seconds)
