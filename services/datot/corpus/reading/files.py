"""One file's format, told by its content, and its rows."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from datot.corpus.reading.cells import spans
from datot.corpus.reading.delimited import read_delimited, sniff_header
from datot.corpus.reading.json_files import is_json, is_json_lines, read_json, read_json_lines
from datot.corpus.reading.log_formats import detect_format
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.reading.streams import (
    UNDECODABLE,
    Block,
    as_utf8,
    blocks_of,
    decompressed,
    opened,
    with_line_feeds,
)
from datot.corpus.reading.tables import read_parquet, read_workbook
from datot.errors import InputError

SAMPLE_BYTES = 1 << 17
PROSE = {"txt", "text", "md", "markdown", "rst"}
TABLES = {"csv", "tsv", "tab", "psv"}
DATA = TABLES | {"json", "jsonl", "ndjson", "parquet", "pq", "xlsx", "xlsm", "xlsb", "xls", "ods", "log"}
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def extension(name: str) -> str:
    """A file's extension, before those of compression and rotation: "log" for access.log.2.gz."""
    name = re.sub(r"([-._][-\d]+)?(\.(gz|zst|zstd|bz2|xz))?$", "", name.rpartition("/")[2].lower(), count=1)
    return "log" if name.endswith("_log") else name.rpartition(".")[2] if "." in name else ""


def read_file(path: str, reading: Reading) -> Iterator[Rows]:
    with opened(path) as file:
        start = file.peek(4)[:4]
        if start == b"PAR1" or start in _WORKBOOKS:
            if path == "-" or not file.seekable():
                raise InputError("Parquet files and workbooks cannot be read from a pipe: name the file")
            yield from (read_parquet if start == b"PAR1" else read_workbook)(path, reading)
            return
        chunks = decompressed(file, reading.name)
        start = next(chunks, b"")
        if start.startswith((b"ustar\0", b"ustar  \0"), 257):
            raise InputError(f"{reading.name} is a tar archive: unpack it, and name the folder")
        chunks = with_line_feeds(as_utf8(chain([start], chunks), reading.options.encoding, reading.tally))
        yield from _read_text(_watched(chunks, reading), reading)


def is_prose(sample: str, reading: Reading) -> bool:
    """Whether the start of a file whose name promises no table shows none, nor a log or JSON."""
    header = sniff_header(sample, reading.options)
    is_table = header.score > (0 if reading.options.text or reading.options.url else 1) or (
        header.score and header.line == 1 and len(header.names) > 1 and header.separator == "\t"
    )
    return not (is_table or is_json(sample) or detect_format(sample, reading.options))


def _watched(chunks: Iterable[bytes], reading: Reading) -> Iterator[bytes]:
    mark = UNDECODABLE.encode()
    for chunk in chunks:
        if mark[:1] in chunk and mark in chunk:  # One byte is found far sooner.
            reading.damage = "it has bytes outside the file's encoding; see --encoding"
        yield chunk


def _read_text(chunks: Iterator[bytes], reading: Reading) -> Iterator[Rows]:
    start = next(chunks, b"")
    sample = start[:SAMPLE_BYTES].decode(errors="ignore")
    kind, options = extension(reading.name), reading.options
    chunks = chain([start], chunks)
    blocks = blocks_of(chunks, reading.name)
    if not sample.strip() and len(start) < SAMPLE_BYTES:
        reading.tally.count("Empty files skipped")
    elif sample.startswith(("PAR1", "PK\3\4", "%PDF")) or len(re.findall(r"[\x01-\x08\uffff]", sample[:2000])) > 40:
        raise InputError(
            f"{reading.name} is not text, Parquet or a workbook; if it is text, name its encoding with --encoding"
        )
    elif options.log_format is None and (is_json_lines(sample) or (kind in ("jsonl", "ndjson") and _one_line(sample))):
        yield from read_json_lines(blocks, reading)
    elif options.log_format is None and (is_json(sample) or kind in ("json", "jsonl", "ndjson")):
        yield from read_json(chunks, reading)
    elif log_format := detect_format(sample, options):
        from datot.corpus.reading.logs import read_log  # It loads numba.

        yield from read_log(blocks, log_format, reading)
    elif kind in TABLES or options.separator or not is_prose(sample, reading):
        yield from read_delimited(blocks, sniff_header(sample, options), reading)
    elif kind in PROSE:
        yield from _read_lines(blocks, reading)
    else:
        raise InputError(
            f"{reading.name} is in no format that datot knows. Give a log's format with --log-format, "
            "name a table's column with --text or --url, or call a file with one document a line *.txt"
        )


def _one_line(sample: str) -> bool:
    """Whether the sample starts with a record that fills it or its first line."""
    return bool(re.match(r'\s*\{\s*"[^\n]*(\}\s*\n|$)', sample))


def _read_lines(blocks: Iterable[Block], reading: Reading) -> Iterator[Rows]:
    reading.choose(["text"])
    reading.tally.remark("Took each line of a lone text file as a document")
    for block in blocks:
        utf8 = np.frombuffer(block.data, np.uint8)
        ends = np.flatnonzero(utf8 == ord("\n"))
        lines = spans(utf8, np.append(0, ends[:-1] + 1), ends)
        yield Rows(dict.fromkeys(reading.columns, lines), block.line + np.arange(len(ends)))
