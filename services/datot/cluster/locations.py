"""Keeping a job to the locations that its master allows."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from datot.errors import InputError

# A URL parser decodes, drops or stops at each of these, and what is left could climb. A store drops a leading slash.
_UNSAFE_IN_URL = re.compile(r"[%\\?#\x00-\x1f\x7f]|(^|/) *\.\.? *(/|$)|://.+//.")


def is_url(location: str) -> bool:
    return "://" in location


def absolute(location: str) -> str:
    """A location as other processes must name it."""
    return location.rstrip("/") if is_url(location) else os.path.realpath(Path(location).expanduser())


def confined(location: str, roots: Sequence[str], state: str) -> str:
    """The full location, if it is under one of the roots. A relative one is under the first."""
    if not roots:
        raise InputError(f"the master allows no location, so not {location!r}: upload the file, or give it --inputs")
    full = location if is_url(location) or location.startswith("/") else f"{roots[0].rstrip('/')}/{location}"
    climbs = _UNSAFE_IN_URL.search(full) if is_url(full) else "\0" in full or ".." in full.split("/")
    if location and not climbs:
        real = absolute(full)
        if any(reaches(root, real, state) for root in roots):
            return full.rstrip("/")
    allowed = ", ".join(root for root in roots if not _within(root, state))
    raise InputError(f"{location!r} is outside the locations that the master allows: {allowed or 'uploads'}")


def reaches(root: str, location: str, state: str) -> bool:
    """The master's state holds other jobs' data, so only a root inside it leads into it."""
    return _within(location, root) and (_within(root, state) or not _within(location, state))


def _within(location: str, root: str) -> bool:
    return f"{location}/".startswith(f"{root.rstrip('/')}/")
