"""The people that a cell names."""

import ast
import csv
import html
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from threading import Lock

import pyarrow as pa

from datot.corpus.names import clean_name
from datot.corpus.reading.cells import distinct, lists_of, matches, singletons, text_of
from datot.corpus.reading.streams import text_of_file
from datot.corpus.reading.tally import Tally
from datot.errors import InputError
from datot.options import SourceOptions
from datot.text.columns import to_column

FEWEST_MATCHED = 10  # Fewer cells are split sooner than Arrow compiles its patterns.
_NOBODY = {"", "-", "n/a", "#n/a", "[deleted]", "et al", "et al.", "others", "[no author name available]"}
_ENTITY = re.compile(r"&(?:[A-Za-z]{3,8}|#[0-9]{2,6}|#x[0-9A-Fa-f]{2,5});")
# As a spreadsheet lists them. A name that was merely wrapped leaves a word on its own.
_ONE_A_LINE = re.compile(r"(?:[^\s,;|]++(?: ++[^\s,;|]++)++[ \r]*+(?:\n\s*+|\Z)){2,}+")
_ALIAS_HEADING = re.compile(r'(?i)(^|[,;\t=|]) *"?alias"? *([,;\t=|]|$)')
_AND = re.compile(r",? (?:and|AND|&) ")
_INITIALS = re.compile(r"(?:[^\W\d_]\.[ -]?)+[^\W\d_]?|[A-Z](?:[ -]?[A-Z])?")
_SUFFIX = re.compile(r"(?:jr|sr|ii|iii|iv|ph\.?d|m\.d|esq|inc|ltd|llc)\.?", re.IGNORECASE)
_PARTICLES = {"van", "von", "de", "del", "della", "der", "di", "da", "dos", "du", "la", "le", "ten", "ter"}
_ONE_PLAIN_NAME = r"^([0-9A-Za-z_][0-9A-Za-z_.:@+=-]*)?$"
_PLAIN_NOBODY = r"(?i)^others$"
_LITERAL_EVAL_LOCK = Lock()  # In Python 3.11, two threads in ast.literal_eval can fail (CPython gh-106905).


def split_names(cell: str, separator: str | None = None) -> list[str]:
    """The different people in a cell, in order. A separator of "none" takes each cell as one name."""
    names = _listed(cell.strip())
    if names is None:
        cell = _ENTITY.sub(lambda entity: html.unescape(entity[0]), cell)  # Its semicolon parts nobody.
        if separator:
            names = [cell] if separator == "none" else cell.split(separator)
        elif _ONE_A_LINE.fullmatch(cell.strip()) and not _AND.search(clean_name(cell)):
            names = cell.split("\n")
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
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # NumPy prints no commas, and Python would join such strings into one.
            literal = re.sub(r"""(['"])\s+(['"])""", r"\1,\2", cell)
            with _LITERAL_EVAL_LOCK:
                return [text_of(item) for item in ast.literal_eval(literal)]
    return None


def _split_commas(text: str, last: str) -> list[str]:
    """A comma parts people, unless it stands in "Smith, J.", "Smith, John" or "King, Jr."."""
    parts: list[str] = []
    for part in filter(None, map(str.strip, re.split(r"[,，]", text))):
        if parts and _SUFFIX.fullmatch(part) and parts[-1].count(",") < 3:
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
        if len(cells) < FEWEST_MATCHED:
            return lists_of(list(map(self._people, cells.to_pylist())))
        values, places = distinct(cells)
        plain = not (self._aliases or self._separator) and matches(values, _ONE_PLAIN_NAME).all()
        if plain and not matches(values, _PLAIN_NOBODY).any():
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
            pairs = _alias_rows(text)
    except (ValueError, RecursionError, csv.Error) as error:
        raise InputError(f"the aliases in {path} cannot be read: {error}") from None
    aliases: dict[str, str] = {}
    for place, row in pairs:
        cells = [name for name in map(clean_name, row) if name]
        if len(cells) == 2:
            alias, name = cells
            if alias != name and aliases.setdefault(alias, name) != name:
                raise InputError(f"{path} {place}: {alias!r} already stands for {aliases[alias]!r}")
        elif cells:
            raise InputError(f"{path} {place}: expected an alias and a name; put a name with a comma in quotes")
    if not aliases:
        raise InputError(f"{path} holds no aliases")
    for alias in aliases:
        passed = {alias: None}
        while (name := aliases[next(reversed(passed))]) in aliases:
            if name in passed:
                raise InputError(f"{path}: the aliases of {alias!r} go round in a circle")
            passed[name] = None
        aliases.update(dict.fromkeys(passed, name))
    return aliases


def _alias_rows(text: str) -> list[tuple[str, list[str]]]:
    """Each row's place and cells. Under a header, those are the cells of its columns `alias` and `name`."""
    lines = text.splitlines(keepends=True)
    header = next(filter(_ALIAS_HEADING.search, lines), "")
    first = re.sub(r'"[^"]*"', "", header or next(filter(str.strip, lines), ""))
    table = csv.reader(lines, delimiter=next((mark for mark in "\t;=|" if mark in first), ","), skipinitialspace=True)
    rows = [(f"line {table.line_num}", row) for row in table if not "".join(row).startswith(("#", "```"))]
    for number, (_, row) in enumerate(rows, 1):
        headings = [clean_name(cell).lower() for cell in row]
        if "alias" in headings and (others := [heading for heading in headings if heading not in ("", "alias")]):
            places = headings.index("alias"), headings.index("name" if "name" in others else others[0])
            return [
                (place, [cells[at] for at in places] if len(cells) == len(row) else cells)
                for place, cells in rows[number:]
            ]
    return rows
