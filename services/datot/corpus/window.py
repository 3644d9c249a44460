"""A window: how far back from its latest time a corpus keeps documents."""

import math
import re

from datot.errors import InputError

_DAY = 86_400
_UNITS = {
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": _DAY,
    "week": 7 * _DAY,
    "month": 31 * _DAY,
    "year": 365 * _DAY,
}
_SHORT = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}


def window_length(window: str, time_kind: str) -> float:
    """On the scale of times of this kind."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", window.strip().lower())
    length, unit = (float(found[1]), found[2]) if found else (0, "")
    if time_kind == "number":
        if unit or not 0 < length < math.inf:
            raise InputError(f"this model's times are plain numbers, so a window is one too, not {window!r}")
        return length
    unit = _SHORT.get(unit, unit.removesuffix("s")) or ("year" if time_kind == "year" else "")
    if unit not in _UNITS or not 0 < length < math.inf:
        raise InputError(f"a window is a length of time such as 12h, 30d, 8w, 6mo or 2y, not {window!r}")
    return length * _UNITS[unit]
