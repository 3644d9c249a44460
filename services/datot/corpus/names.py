"""The one spelling in which an author's name is stored. Queries import this, so it needs no other library."""

import hashlib
import re
import unicodedata

SHORTEST_KEY = 16
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ud800-\udfff]")


def clean_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", name)).replace("’", "'").split())


def hashed(name: str) -> str:
    """What is stored for a name that must not be, such as a session's id."""
    return hashlib.blake2b(name.encode(errors="replace"), digest_size=8).hexdigest()


def are_plain(names: list[str]) -> bool:
    """A quick way to tell that `clean_name` would change none of many names."""
    text = f" {' '.join(names)} "
    return text.isascii() and text.isprintable() and "  " not in text
