"""Any source as a stream of events: who wrote or visited what, and when."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array
from datot.corpus.ledger import Ledger
from datot.corpus.reading.authors import Authors
from datot.corpus.reading.cells import (
    TEXT,
    either,
    flags,
    holds,
    joined,
    lengths,
    matches,
    scalar,
    singletons,
    texts_of,
)
from datot.corpus.reading.columns import HEADER_ROWS
from datot.corpus.reading.limits import HOPELESS_ROWS, MAX_BYLINE, MAX_DOCUMENT, TOO_LONG
from datot.corpus.reading.requests import page_views, visitors
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.reading.sources import File, Source, sources_of
from datot.corpus.reading.streams import UNDECODABLE
from datot.corpus.reading.tally import EMPTY, Tally
from datot.corpus.reading.time_column import UNREADABLE, TimeColumn, order_shown, time_cells
from datot.errors import InputError
from datot.options import SourceOptions
from datot.text.columns import list_starts, to_column, to_mask

SCHEMA = pa.schema(
    [("id", TEXT), ("users", pa.large_list(TEXT)), ("time", pa.float64()), ("text", TEXT), ("title", TEXT)]
)
FEWEST_REQUESTS = 5  # Fewer texts may all be links by chance.
_LOG_LINE = r"\b(GET|POST|HEAD|PUT) (/|https?://)\S* HTTP/\d"
LONE_URL = r"^\s*(/|https?://)\S*\s*$"


class EventReader:
    """Batches of events in SCHEMA. For a URL event, `text` is the URL as it was logged and `title` is null.

    To spread the work, give every process the same `sources` and let each call `read_source` for some of them.
    Their tallies, added to `tally` in the order of the sources, give what `batches` would have found.
    """

    def __init__(self, source: Any, options: SourceOptions, adding_to: Ledger | None = None) -> None:
        """An input that adds to a corpus may be empty, and its rows' places are told from those in that corpus."""
        self._options, self._adding_to = options, adding_to
        self._authors = Authors(options)
        self.tally = Tally()
        self.sources = sources_of(source, options, self.tally)
        self.content = "text"  # or "url"; known once the first batch has been yielded

    @property
    def time_kind(self) -> str | None:
        """Known, like the notices, once the batches are exhausted."""
        return self.tally.time_kind

    @property
    def names(self) -> list[str]:
        return [source.name for source in self.sources]

    @property
    def can_read_again(self) -> bool:
        return all(isinstance(source, File) and not source.is_pipe for source in self.sources)

    def files_again(self) -> list[Iterator[pa.RecordBatch]]:
        """As `files`, which has made the tally."""
        return [self.read_source(source, Tally()) for source in self.sources]

    def notices(self) -> list[str]:
        return self.tally.notices()

    def settled(self) -> dict[str, str]:
        """The options that the data decided, and that a later file on its own might leave open."""
        return {option: values[0] for option, values in self.tally.settled.items() if len(values) == 1}

    def batches(self) -> Iterator[pa.RecordBatch]:
        return chain.from_iterable(self.files())

    def files(self) -> list[Iterator[pa.RecordBatch]]:
        """Each source's batches, for any thread to read. The last to finish adds up the tallies and checks them."""
        tallies = [Tally() for _ in self.sources]
        finished = count(1)
        seen = Tally()

        def part(source: Source, tally: Tally) -> Iterator[pa.RecordBatch]:
            for batch in self.read_source(source, tally):
                seen.contents.update(tally.contents)
                self.content = seen.content
                yield batch
            if next(finished) == len(tallies):
                for each in tallies:
                    self.tally.add(each)
                self.tally.check(may_be_empty=self._adding_to is not None)

        return list(map(part, self.sources, tallies))

    def read_source(self, source: Source, tally: Tally) -> Iterator[pa.RecordBatch]:
        """One source's events, which do not depend on what else this process has read. `tally` starts empty."""
        reading = Reading(source.name, self._options, tally)
        times = TimeColumn(reading, partial(self._date_order, source))
        for rows in source.rows(reading):
            batch = self._events(rows, reading, times) if len(rows) else None
            if tally.bad >= HOPELESS_ROWS and 2 * tally.bad > tally.rows:
                tally.check()
            if batch:
                yield batch
        if reading.columns:
            shown = ", ".join(f"{role} = {name!r}" for role, name in reading.columns.items())
            found = {"user" if role in ("client", "cookie") else role for role in reading.columns}
            absent = [role for role in ("user", "time") if role not in found]
            tally.remarks.insert(0, f"Columns: {shown}" + "".join(f"; no {role} (see --{role})" for role in absent))

    def _events(self, rows: Rows, reading: Reading, column: TimeColumn) -> pa.RecordBatch | None:
        tally, content = reading.tally, "url" if "url" in rows.cells else "text"
        rows = _without_headers(_decodable(rows, reading), reading)
        rows = page_views(rows, reading) if content == "url" else _documents(rows, reading)
        if content == "text" and not (tally.events or self._options.text):
            _refuse_requests_as_text(rows.cells["text"], reading)
        times = column.parse(rows) if "time" in rows.cells and len(rows) else np.full(len(rows), np.nan)
        rows, times = rows.where(times != UNREADABLE), times[times != UNREADABLE]
        if not len(rows):
            return None
        if content == "url":
            users = self._authors.visitors(visitors(rows, reading))
        elif "user" in rows.cells:
            users = self._authors.of(rows.cells["user"])
        else:
            users = singletons(texts_of([""] * len(rows)))
        tally.events += len(rows)
        tally.contents.setdefault(content, reading.name)
        if "user" in rows.cells or "client" in rows.cells:
            tally.count("Rows without a user", np.count_nonzero(np.diff(list_starts(users)) == 0))
        if "time" in rows.cells:
            tally.count("Rows without a time", np.count_nonzero(np.isnan(times)))
        time, undated = to_column(times), np.isnan(times)
        if undated.any():
            time = pc.if_else(flags(undated), pa.nulls(len(rows), pa.float64()), time)
        title = rows.cells.get("title") if content == "text" else None
        title = pa.nulls(len(rows), TEXT) if title is None else title
        ids = _ids(rows, self._adding_to.unused_name(reading.name) if self._adding_to else reading.name)
        return pa.RecordBatch.from_arrays([ids, users, time, rows.cells[content], title], schema=SCHEMA)

    def _date_order(self, source: Source) -> str | None:
        return self._order_in(source) or self._common_order

    @cached_property
    def _common_order(self) -> str | None:
        orders = set(map(self._order_in, self.sources)) - {None} if len(self.sources) > 1 else set()
        return orders.pop() if len(orders) == 1 else None

    def _order_in(self, source: Source) -> str | None:
        rows = source.preview(Reading(source.name, self._options))
        return next(filter(None, (order_shown(time_cells(part)) for part in rows if "time" in part.cells)), None)


def _decodable(rows: Rows, reading: Reading) -> Rows:
    if not reading.damage:
        return rows
    damaged: Array = np.any([matches(column, UNDECODABLE) for column in rows.cells.values()], axis=0)
    for line in rows.lines[damaged].tolist():
        reading.reject(line, reading.damage)
    return rows.where(~damaged)


def _without_headers(rows: Rows, reading: Reading) -> Rows:
    """Files that were joined end to end repeat their header."""
    repeated = np.full(len(rows), len(rows.cells) > 1)
    for role, column in rows.cells.items():
        if repeated.any():
            repeated &= to_mask(pc.equal(column, scalar(reading.columns[role])))
    reading.tally.count("Repeated headers skipped", np.count_nonzero(repeated))
    return rows.where(~repeated)


def _documents(rows: Rows, reading: Reading) -> Rows:
    """The rows that have a text. A title stands in for a missing one."""
    text = rows.cells["text"]
    if "title" in rows.cells:
        missing, title = _blank(text), rows.cells["title"]
        reading.tally.count("Rows whose title stands in for an empty text", np.count_nonzero(missing & ~_blank(title)))
        text = either(missing, title, text)
    for line in rows.lines[lengths(text) > MAX_DOCUMENT].tolist():
        raise InputError(f"{reading.name} {reading.unit} {line}: the text {TOO_LONG}")
    for line in rows.lines[lengths(rows.cells["user"]) > MAX_BYLINE].tolist() if "user" in rows.cells else ():
        raise InputError(
            f"{reading.name} {reading.unit} {line}: the list of authors is longer than the limit of "
            f"{MAX_BYLINE >> 20} MiB"
        )
    blank = _blank(text)
    reading.tally.count(EMPTY, np.count_nonzero(blank))
    return Rows(rows.cells | {"text": text}, rows.lines).where(~blank)


def _refuse_requests_as_text(texts: pa.Array, reading: Reading) -> None:
    """As text, a URL's secrets would become words and excerpts."""
    if len(texts) < FEWEST_REQUESTS:
        return
    starts = pc.utf8_slice_codeunits(texts.slice(0, HEADER_ROWS), 0, 1000)
    if not holds(starts, "/"):  # Each pattern needs one, and compiling them takes longer than reading a small file.
        return
    name = reading.columns["text"]
    for pattern, what, remedy in (
        (_LOG_LINE, "lines of an access log", "Save them as a plain file of lines, and give its --log-format if asked"),
        (LONE_URL, "URLs", f"Read them with --url {name}"),
    ):
        if 2 * np.count_nonzero(matches(starts, pattern)) > len(starts):
            raise InputError(
                f"{reading.name} holds {what}, whose secrets would reach the model if they were read as text. "
                f"{remedy}; --text {name} reads them as text all the same"
            )


def _blank(column: pa.Array) -> Array:
    return np.asarray(to_mask(pc.utf8_is_space(column)) | (lengths(column) == 0))


def _ids(rows: Rows, source: str) -> pa.Array:
    """The id column, or else the row's place, such as posts.csv:17."""
    given = pc.utf8_trim_whitespace(rows.cells["id"]) if "id" in rows.cells else None
    if given is not None and lengths(given).all():
        return given
    places = joined(f"{source}:", to_column(rows.lines).cast(TEXT))
    return places if given is None else either(lengths(given) > 0, given, places)
