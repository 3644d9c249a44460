"""The words of a URL: those of each piece that the scanner lets through."""

import re
from functools import cache
from typing import Any
from urllib.parse import unquote

from datot.text.url_scanner import MOST_GROWTH, scan
from datot.text.words import LONGEST_WORD, split_words

_PLUMBING = """http https www com org net ru en id index default cgi amp utm true false null undefined localhost
    htm html shtml xhtml php phtml asp aspx ashx jsp jspa cfm jpg jpeg png gif wp
    jan feb mar apr jun jul aug sep oct nov dec don doesn didn isn aren wasn"""
_NOT_WORDS = frozenset(["", *_PLUMBING.split()])
_SERVER_NAME = re.compile(r"(\D+)\d{0,3}")  # shop, www2


def split_url(url: str, japanese: bool = False) -> list[str]:
    raw = url.encode(errors="replace")
    out = bytearray(len(raw) + MOST_GROWTH)
    pieces = out[: scan(raw, 0, len(raw), out, 0)].split()
    return [word for piece in pieces for word in piece_words(japanese, piece.decode())]


def piece_words(japanese: bool, piece: str) -> list[str]:
    if piece.isalpha() and piece.isascii():
        return [] if piece in _NOT_WORDS or (len(piece) > 15 and _unpronounceable(piece)) else [piece]
    if piece.startswith("/"):
        words = _host_words(piece[1:], japanese)
    else:
        text = unquote(piece.replace("\\x", "%"))
        words = [] if "\ufffd" in text else split_words(text, japanese)
    return [word for word in words if word not in _NOT_WORDS]


def _unpronounceable(letters: str) -> bool:
    return 3.7 * sum(map(letters.count, "aeiouy")) < len(letters) or sum(map(letters.count, "jqxz")) > 2


def _host_words(host: str, japanese: bool) -> list[str]:
    labels = host.strip(".").split(".")
    if len(labels) > 1:
        suffix = _suffixes().publicsuffix(".".join(labels)) or ""
        del labels[max(1, len(labels) - suffix.count(".") - 1) :]
    words = []
    for place, label in enumerate(labels, 1):
        for part in _unicode_label(label).replace("_", "-").split("-"):
            if not part.isascii():
                words += split_words(part, japanese)
            elif not part.isalnum() or part.isdigit() or len(part) > LONGEST_WORD:
                continue
            elif place == len(labels):  # The site's own name is a word however it is spelt: 9gag, 500px.
                words += [part] * (len(part) > 1)
            elif server := _SERVER_NAME.fullmatch(part):
                words += piece_words(japanese, server[1]) * (len(server[1]) > 1)
    return words


def _unicode_label(label: str) -> str:
    try:
        return label[4:67].encode().decode("punycode").encode().decode() if label.startswith("xn--") else label
    except UnicodeError:
        return ""


@cache
def _suffixes() -> Any:
    """ICANN's suffixes alone: the private ones, such as github.io and blogspot.com, say something of a page."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True)
