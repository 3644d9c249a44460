"""Picking out the pieces of a URL that may be words: "/host piece piece ", with their escapes still in them.

These functions run as they stand for one URL, and compiled by numba for a column (url_bulk.py), so the rules of
privacy exist once. They read `url[start:end]`, write to `out` from `at` on, and return where they stopped writing.
"""

from typing import Any

import numpy as np

from datot.arrays import Array
from datot.text.url_names import BEFORE_SECRETS, BOUNDARY, DOMAINS, FOUND, SECRET_LABELS, SYMBOLS, UNREAD_KEYS

Bytes = Any  # bytes and bytearray, or arrays of uint8

MOST_GROWTH = 2  # what is written for a URL is at most this much longer than it
_SPACE, _HASH, _PERCENT, _AMPERSAND, _SLASH, _COLON, _SEMICOLON, _EQUALS, _QUESTION, _AT, _BACKSLASH, _X = (
    b" #%&/:;=?@\\x"
)
_BRACKET, _CLOSING_BRACKET, _CLOSING_PARENTHESIS = b"[])"
_AMP, _COMMAT, _WORD_AT = (np.array(list(word)) for word in (b"amp", b"commat", b"at"))
_LONGEST_INTRODUCTION = 24
_WIDE_AT = int.from_bytes("\uff20".encode())  # what a Chinese or Japanese keyboard types for @
_CODED_AT = int.from_bytes(b"u0040")  # after % or \, as JavaScript and JSON may write it
_DIGIT, _LOWER, _UPPER, _FOREIGN, _SEPARATOR, _UNSAFE = range(6)
_HUMP = 1 << _SEPARATOR  # among the bits of kinds: a capital follows a small letter


def _kind_of(byte: int) -> int:
    character = bytes([byte])
    tests = (character.isdigit(), character.islower(), character.isupper(), byte > 127, character not in b"@={", True)
    return tests.index(True)


_KINDS = np.array([_kind_of(byte) for byte in range(256)])
_HEX = np.array(["0123456789abcdef".find(chr(byte).lower()) for byte in range(256)])


def scan(url: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    while start < end and url[start] <= _SPACE:
        start += 1
    while start < end and url[end - 1] <= _SPACE:
        end -= 1
    start, at = _authority(url, start, end, out, at)
    start, at = _path(url, start, end, out, at)
    return _query(url, start, end, out, at)


def _authority(url: Bytes, start: int, end: int, out: Bytes, at: int) -> tuple[int, int]:
    """Write the host without credentials or port. Returns first where the path starts."""
    slashes = _find(url, start, end, _SLASH, _QUESTION, _HASH)
    web = slashes + 1 < end and url[slashes] == url[slashes + 1] == _SLASH
    web = web and (slashes == start or _find(url, start, slashes, _COLON, _AT, _AT) == slashes - 1)
    if web:
        start = slashes + 2
    path = _find(url, start, end, _SLASH, _QUESTION, _HASH)
    for i in range(start, path):
        if url[i] == _AT:
            if not web:  # An e-mail address.
                return end, at
            start = i + 1
    if start == path or url[start] == _BRACKET:
        return path, at
    port = _find(url, start, path, _COLON, _COLON, _COLON)
    for i in range(port + 1, path):
        if _KINDS[url[i]] != _DIGIT:  # data:, mailto:, or a password with a slash in it.
            return end, at
    if _find(url, start, port, _PERCENT, _SEMICOLON, _EQUALS) < port or _find(url, start, port, _SPACE, 9, 10) < port:
        return start, at
    out[at] = _SLASH
    at = _copy(url, start, port, out, at + 1)
    return path, at


def _path(url: Bytes, start: int, end: int, out: Bytes, at: int) -> tuple[int, int]:
    secret = False
    while start < end and url[start] != _QUESTION and url[start] != _HASH:
        stop = _find(url, start, end, _SLASH, _QUESTION, _HASH)
        if start < stop:
            name_end = _find(url, start, stop, _SEMICOLON, _EQUALS, _EQUALS)  # as in ;jsessionid=
            if secret:
                pass
            elif name_end < stop and url[name_end] == _EQUALS:
                at = _parameter(url, start, name_end, stop, out, at)
            else:
                at = _field(url, start, name_end, out, at)
            secret = stop + 1 < end and stop - start <= _LONGEST_INTRODUCTION
            secret = secret and _has_name(BEFORE_SECRETS, url, start, stop)
        start = stop + 1 if stop < end and url[stop] == _SLASH else stop
    return start, at


def _query(url: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    """Write the values, never the keys or the fragment."""
    while start < end and url[start] != _HASH:
        stop = _find(url, start + 1, end, _AMPERSAND, _HASH, _HASH)
        equals = _find(url, start + 1, stop, _EQUALS, _EQUALS, _EQUALS)
        if stop < end and _is_entity(url, stop + 1, end, False):  # The value goes on, as in ann&#64;corp.com.
            pass
        elif equals < stop:
            at = _parameter(url, start + 1, equals, stop, out, at)
        elif url[start] == _QUESTION:  # Later on, it could be the rest of a password with an & in it.
            at = _field(url, start + 1, stop, out, at)
        start = stop
    return at


def _parameter(url: Bytes, start: int, equals: int, end: int, out: Bytes, at: int) -> int:
    return at if _has_name(UNREAD_KEYS, url, start, equals) else _field(url, equals + 1, end, out, at)


def _field(url: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    """Write the runs of letters and digits in a segment or value, unless it holds an address or is mostly a key."""
    first_at, i = at, start
    wary = False  # Beside a random run, a run must look more like a word.
    all_length = all_changes = base64 = 0
    humped = had_at = False
    label = start  # where the last word since a colon starts
    while i < end:
        run = i
        i, length, changes, digits, kinds = _run(url, i, end)
        after, label = end, run if length else label
        if i < end:
            separator, after = _read(url, i, end)
            if _hides_something(url, start, label, i, end):
                return first_at
            if separator == _COLON:
                label = after
            if length == 2 and _after(_WORD_AT, url, run, i) == i:  # ann[at]corp.de, ann-at-corp-dot-com
                bracketed = separator in (_CLOSING_BRACKET, _CLOSING_PARENTHESIS)
                if bracketed or (not had_at and _has_name(DOMAINS, url, i, end)):
                    return first_at
                had_at = True
        if (kinds & 1 << _FOREIGN or digits >= 4) and _has_other_at(url, run, i):
            return first_at
        if kinds & 1 << _FOREIGN:
            at = _copy(url, run, i, out, at)
        elif digits < length:
            all_length, all_changes, humped = all_length + length, all_changes + changes, humped or kinds >= _HUMP
            hexadecimal = _is_hexadecimal(url, run, i)
            if not _is_random(length, changes, digits, kinds, hexadecimal):
                if length > 1 and not (wary and (hexadecimal or changes > 1)):
                    at = _copy(url, run, i, out, at)
            elif not wary:
                wary, at, after, all_length, all_changes = True, first_at, start, 0, 0
            elif kinds & 1 << _UPPER and kinds & 1 << _LOWER:
                base64 += length
        i = after
    # Base64 has - and _ among its digits, and the runs between them can be too short to judge alone.
    jumbled = humped and all_changes > 2 and 4 * all_changes > all_length
    return first_at if jumbled or 2 * base64 > end - start else at


def _run(url: Bytes, start: int, end: int) -> tuple[int, int, int, int, int]:
    """A run's end, length, changes and digits, and a bit for each kind of byte in it.

    A change is a step between digits, small letters and capitals, other than the one after a word's capital.
    """
    i = start
    while i < end and _KINDS[url[i]] == _LOWER:  # Most runs end here.
        i += 1
    length, changes, digits, kinds = i - start, 0, 0, (i > start) << _LOWER
    before, previous = _SEPARATOR, _LOWER if length else _SEPARATOR
    while i < end:
        byte, after = _read(url, i, end)
        kind = _KINDS[byte]
        if kind >= _SEPARATOR:
            break
        capitalised = (kind == _LOWER) & (previous == _UPPER) & (before != _UPPER)
        changes += (kind != previous) & (length > 0) & (not capitalised)
        digits += kind == _DIGIT
        kinds |= 1 << kind | _HUMP * ((kind == _UPPER) & (previous == _LOWER))
        before, previous, length, i = previous, kind, length + 1, after
    return i, length, changes, digits, kinds


def _is_hexadecimal(url: Bytes, start: int, end: int) -> bool:
    while start < end and _HEX[url[start]] >= 0:
        start += 1
    return start == end


def _is_random(length: int, changes: int, digits: int, kinds: int, hexadecimal: bool) -> bool:
    if hexadecimal and length >= (5 if digits else 8):
        return True
    if length > 15:
        return digits > 0 or length > 40 or 5 * changes > length or not kinds & 1 << _LOWER
    return digits > 4 or (changes > 2 and (digits > 0 or 3 * changes > length))


def _hides_something(url: Bytes, start: int, label: int, i: int, end: int) -> bool:
    """Whether the separator at i shows an e-mail address, a labelled secret, another URL, JSON or a second escape."""
    byte, after = _read(url, i, end)
    if _KINDS[byte] == _UNSAFE:
        return byte != _AT or i > start  # @name is a public handle.
    if byte == _PERCENT:
        return after + 1 < end and _HEX[url[after]] >= 0 and _HEX[url[after + 1]] >= 0
    if byte == _COLON:
        return (after < end and _read(url, after, end)[0] == _SLASH) or _has_name(SECRET_LABELS, url, label, i)
    if byte == _AMPERSAND:
        return _is_entity(url, after, end, True)  # In a path, the entity's # or ; has ended the field.
    return byte == _SLASH and i == start


def _is_entity(url: Bytes, start: int, end: int, if_cut: bool) -> bool:
    """Whether what follows an & is HTML that may stand for @: #64, #x40 or commat, perhaps after amp;."""
    after = _after(_AMP, url, start, end)
    if after > start:
        start = _read(url, after, end)[1] if after < end else end
    if start == end:
        return if_cut
    byte, after = _read(url, start, end)
    if byte == _HASH:
        return after < end and (_KINDS[url[after]] == _DIGIT or url[after] | 32 == _X)
    return _after(_COMMAT, url, start, end) > start


def _after(word: Array, url: Bytes, start: int, end: int) -> int:
    """Where the word ends if it stands at `start` in either case, and else `start`."""
    for i in range(len(word)):
        if start + i == end or url[start + i] | 32 != word[i]:
            return start
    return start + len(word)


def _has_other_at(url: Bytes, start: int, end: int) -> bool:
    """Whether a run holds an @ in a spelling that looks like letters."""
    last_bytes = 0
    while start < end:
        byte, start = _read(url, start, end)
        last_bytes = (last_bytes & 0xFFFFFFFF) << 8 | byte
        if last_bytes == _CODED_AT or last_bytes & 0xFFFFFF == _WIDE_AT:
            return True
    return False


def _has_name(automaton: Array, url: Bytes, start: int, end: int) -> bool:
    state = automaton[0, BOUNDARY]
    while start < end:
        byte, start = _read(url, start, end)
        state = automaton[state, SYMBOLS[byte]]
    return bool(automaton[state, BOUNDARY] == FOUND)


def _read(url: Bytes, i: int, end: int) -> tuple[int, int]:
    """The byte that is written at i, as itself, as %41 or as a log's \\x41, and where the next one starts."""
    byte = url[i] + 0
    if byte == _PERCENT or (byte == _BACKSLASH and i + 1 < end and url[i + 1] == _X):
        high = i + 1 + (byte == _BACKSLASH)
        if high + 1 < end and _HEX[url[high]] >= 0 and _HEX[url[high + 1]] >= 0:
            return 16 * _HEX[url[high]] + _HEX[url[high + 1]], high + 2
    return byte, i + 1


def _find(url: Bytes, start: int, end: int, one: int, other: int, third: int) -> int:
    while start < end and url[start] != one and url[start] != other and url[start] != third:
        start += 1
    return start


def _copy(url: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    for i in range(start, end):
        byte = url[i]
        out[at] = byte | 32 if _KINDS[byte] == _UPPER else byte
        at += 1
    out[at] = _SPACE
    return at + 1


def scan_all(starts: Array, urls: Array, out_starts: Array, out: Array) -> None:
    for row in range(len(starts) - 1):
        out_starts[row + 1] = scan(urls, starts[row], starts[row + 1], out, out_starts[row])
