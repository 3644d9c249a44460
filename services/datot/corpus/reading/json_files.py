"""JSON Lines, and JSON as an array, as objects one after another or as an object around the records."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from datot.corpus.reading.columns import recognise
from datot.corpus.reading.limits import MAX_DOCUMENT, TOO_DEEP, TOO_LONG
from datot.corpus.reading.records import NAMED_LEVELS, Records
from datot.corpus.reading.rows import BATCH_ROWS, Reading, Rows
from datot.corpus.reading.streams import Block
from datot.corpus.reading.tally import CUT, EMPTY
from datot.errors import InputError

PROBE_BYTES = 1 << 16
_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"(?:[\s,]++|(?://|```)[^\n]*+\n)*+")
_SCALARS = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def is_json(sample: str) -> bool:
    return bool(re.match(_BETWEEN.pattern + r'(\{\s*["}]|\[\s*[{\]])', sample))


def is_json_lines(sample: str) -> bool:
    """Whether objects stand one on a line. The first line may be a cut one."""
    lines = [line for line in sample.split("\n", 20)[:20] if line.strip()]
    whole = sum(line.startswith("{") and line.rstrip().endswith("}") for line in lines)
    return (
        len(lines) > 1 and 2 * whole >= len(lines) and lines[0].strip()[0] != "[" and lines[0].strip()[-1] not in "[{"
    )


def read_json_lines(blocks: Iterable[Block], reading: Reading) -> Iterator[Rows]:
    """Arrow reads each block whose records have just the keys and types seen last, and Python any other."""
    records = Records(reading)
    schema = None
    for block in blocks:
        if block.line == 1 and len(block.data) > 4 * PROBE_BYTES:
            schema = _probe(block, records, reading)
        if schema and (rows := _regular(block, schema, records, reading)):
            yield rows
            continue
        if block.line == 1:  # The probe saw too little to choose the columns.
            reading.columns = {}
        numbered = list(_parsed_lines(block, reading))
        yield from records.rows(numbered)
        schema = _schema_of(numbered) if reading.columns else None
    records.finish()


def _probe(block: Block, records: Records, reading: Reading) -> pa.Schema | None:
    """The schema and the columns of the first lines, if they are all plain records."""
    first = Block(block.data[: block.data.rfind(b"\n", 0, PROBE_BYTES) + 1], block.line)
    numbered = list(_parsed_lines(first, Reading(reading.name, reading.options)))
    if schema := _schema_of(numbered):
        records.note_keys([record for _, record in numbered if record])
        reading.columns = recognise(list(records.paths), reading.options)
    return schema if reading.columns else None


def _schema_of(numbered: Sequence[tuple[int, Any]]) -> pa.Schema | None:
    kind = _type_of([record for _, record in numbered], 0)
    return pa.schema(list(kind)) if kind and pa.types.is_struct(kind) else None


def _parsed_lines(block: Block, reading: Reading) -> Iterator[tuple[int, Any]]:
    if block.data.isspace():
        reading.tally.count(EMPTY, block.data.count(b"\n"))
        return
    for line, text in enumerate(block.data.decode().split("\n")[:-1], block.line):
        if not text.strip():
            reading.tally.count(EMPTY)
            continue
        try:
            yield line, _DECODER.decode(text.strip().removeprefix("\ufeff").removesuffix(","))
        except RecursionError:
            reading.reject(line, TOO_DEEP)
        except ValueError as error:
            if block.unfinished and "url" in reading.columns:
                reading.tally.count(CUT)
            elif not _BETWEEN.fullmatch(text + "\n"):
                reading.reject(line, f"not JSON: {_cause(error)}")


def _regular(block: Block, schema: pa.Schema, records: Records, reading: Reading) -> Rows | None:
    utf8 = np.frombuffer(block.data, np.uint8)
    feeds = np.flatnonzero(utf8 == ord("\n"))
    if utf8[0] != ord("{") or (utf8[feeds[:-1] + 1] != ord("{")).any():
        return None
    try:
        table = arrow_json.read_json(
            pa.BufferReader(block.data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(utf8) + 1),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return None
    paths = {name: records.paths[name] for name in reading.columns.values()}
    if table.num_rows != len(feeds):
        return None
    try:
        found = {name: pc.struct_field(table.to_struct_array(), list(path)) for name, path in paths.items()}
    except pa.ArrowException:  # The last block lacked a key that an earlier one had.
        return None
    return reading.rows_of(found.__getitem__, block.line + np.arange(len(feeds)))


def _type_of(values: Sequence[Any], level: int) -> pa.DataType | None:
    """The one Arrow type of these JSON values, if there is one."""
    values = [value for value in values if value is not None]
    kinds = set(map(type, values)) or {str}
    kind = float if kinds == {int, float} else kinds.pop() if len(kinds) == 1 else None
    if kind is list and level <= NAMED_LEVELS:
        items = _type_of(list(chain.from_iterable(values)), level + 1)
        return items and pa.list_(items)
    if kind is dict and level <= NAMED_LEVELS:
        keys = dict.fromkeys(chain.from_iterable(values))
        if len(keys) > 200 or not "".join(keys).isprintable():
            return None
        fields = {key: _type_of([value.get(key) for value in values], level + 1) for key in keys}
        return None if any(field is None for field in fields.values()) else pa.struct(fields)
    return _SCALARS.get(kind)  # type: ignore[arg-type]


def read_json(chunks: Iterable[bytes], reading: Reading) -> Iterator[Rows]:
    reading.unit = "record"
    records = Records(reading)
    number = 1
    for values in _values(chunks, reading):
        for start in range(0, len(values), BATCH_ROWS):
            yield from records.rows(list(enumerate(values[start : start + BATCH_ROWS], number + start)))
        number += len(values)
    records.finish()


def _values(chunks: Iterable[bytes], reading: Reading) -> Iterator[list[Any]]:
    """The values at the top level or in an array there, as many at a time as a chunk completes."""
    text, line, in_array, wanted = "", 1, False, 0
    for chunk in chain(codecs.iterdecode(chunks, "utf-8"), [None]):
        text += "\n" if chunk is None else chunk
        if chunk is not None and len(text) < wanted:
            continue
        values: list[Any] = []
        position = 0
        while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            if text[position] == "[]"[in_array]:
                in_array, position = not in_array, position + 1
                continue
            try:
                value, position = _DECODER.raw_decode(text, position)
            except (ValueError, RecursionError) as error:
                too_long = len(text) - position > MAX_DOCUMENT
                if chunk is not None and not too_long and not isinstance(error, RecursionError):
                    break  # The next chunk may complete it.
                at = getattr(error, "pos", position)
                cause = TOO_DEEP if isinstance(error, RecursionError) else f"not JSON: {_cause(error)}"
                if too_long and (at > len(text) - 10 or "nterminated" in cause):
                    cause = f"a value {TOO_LONG}; save the records as an array or as JSON Lines"
                raise InputError(f"{reading.name} line {line + text.count(chr(10), 0, at)}: {cause}") from None
            values += [value] if in_array else _unwrapped(value, reading)
        yield values
        text, line = text[position:], line + text.count("\n", 0, position)
        wanted = min(2 * len(text), MAX_DOCUMENT + 1)  # A long value is not parsed again for each chunk.
    if in_array:
        raise InputError(f"{reading.name} is cut short: its array is never closed")


def _unwrapped(value: Any, reading: Reading) -> list[Any]:
    """The records in {"data": [...]} or in a table saved by columns. Any other object is a record itself."""
    if not isinstance(value, dict) or not value:
        return [value]
    parts = list(value.values())
    if recognise(list(value), reading.options):
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
            return [{name: part[row] for name, part in value.items()} for row in parts[0]]
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    found = [
        part
        for part in parts
        if isinstance(part, list) and part and isinstance(part[0], dict) and recognise(list(part[0]), reading.options)
    ]
    own_text = value.get(recognise(list(value), reading.options).get("text"))
    is_document = isinstance(own_text, str) and any(key in value for key in ("text", "body", "content"))
    return list(chain.from_iterable(found)) if found and not is_document else [value]


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
    return "a number has too many digits"
