"""Dicts, from Python or from JSON, as rows. A nested key is a column such as `user.name`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from datot.corpus.reading.columns import recognise
from datot.corpus.reading.limits import MAX_NESTING, TOO_DEEP
from datot.corpus.reading.rows import Reading, Rows

NAMED_LEVELS = 3
_NESTED = frozenset({dict, list, tuple})


class Records:
    """Records need not share their keys, so a role that has no column yet may get one from a later batch."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.paths: dict[str, tuple[Any, ...]] = {}

    def rows(self, numbered: Sequence[tuple[int, Any]]) -> Iterator[Rows]:
        reading = self._reading
        usable = []
        for line, record in numbered:
            if not isinstance(record, dict | Mapping):
                reading.reject(line, f"a {type(record).__name__} where an object with named fields belongs")
            elif _too_deep(record):
                reading.reject(line, TOO_DEEP)
            else:
                usable.append((line, record))
        if not usable:
            return
        records = [record for _, record in usable]
        self.note_keys(records)
        found = recognise(list(self.paths), reading.options) or reading.choose(list(self.paths))
        if not reading.columns:
            reading.columns = found
        elif ("url" in found) == ("url" in reading.columns):
            if "title" in found and found["title"] == reading.columns.get("text"):
                reading.columns = reading.columns | {"text": found["text"]}  # Titles stood in for it so far.
            reading.columns = found | reading.columns
        yield reading.rows_of(lambda name: _values(records, self.paths[name]), [line for line, _ in usable])

    def finish(self) -> None:
        """Refuse an option that named a key which no record had."""
        if self.paths:
            self._reading.choose(list(self.paths))

    def note_keys(self, records: Sequence[Mapping[Any, Any]], above: tuple[Any, ...] = ()) -> None:
        for key in dict.fromkeys(chain.from_iterable(records)):
            self.paths.setdefault(".".join(map(str, (*above, key))), (*above, key))
        if len(above) + 1 < NAMED_LEVELS:
            nested: dict[Any, list[Mapping[Any, Any]]] = {}
            for record in records:
                if dict in map(type, record.values()):
                    for key, value in record.items():
                        if isinstance(value, dict):
                            nested.setdefault(key, []).append(value)
            for key, values in nested.items():
                self.note_keys(values, (*above, key))


def _values(records: Sequence[Mapping[Any, Any]], path: tuple[Any, ...]) -> list[Any]:
    values = [record.get(path[0]) for record in records]
    for key in path[1:]:
        values = [value.get(key) if isinstance(value, dict) else None for value in values]
    return values


def _too_deep(record: Mapping[Any, Any]) -> bool:
    level = list(record.values())
    for _ in range(MAX_NESTING):
        if _NESTED.isdisjoint(map(type, level)):
            return False
        nested = {id(value): value for value in level if type(value) in _NESTED}.values()
        level = [item for value in nested for item in (value.values() if isinstance(value, dict) else value)]
    return True
