"""Numbers and text as the page carries them."""

import json
from typing import Any

from datot.model.tables import printable

LONGEST_TEXT = 100


def rounded(number: float) -> float:
    """Four digits, which is more than the page shows."""
    short = float(f"{number:.4g}")
    return int(short) if short.is_integer() else short


def shown(text: str, longest: int = LONGEST_TEXT) -> str:
    return printable(text if len(text) <= longest else f"{text[: longest - 1]}…")


def encoded(data: Any) -> bytes:
    """JSON in which no text can close the element that holds it."""
    return json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", r"\u003c").encode()
