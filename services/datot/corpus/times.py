"""Times as people write them, to seconds since 1970 in UTC. Queries import this, so it needs no other library."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

from datot.errors import InputError

ANY_ORDER = ""
MAX_LENGTH = 80
FIRST_EPOCH = 1e8  # March 1973. Smaller numbers are years, compact dates or a scale of the data's own.

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d{1,3})?", re.ASCII | re.IGNORECASE)
_COMPACT = re.compile(r"(1[6-9]\d\d|20\d\d)(\d\d)(?:(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?)?")
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?(?![\d:])"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<zone>z\b|ut\b|[a-z]{3,4}\b)?"
    r"\s*(?:(?P<sign>[-+])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?(?!\d)(?:\s*\(.*\)|\s*[a-z]{3,4}$)?)?"
)
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "uhr": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}  # RFC 5322
_FILLER = re.compile(
    r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|er|of|de|at|t|г|[年月日년월일]"
)
_SEASONS = {"winter": 1, "spring": 4, "summer": 7, "autumn": 10, "fall": 10}  # A quarterly's issues.
_MONTHS = """january januar janvier enero gennaio janeiro januari января январь
february februar février febrero febbraio fevereiro februari февраля февраль
march märz mrz mars marzo março maart марта
april avril abril aprile апреля апрель
may mai mayo maggio maio mei мая май
june juni juin junio giugno junho июня июнь
july juli juillet julio luglio julho июля июль
august août agosto augustus августа
september septembre septiembre settembre setembro сентября сентябрь
october oktober octobre octubre ottobre outubro октября октябрь
november novembre noviembre novembro ноября ноябрь
december dezember décembre diciembre dicembre dezembro декабря декабрь"""


def parse_time(value: object, kind: str | None) -> float:
    """A time as a user types it, on the scale of a corpus whose times are of `kind`."""
    text = str(value).strip()
    if kind == "number":
        if (number := number_of(text)) is None:
            raise InputError(f"{text[:MAX_LENGTH]!r} is not a time: these times are plain numbers")
        return number
    times = set(readings(text).values())
    if len(times) > 1:
        raise InputError(f"{text!r} can be read day first or month first; write it as YYYY-MM-DD")
    if not times:
        raise InputError(f"{text[:MAX_LENGTH]!r} is not a time; write it like 2021, 2021-03-04 or 2021-03-04T15:30Z")
    return times.pop()


def number_of(text: str) -> float | None:
    """The finite number that a text spells. 1,234 is none, since its comma may be a decimal one or not."""
    text = unicodedata.normalize("NFKC", text)
    if not _NUMBER.fullmatch(text) or re.search(r",\d{3}$", text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def epoch_unit(number: float) -> float:
    """How many of an epoch number's units make a second: its size tells seconds from milli-, micro- and nanoseconds."""
    return next((unit for unit in (1.0, 1e3, 1e6) if abs(number) < 1e11 * unit), 1e9)


def readings(text: str) -> dict[str, float]:
    """Each valid reading of a time, by its order of day, month and year, or under ANY_ORDER if that plays no part."""
    if len(text) > MAX_LENGTH:
        return {}
    text = unicodedata.normalize("NFKC", text).strip()
    try:
        if (number := number_of(text)) is not None:
            return {ANY_ORDER: _from_number(number)}
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return {ANY_ORDER: moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()}
        date, seconds = _without_clock(text.lower())
        dates = _dates(date)
    except (ValueError, KeyError):
        return {}
    found = {}
    for order, (year, month, day) in dates.items():
        with suppress(ValueError, OverflowError):
            found[order] = datetime(year, month, day, tzinfo=UTC).timestamp() + seconds
    return found


def _from_number(number: float) -> float:
    if number.is_integer() and 1000 <= number <= 9999:
        return datetime(int(number), 1, 1, tzinfo=UTC).timestamp()
    if number.is_integer() and (compact := _COMPACT.fullmatch(str(int(number)))):
        year, month, day, hour, minute, second = (int(part or 0) for part in compact.groups())
        with suppress(ValueError):
            return datetime(year, month, day if compact[3] else 1, hour, minute, second, tzinfo=UTC).timestamp()
    if FIRST_EPOCH <= abs(number) < 1e20 and number / epoch_unit(number) > -6e10:
        return number / epoch_unit(number)
    raise ValueError(number)


def _without_clock(text: str) -> tuple[str, float]:
    """The text less its time of day and zone, and the seconds that those add to midnight in UTC."""
    clock = _CLOCK.search(text)
    if not clock:
        return text, 0
    hour = int(clock["hour"])
    if hour > (12 if clock["half"] else 24):
        raise ValueError(text)
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    if clock["sign"]:
        offset = (60 * int(clock["hours"]) + int(clock["minutes"] or 0)) * (-1 if clock["sign"] == "-" else 1)
    else:
        offset = 60 * _ZONES[clock["zone"] or "z"]
    seconds = 3600 * hour + 60 * (int(clock["minute"]) - offset) + float((clock["second"] or "0").replace(",", "."))
    return f"{text[: clock.start()].rstrip(':')} {text[clock.end() :]}", seconds


def _dates(text: str) -> dict[str, tuple[int, int, int]]:
    """The (year, month, day) that a date would be in each order, valid or not."""
    if re.search(r"[^\w\s,./'-]", text):
        return {}
    parts = [part for part in re.findall(r"\d+|[^\W\d_]+", text) if not _FILLER.fullmatch(part)]
    shape = "".join("M" if not part.isdecimal() else {1: "n", 2: "n", 4: "Y"}[len(part)] for part in parts)
    if "q" in parts and shape in ("MnY", "YMn"):
        return {ANY_ORDER: (int(parts[shape.index("Y")]), 3 * int(parts[shape.index("n")]) - 2, 1)}
    if shape in ("MMY", "YMM") and all(part.isdecimal() or part in _month_numbers() for part in parts):
        del parts[shape.rindex("M")]  # A journal's issue of Nov-Dec 1998.
        shape = shape.replace("MM", "M")
    if shape in ("MY", "YM") and (season := _SEASONS.get(parts[shape.index("M")])):
        return {ANY_ORDER: (int(parts[shape.index("Y")]), season, 1)}
    if shape == "nnY":
        layouts = {"dmy": "dmy", "mdy": "mdy"}
    elif shape == "nnn":
        layouts = {order: order for order in ("dmy", "mdy", "ymd") if len(parts[order.index("y")]) == 2}
    else:
        named = {"nMY": "dmy", "nMn": "dmy", "MnY": "mdy", "Mnn": "mdy", "YMn": "ymd", "MY": "my", "YM": "ym"}
        layouts = {ANY_ORDER: (named | {"Ynn": "ymd", "Yn": "ym", "nY": "my"})[shape]}
    dates = {}
    for order, layout in layouts.items():
        year, month, day = (dict(zip(layout, parts, strict=True)).get(letter, "1") for letter in "ymd")
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # POSIX's rule
        dates[order] = (century + int(year), int(month) if month.isdecimal() else _month_numbers()[month], int(day))
    return dates


@cache
def _month_numbers() -> dict[str, int]:
    """Months by their names, and by each start of a name that belongs to one month alone."""
    months: dict[str, set[int]] = {}
    for number, names in enumerate(_MONTHS.splitlines(), 1):
        for name in names.split():
            for length in range(3, len(name) + 1):
                months.setdefault(name[:length], set()).add(number)
    return {name: min(numbers) for name, numbers in months.items() if len(numbers) == 1}
