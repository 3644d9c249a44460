"""Any source as a stream of events: who wrote what, and when."""

import csv
import gzip
import json
import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from datot.corpus.times import parse_time
from datot.options import SourceOptions

TEXT = pa.large_string()
SCHEMA = pa.schema(
    [("id", TEXT), ("users", pa.large_list(TEXT)), ("time", pa.float64()), ("text", TEXT), ("title", TEXT)]
)


class EventReader:
    def __init__(self, source: Any, options: SourceOptions) -> None:
        self._sources = [source] if isinstance(source, str | os.PathLike) else source
        self._options = options
        self.time_kind: str | None = None

    def batches(self) -> Iterator[pa.RecordBatch]:
        events = (self._event(number, row) for number, row in enumerate(self._rows(), 1))
        usable = (event for event in events if event["text"].strip())
        while rows := list(islice(usable, 20_000)):
            yield pa.RecordBatch.from_pylist(rows, SCHEMA)

    def notices(self) -> list[str]:
        return []

    def _rows(self) -> Iterator[dict[str, Any]]:
        for source in self._sources:
            if isinstance(source, dict):
                yield source
                continue
            with (gzip.open if str(source).endswith(".gz") else open)(source, "rt", encoding="utf-8") as lines:
                yield from csv.DictReader(lines) if ".csv" in str(source) else map(json.loads, lines)

    def _event(self, number: int, row: dict[str, Any]) -> dict[str, Any]:
        def cell(*names: str | None) -> Any:
            return next((row[name] for name in names if name in row), None)

        users = cell(self._options.user, "authors", "author", "user") or []
        time = cell(self._options.time, "time", "year", "date")
        if time is not None:
            self.time_kind = {4: "year", 3: "number", 2: "number", 1: "number"}.get(len(str(time)), "calendar")
        return {
            "id": str(row.get("id", number)),
            "users": list(dict.fromkeys(map(str, users))) if isinstance(users, list) else [str(users)],
            "time": None if time is None else parse_time(time, self.time_kind),
            "text": cell(self._options.text, "text", "title") or "",
            "title": row.get("title") if "text" in row else None,
        }
