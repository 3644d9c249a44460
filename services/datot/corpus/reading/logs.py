"""The lines of an access log as rows."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from datot.arrays import Array, Strings
from datot.corpus.reading.cells import spans
from datot.corpus.reading.columns import is_forwarded
from datot.corpus.reading.log_formats import VISITS_HEADER, LogFormat
from datot.corpus.reading.log_kernel import LINE_FEED, split_lines
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.reading.streams import Block
from datot.corpus.reading.tally import CUT, EMPTY

MAX_LINES = 1 << 16  # split at once, which bounds the table of their fields


def read_log(blocks: Iterable[Block], log_format: LogFormat, reading: Reading) -> Iterator[Rows]:
    reading.tally.remark(f"Log format: {log_format.name}")
    is_w3c = log_format.name.startswith("W3C")
    directive = "#Fields: " + " ".join(log_format.fields)
    for block in blocks:
        if block.data.isspace():
            reading.tally.count(EMPTY, block.data.count(b"\n"))
            continue
        # A W3C log declares its fields anew whenever the server restarts.
        pieces = re.split(rb"(?m)^(?=#Fields:)", block.data) if is_w3c and b"#Fields:" in block.data else [block.data]
        line = block.line
        for data in filter(None, pieces):
            if is_w3c:
                if data.startswith(b"#Fields:"):
                    directive = data[: data.index(b"\n")].decode()
                first = re.search(rb"(?m)^[^#\n].*", data)
                log_format = LogFormat.w3c(directive, "\t" if first and b"\t" in first[0] else " ")
            reading.choose(list(dict.fromkeys(log_format.fields)))
            utf8 = np.frombuffer(data, np.uint8)
            count = int(np.count_nonzero(utf8 == LINE_FEED))
            for done in range(0, count, MAX_LINES):
                lines = line + np.arange(done, min(done + MAX_LINES, count))
                rows, utf8 = _rows(utf8, lines, block.unfinished, log_format, reading)
                yield rows
            line += count


def _rows(utf8: Array, lines: Array, unfinished: bool, log_format: LogFormat, reading: Reading) -> tuple[Rows, Array]:
    """The rows of the first lines, and the bytes that follow them."""
    fields = log_format.fields
    literals = Strings.of(re.sub(" +", " ", literal) for literal in log_format.literals)
    is_list = np.array([field in ("remote_addr", "remote_host") or is_forwarded(field) for field in fields])
    edges = np.empty((len(fields), 2, len(lines)), np.int32)
    found, feeds = np.empty((2, len(lines)), np.int32)
    split_lines(utf8, literals.utf8, literals.starts, is_list, edges, found, feeds)

    starts = np.append(0, feeds[:-1] + 1)
    good = (found >= log_format.required) & (utf8[starts] != ord("#"))
    if fields[0] == "user":  # Such a log may have a header, where no digit starts the time.
        good &= utf8[edges[1, 0]] - ord("0") < 10
    for row in np.flatnonzero(~good).tolist():
        text = utf8[starts[row] : feeds[row]].tobytes().decode()
        if not re.search(r"\w", text):
            reading.tally.count(EMPTY)
        elif text.startswith(("#", "```")) or VISITS_HEADER.fullmatch(text):
            continue
        elif fields[0] == "user" and lines[row] == 1 and not re.search(r"\d:\d|/", text):
            reading.tally.count("Lines taken as a log's header")
        elif found[row] >= log_format.required:  # Its time may start with a month's name.
            good[row] = True
        elif unfinished:
            reading.tally.count(CUT)
        else:
            cause = f"it does not fit the log's format ({log_format.name}) at the field {fields[found[row]]}"
            reading.reject(lines[row], cause)
    if not good.all():
        edges, lines = edges[:, :, good], lines[good]
    return reading.rows_of(partial(_column, utf8, edges, fields), lines), utf8[feeds[-1] + 1 :]


def _column(utf8: Array, edges: Array, fields: tuple[str, ...], name: str) -> pa.Array:
    first = last = fields.index(name)
    while fields[last + 1 : last + 2] == (name,):
        last += 1
    return spans(utf8, edges[first, 0], edges[last, 1])
