"""One typed time to a number."""

from datetime import UTC, datetime

from datot.errors import InputError


def parse_time(value: object, kind: str | None) -> float:
    """A time as a user types it, on the scale of a corpus whose times are of `kind`."""
    text = str(value).strip()
    try:
        if kind == "number":
            return float(text)
        if text.isdigit() and len(text) > 8:
            return float(text)
        moment = datetime(int(text), 1, 1) if text.isdigit() else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a time") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
