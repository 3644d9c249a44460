"""The people that a cell names."""

import ast
import csv
import json
import re
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import pyarrow as pa

from datot.corpus.reading.cells import distinct, lists_of, matches, singletons, text_of
from datot.corpus.reading.streams import text_of_file
from datot.corpus.reading.tally import Tally
from datot.errors import InputError
from datot.options import SourceOptions
from datot.text.columns import to_column

MAX_LIST = 1 << 20  # characters of a cell that is read as a Python list
_NOBODY = {"", "-", "n/a", "#n/a", "[deleted]", "et al", "et al.", "others", "[no author name available]"}
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_AND = re.compile(r",? (?:and|AND|&) ")
_INITIALS = re.compile(r"(?:[^\W\d_]\.[ -]?)+[^\W\d_]?|[A-Z](?:[ -]?[A-Z])?")
_SUFFIX = re.compile(r"(?:jr|sr|ii|iii|iv|ph\.?d|m\.d|esq|inc|ltd|llc)\.?", re.IGNORECASE)
_PARTICLES = {"van", "von", "de", "del", "della", "der", "di", "da", "dos", "du", "la", "le", "ten", "ter"}
_ONE_PLAIN_NAME = r"^([0-9A-Za-z_][0-9A-Za-z_.:@+=-]*)?$"


def clean_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", name)).split())


def split_names(cell: str, separator: str | None = None) -> list[str]:
    """The different people in a cell, in order. A separator of "none" takes each cell as one name."""
    names = _listed(cell.strip())
    if names is None:
        if separator:
            names = [cell] if separator == "none" else cell.split(separator)
        elif len(names := re.split(r"[;|；、]", clean_name(cell))) > 1:
            names[-1:] = _AND.split(f" {names[-1]}")
        else:
            parts = _AND.split(names[0])
            names = [name for part in parts for name in _split_commas(part, parts[-1] if len(parts) > 1 else "")]
    cleaned = (re.sub(r",? et al\.?$", "", clean_name(name)) for name in names)
    return list(dict.fromkeys(name for name in cleaned if name.lower() not in _NOBODY))


def _listed(cell: str) -> list[str] | None:
    """The items of a list that was saved as JSON, or as Python prints it."""
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return [text_of(item) for item in json.loads(cell)]
        if len(cell) < MAX_LIST:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                # NumPy prints no commas, and Python would join such strings into one.
                return [text_of(item) for item in ast.literal_eval(re.sub(r"""(['"])\s+(['"])""", r"\1,\2", cell))]
    return None


def _split_commas(text: str, last: str) -> list[str]:
    """A comma parts people, unless it stands in "Smith, J.", "Smith, John" or "King, Jr."."""
    parts: list[str] = []
    for part in filter(None, map(str.strip, re.split(r"[,，]", text))):
        if parts and _SUFFIX.fullmatch(part):
            parts[-1] += f", {part}"
        elif part.lower() not in _NOBODY:
            parts.append(part)
    surnames, given = parts[::2], parts[1::2]
    if len(surnames) != len(given) or "，" in text:
        return parts
    inverted = all(_INITIALS.fullmatch(name) for name in given) and not all(len(name) == 1 for name in parts)
    if len(parts) == 2 and (not last or "," in last):  # not the start of "Ann, Bob and Cy"
        words = parts[0].split()
        inverted |= len(words) == 1 or " " not in parts[1] or words[0].lower() in _PARTICLES
    return [f"{surname}, {name}" for surname, name in zip(surnames, given, strict=True)] if inverted else parts


class Authors:
    def __init__(self, options: SourceOptions) -> None:
        self._separator = options.author_separator
        self._aliases = read_aliases(options.aliases) if options.aliases else {}
        self._people = lru_cache(1 << 16)(lambda cell: self._merged(split_names(cell, self._separator)))

    def of(self, cells: pa.Array) -> pa.Array:
        """Each cell's list of people."""
        values, places = distinct(cells)
        if not self._aliases and not self._separator and matches(values, _ONE_PLAIN_NAME).all():
            return singletons(cells)
        return lists_of([self._people(cell) for cell in values.to_pylist()]).take(to_column(places))

    def visitors(self, cells: pa.Array) -> pa.Array:
        """Each cell as a list of one visitor, or of none."""
        if not self._aliases:
            return singletons(cells)
        values, places = distinct(cells)
        return lists_of([self._merged(filter(None, [cell])) for cell in values.to_pylist()]).take(to_column(places))

    def _merged(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self._aliases.get(name, name) for name in names))


def read_aliases(path: str) -> dict[str, str]:
    """From each spelling to the name that stands for it. The file has rows of `alias,name`, or is a JSON object."""
    text = text_of_file(path, None, Tally())
    pairs: list[tuple[str, list[str]]] = []
    try:
        if text.lstrip().startswith("{"):
            for key, value in json.loads(text).items():  # {"alias": "name"} or {"name": ["alias", ...]}
                rows = [[alias, key] for alias in value] if isinstance(value, list) else [[key, value]]
                pairs += [(f"key {key!r}", list(map(text_of, row))) for row in rows]
        else:
            lines = text.split("\n")
            first = next(filter(str.strip, lines), "")
            separator = next((mark for mark in "\t;=|" if mark in re.sub(r'"[^"]*"', "", first)), ",")
            table = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            pairs = [(f"line {table.line_num}", row) for row in table if not "".join(row).startswith("#")]
    except (ValueError, RecursionError, csv.Error) as error:
        raise InputError(f"the aliases in {path} cannot be read: {error}") from None
    aliases: dict[str, str] = {}
    step = 1
    for place, row in pairs:
        cells = [name for name in map(clean_name, row) if name]
        if not aliases and len(cells) == 2 and "alias" in (headings := [cell.lower() for cell in cells]):
            step = 1 if headings[0] == "alias" else -1
        elif len(cells) == 2:
            alias, name = cells[::step]
            if alias != name and aliases.setdefault(alias, name) != name:
                raise InputError(f"{path} {place}: {alias!r} already stands for {aliases[alias]!r}")
        elif cells:
            raise InputError(f"{path} {place}: expected an alias and a name; put a name with a comma in quotes")
    for alias in aliases:
        passed = {alias: None}
        while (name := aliases[next(reversed(passed))]) in aliases:
            if name in passed:
                raise InputError(f"{path}: the aliases of {alias!r} go round in a circle")
            passed[name] = None
        aliases.update(dict.fromkeys(passed, name))
    return aliases
