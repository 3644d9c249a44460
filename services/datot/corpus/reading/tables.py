"""Tables whose cells have types: Parquet, workbooks and data frames."""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.corpus.reading.cells import text_of
from datot.corpus.reading.columns import HEADER_ROWS, find_header, header_score
from datot.corpus.reading.limits import MAX_CELLS, MAX_EXPANSION, MAX_WORKBOOK
from datot.corpus.reading.rows import BATCH_ROWS, Reading, Rows
from datot.corpus.reading.streams import CHUNK_BYTES, check_expansion
from datot.errors import InputError

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_UNCONVERTIBLE = (pa.ArrowException, UnicodeError, OverflowError)  # The last two come from nested cells.
_PARQUET: dict[str, Any] = {
    "buffer_size": CHUNK_BYTES,
    "pre_buffer": False,
    "page_checksum_verification": True,
    "coerce_int96_timestamp_unit": "us",  # Spark's times. In nanoseconds, those outside 1677-2262 wrap round.
}


def read_parquet(path: str, reading: Reading) -> Iterator[Rows]:
    from pyarrow import parquet

    try:
        with pa.OSFile(os.fsencode(path)) as source, parquet.ParquetFile(source, **_PARQUET) as file:
            paths = _paths(file.schema_arrow)
            names = list(dict.fromkeys(paths[name][0] for name in reading.choose(list(paths)).values()))
            yield from _arrow_rows(_batches(file, names, source.size(), reading.name), paths, reading)
    except (*_UNCONVERTIBLE, OSError) as error:
        raise InputError(f"{reading.name} is not a readable Parquet file: {error}") from None


def _batches(file: Any, columns: list[str], file_size: int, name: str) -> Iterator[pa.RecordBatch]:
    """A Parquet file states a size that counts a repeated text once, so what it yields is measured too."""
    check = partial(check_expansion, size=file_size, name=name, remedy="save it as CSV or JSON Lines")
    stated = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    check([stated])
    step = _rows_at_once(file.metadata.num_rows, stated)
    batches = partial(file.iter_batches, columns=columns, use_threads=False)
    for first in islice(batches(min(step, 4)), 1):
        step = min(step, _rows_at_once(len(first), _size(first)))
    total, unchecked = 0, True
    for batch in batches(step):
        total += _size(batch)
        if unchecked and total > MAX_EXPANSION * file_size:
            check(map(_size, batches(step)))
            unchecked = False
        yield batch


def read_frame(frame: Any, reading: Reading) -> Iterator[Rows]:
    try:
        yield from (_read_pandas if hasattr(frame, "iloc") else _read_arrow)(frame, reading)
    except _UNCONVERTIBLE as error:
        raise InputError(f"{reading.name} has a column that cannot be read; make it text or drop it: {error}") from None


def _read_arrow(table: Any, reading: Reading) -> Iterator[Rows]:
    """Anything that offers Arrow's stream interface: Arrow tables and readers, polars frames, query results."""
    batches = pa.RecordBatchReader.from_stream(table)
    paths = _paths(batches.schema)
    reading.choose(list(paths))
    yield from _arrow_rows(batches, paths, reading)


def _read_pandas(frame: Any, reading: Reading) -> Iterator[Rows]:
    """Only the chosen columns are converted, since the others may hold what Arrow cannot."""
    reading.unit = "row"
    columns = [(str(name), frame.iloc[:, place]) for place, name in enumerate(frame.columns)]
    for level, name in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        name = "datetime" if name is None and index.dtype.kind == "M" else name
        if name is not None and name not in frame.columns:
            columns.append((str(name), index.to_series()))
    reading.choose([name for name, _ in columns])
    series = dict(columns)

    def part(start: int, name: str) -> pa.Array:
        values = series[name].iloc[start : start + BATCH_ROWS]
        if values.dtype.name.startswith("period"):
            values = values.dt.start_time
        return values.tolist() if values.dtype.kind == "O" and values.dtype.name != "str" else pa.array(values)

    for start in range(0, len(frame), BATCH_ROWS):
        yield reading.rows_of(partial(part, start), range(start + 1, min(start + BATCH_ROWS, len(frame)) + 1))


def _paths(fields: Iterable[pa.Field], above: tuple[str, ...] = ()) -> dict[str, tuple[str, ...]]:
    paths = {}
    for field in fields:
        path = (*above, field.name)
        paths[".".join(path)] = path
        if pa.types.is_struct(field.type):
            paths |= _paths(field.type, path)
    return paths


def _size(cells: pa.RecordBatch | pa.Array) -> int:
    """About the bytes of the cells. A categorical column carries all its categories, however few rows it has."""
    if isinstance(cells, pa.RecordBatch | pa.StructArray):
        return sum(map(_size, cells.columns if isinstance(cells, pa.RecordBatch) else cells.flatten()))
    if isinstance(cells, pa.DictionaryArray):
        return int(cells.indices.nbytes + len(cells) * cells.dictionary.nbytes // max(len(cells.dictionary), 1))
    return int(cells.nbytes)


def _rows_at_once(rows: int, size: int) -> int:
    return max(1, min(BATCH_ROWS, rows * CHUNK_BYTES // max(size, 1)))


def _arrow_rows(
    batches: Iterable[pa.RecordBatch], paths: dict[str, tuple[str, ...]], reading: Reading
) -> Iterator[Rows]:
    def column(batch: pa.RecordBatch, name: str) -> pa.Array | list[Any]:
        top, *below = paths[name]
        if batch.schema.names.count(top) > 1:
            reading.choose(batch.schema.names)  # It refuses them.
        return _cells(pc.struct_field(batch[top], below) if below else batch[top])

    reading.unit = "row"
    done = 0
    for batch in batches:
        step = _rows_at_once(len(batch), _size(batch))
        for start in range(0, len(batch), step):
            part = batch.slice(start, step)
            yield reading.rows_of(partial(column, part), done + 1 + np.arange(len(part)))
            done += len(part)


def _cells(column: pa.Array) -> pa.Array | list[Any]:
    """Cells that may not be UTF-8 become bytes. Arrow takes a writer's word that its strings are."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if kind == pa.binary(16):
        return [value and UUID(bytes=value) for value in column.to_pylist()]
    if kind in _BYTES or pa.types.is_fixed_size_binary(kind):
        return column.to_pylist()
    if kind in _STRINGS:
        try:
            column.validate(full=True)
        except pa.ArrowInvalid:
            return column.cast(pa.large_binary()).to_pylist()
    return column


def read_workbook(path: str, reading: Reading) -> Iterator[Rows]:
    """The sheet that was asked for, or else the first of those with the best header."""
    from python_calamine import CalamineError, CalamineWorkbook

    reading.unit = "row"
    options = reading.options
    try:
        _check_size(path, reading.name)
        with open(path, "rb") as file:  # noqa: PTH123
            book = CalamineWorkbook.from_filelike(file)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            raise InputError(f"{reading.name} has no sheet {options.sheet!r}; its sheets are {book.sheet_names}")
        scores = {}
        for name in book.sheet_names if options.sheet is None else [options.sheet]:
            if top := _top(book.get_sheet_by_name(name, load_merged_cells=False)):
                scores[name] = header_score(top[find_header(top, options)], options)
        if not scores:
            return
        chosen = max(scores, key=scores.__getitem__)
        sheet = book.get_sheet_by_name(chosen, load_merged_cells=False)
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{reading.name} is not a readable workbook (unpack an archive first): {error}") from None
    if others := [name for name in scores if name != chosen]:
        reading.tally.remark(f"Read the sheet {chosen!r} and not {', '.join(map(repr, others))}; see --sheet")
    top = _top(sheet)
    header = find_header(top, options)
    names = [name.strip() for name in top[header]]
    reading.choose(names)
    rows, line = islice(sheet.iter_rows(), header + 1, None), header + 2

    def column(batch: Sequence[Sequence[Any]], name: str) -> list[Any]:
        place = names.index(name)
        return [row[place] for row in batch]

    while batch := list(islice(rows, BATCH_ROWS)):
        yield reading.rows_of(partial(column, batch), range(line, line + len(batch)))
        line += len(batch)


def _top(sheet: Any) -> list[list[str]]:
    return [list(map(text_of, row)) for row in islice(sheet.iter_rows(), HEADER_ROWS)] if sheet.height else []


def _check_size(path: str, name: str) -> None:
    """A sheet is loaded whole, as a grid that reaches to its farthest cell."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK:
            raise InputError(f"{name} unzips to more than the limit of {MAX_WORKBOOK >> 20} MiB; save it as CSV")
        for member in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", member):
                width = height = 0
                with archive.open(member) as sheet:
                    for chunk in iter(partial(sheet.read, CHUNK_BYTES), b""):
                        filled = re.findall(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>', chunk)
                        width = max(chain([width], map(_column_number, {letters for letters, _ in filled})))
                        height = max(chain([height], (int(row) for _, row in filled)))
                if width * height > MAX_CELLS:
                    raise InputError(f"{name} has a sheet that spans more than the limit of {MAX_CELLS:,} cells")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))
