"""CSV and its relatives.

Arrow parses each block whose quotes and widths are regular. Any other, and a tiny one, goes through `Splitter`,
which reads the same cells from regular rows and knows the line and the cause of an irregular one.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from datot.arrays import Array
from datot.corpus.reading.cells import TEXT, from_arrow, lengths
from datot.corpus.reading.columns import HEADER_ROWS, find_header, header_score
from datot.corpus.reading.limits import MAX_DOCUMENT
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.reading.streams import CHUNK_BYTES, Block
from datot.corpus.reading.tally import EMPTY
from datot.options import SourceOptions

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"  # In a table of one column, a comma is text.
QUOTE, LINE_FEED = ord('"'), ord("\n")
# With both fewer lines and fewer bytes, starting Arrow's reader costs more than it saves.
ARROW_LINES, ARROW_BYTES = 30, 1 << 15


class Record(NamedTuple):
    cells: list[str] | None  # None if a quote is never closed
    lines: int
    end: int


class Header(NamedTuple):
    score: int
    separator: str
    names: list[str]
    line: int
    last_line: int


class Splitter:
    def __init__(self, separator: str) -> None:
        self.separator = separator
        edge, pad = re.escape(separator), "" if separator == " " else " *+"
        self._field = re.compile(rf'{pad}"((?:[^"]++|"")*+)"{pad}(?=[{edge}\n])|([^{edge}\n]*+)')
        self._runs_on = re.compile(rf'{pad}"(?:[^"]++|"")*+\Z')

    def records(self, text: str, final: bool) -> Iterator[Record]:
        """The records of whole lines. Unless the text is final, a record that may go on beyond it is left."""
        start = 0
        while start < len(text):
            end = text.index("\n", start)
            if text.find('"', start, end) < 0:
                record: Record | None = Record(text[start:end].split(self.separator), 1, end + 1)
            else:
                record = self._quoted(text, start, final or len(text) - start > MAX_DOCUMENT)
            if record is None:
                return
            yield record
            start = record.end

    def _quoted(self, text: str, start: int, final: bool) -> Record | None:
        cells, position, closed = [], start, True
        while True:
            field = self._field.match(text, position)
            assert field is not None  # The second branch matches nothing too.
            quoted, bare = field.groups()
            if quoted is None and bare.lstrip(" ").startswith('"'):
                if not final and self._runs_on.match(text, position):
                    return None
                # Tab-separated files are often written without any quoting.
                closed &= self.separator == "\t" or bare.count('"') % 2 == 0
            cells.append(bare if quoted is None else quoted.replace('""', '"'))
            position = field.end() + 1
            if text[position - 1] == "\n":
                return Record(cells if closed else None, text.count("\n", start, position), position)


def sniff_header(sample: str, options: SourceOptions) -> Header:
    """The separator and the row that give the most column names."""
    given = {"tab": "\t", "\\t": "\t"}.get(options.separator or "", options.separator)
    declared = re.match(r'"?sep=([ -~\t])"?\n', sample)
    headers: list[Header] = []
    for separator in given or (declared[1] if declared else SEPARATORS):
        if separator not in sample and any(header.score and len(header.names) > 1 for header in headers):
            continue  # It would give one name at most.
        records = list(islice(Splitter(separator).records(sample + "\n", final=True), HEADER_ROWS))
        row = find_header([record.cells or [] for record in records], options)
        names = [name.strip() for name in records[row].cells or []]
        above = sum(record.lines for record in records[:row])
        headers.append(Header(header_score(names, options), separator, names, above + 1, above + records[row].lines))
    best = max(headers, key=lambda header: (header.score, len(header.names)))
    return best._replace(separator=NO_SEPARATOR) if len(best.names) == 1 else best


def read_delimited(blocks: Iterable[Block], header: Header, reading: Reading) -> Iterator[Rows]:
    reading.choose(header.names)
    if header.line > 1:
        reading.tally.count("Lines skipped above a header", header.line - 1)
    rest, line, wanted = bytearray(), header.last_line + 1, 1
    for block in blocks:
        data = block.data
        if block.line <= header.last_line:
            data = b"".join(data.split(b"\n", above := header.last_line - block.line + 1)[above:])
        rest += data
        if len(rest) >= wanted:
            data, rest = bytes(rest), bytearray()
            rows, left, line = _regular(data, line, header, reading) or _irregular(data, line, header, reading, False)
            # A record that spans many blocks is not parsed again for each.
            wanted = min(2 * len(left), MAX_DOCUMENT + 1) if len(left) == len(data) else 1
            rest += left
            yield rows
    data = bytes(rest)
    while data:
        rows, data, line = _regular(data, line, header, reading) or _irregular(data, line, header, reading, True)
        yield rows


def _regular(data: bytes, line: int, header: Header, reading: Reading) -> tuple[Rows, bytes, int] | None:
    utf8 = np.frombuffer(data, np.uint8)
    feeds = np.flatnonzero(utf8 == LINE_FEED)
    if len(feeds) < ARROW_LINES and len(data) < ARROW_BYTES:
        return None
    ending = _record_ends(utf8, feeds, header.separator) if b'"' in data else np.arange(len(feeds))
    if not len(ending) or b"\0" in data or data.startswith(BOM_UTF8):  # Arrow would drop that from a block's start.
        return None
    end = int(feeds[ending[-1]]) + 1
    width = len(header.names)
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[:end]),
            csv.ReadOptions(use_threads=False, block_size=end + 1, autogenerate_column_names=True),
            csv.ParseOptions(delimiter=header.separator, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(check_utf8=False, column_types={f"f{i}": TEXT for i in range(width + 16)}),
        )
    except pa.ArrowInvalid:
        return None
    beyond = table.columns[_named_width(header) :]
    if table.num_columns < width or table.num_rows != len(ending) or any(lengths(from_arrow(c)).any() for c in beyond):
        return None
    lines = line + np.concatenate([[0], ending + 1])
    return reading.rows_of(lambda name: table[header.names.index(name)], lines[:-1]), data[end:], int(lines[-1])


def _record_ends(utf8: Array, feeds: Array, separator: str) -> Array:
    """Which line feeds lie outside quotes; none if a quote stands anywhere but at the edge of a field."""
    quotes = np.flatnonzero(utf8 == QUOTE)
    neighbours = np.concatenate([utf8[quotes[::2] - 1], utf8[quotes[1::2] + 1]])  # Index -1 is the last line feed.
    if not np.isin(neighbours, [QUOTE, LINE_FEED, ord(separator)]).all():
        return feeds[:0]
    return np.flatnonzero(np.searchsorted(quotes, feeds) % 2 == 0)


def _irregular(data: bytes, line: int, header: Header, reading: Reading, final: bool) -> tuple[Rows, bytes, int]:
    if data.isspace():
        reading.tally.count(EMPTY, blank := data.count(b"\n"))
        return reading.rows_of(lambda _: [], []), b"", line + blank
    text, end, width = data.decode(), 0, _named_width(header)
    kept: list[list[str]] = []
    lines = []
    for record in Splitter(header.separator).records(text, final):
        cells = record.cells
        if cells is None:
            reading.reject(line, "a quote is not closed")
        elif len(cells) >= width and not "".join(cells[width:]).strip():
            kept.append(cells)
            lines.append(line)
        elif "".join(cells).strip() not in ("", "```"):
            reading.reject(line, f"{len(cells)} field{'s' * (len(cells) > 1)} where the header has {width}")
        else:
            reading.tally.count(EMPTY)
        line, end = line + record.lines, record.end
        if end > 2 * CHUNK_BYTES:  # Much may have piled up behind a stray quote.
            break
    places = {name: header.names.index(name) for name in reading.columns.values()}
    return reading.rows_of(lambda name: [row[places[name]] for row in kept], lines), text[end:].encode(), line


def _named_width(header: Header) -> int:
    """The header's width without the nameless columns at its end. A value there means that its row has slipped."""
    return max(place for place, name in enumerate(header.names, 1) if name)
