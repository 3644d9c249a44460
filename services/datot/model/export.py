"""A model as labelled tables, written a batch at a time."""

import codecs
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from datot.arrays import Array, starts_of
from datot.errors import InputError
from datot.model.answers.topics import topics
from datot.model.profiles import confidence
from datot.model.ranking import best, run_starts
from datot.model.results import to_dict
from datot.model.stored import WHOLE_SHARE, Stored
from datot.model.users import LEAST_LISTED, strings_at
from datot.text.columns import text_column
from datot.v1 import query_pb2 as pb

RECEIPT = "datot-export.json"
DOCUMENTS_AT_ONCE = 100_000
ROWS_IN_A_GROUP = 50_000
_FORMULA = r"^([\t\r\n]|\s*[=+\-@＝＋－＠])"

Batches = Iterator[dict[str, Any]]


def export(model: Stored, out: str | os.PathLike[str], format: str) -> list[Path]:
    if format not in ("parquet", "csv"):
        raise InputError(f"the format must be parquet or csv, not {format!r}")
    if "://" in os.fspath(out):
        raise InputError(f"{out} is not a folder on this machine: export to one, then upload it")
    tables: list[Callable[[Stored], Batches]] = [_topics, _topic_words, _document_topics]
    users = len(model.users)
    optional = {_user_topics: users, _topic_timelines: model.axis, _user_timelines: users and model.axis}
    tables += [table for table, needed in optional.items() if needed]
    files = {f"{table.__name__[1:]}.{format}": table for table in tables}
    unfilled = {f"{table.__name__[1:]}.{format}" for table in optional} - files.keys()
    folder = Path(out).expanduser()
    earlier = _earlier_files(folder)
    if foreign := [name for name in files if (folder / name).exists() and name not in earlier]:
        raise InputError(f"{folder / foreign[0]} exists and is not from an earlier export; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".datot-", dir=folder) as scratch:  # A failure replaces nothing.
        for name, table in files.items():
            (_write_csv if format == "csv" else _write_parquet)(Path(scratch, name), map(pa.table, table(model)))
        for name in unfilled.intersection(earlier):  # Another model's topics would pass for this one's.
            (folder / name).unlink(missing_ok=True)
        receipt = {"fingerprint": model.manifest["fingerprint"], "files": sorted({*earlier, *files} - unfilled)}
        Path(scratch, RECEIPT).write_text(json.dumps(receipt, indent=1), encoding="utf-8")
        for name in (RECEIPT, *files):
            Path(scratch, name).replace(folder / name)
    return [folder / name for name in files]


def _earlier_files(folder: Path) -> list[str]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and an export is a folder")
    try:
        return list(map(str, json.loads((folder / RECEIPT).read_bytes())["files"]))
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / RECEIPT} is not as an export left it; choose another folder") from error


def _write_parquet(path: Path, tables: Iterator[pa.Table]) -> None:
    waiting = [next(tables)]
    with pyarrow.parquet.ParquetWriter(path, waiting[0].schema, compression="zstd") as writer:
        for table in tables:
            if sum(map(len, waiting)) >= ROWS_IN_A_GROUP:
                writer.write_table(pa.concat_tables(waiting))
                waiting = []
            waiting.append(table)
        writer.write_table(pa.concat_tables(waiting))


def _write_csv(path: Path, tables: Iterator[pa.Table]) -> None:
    tables = (pa.table(list(map(_inert, table.columns)), table.column_names) for table in tables)
    first = next(tables)
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # Without it, Excel guesses a legacy encoding.
        with pyarrow.csv.CSVWriter(file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)


def _inert(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    if pa.types.is_large_list(column.type):
        column = pc.binary_join(column, pa.scalar("; ", pa.large_string()))
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA, r"'\1")
    return column


def _labelled(model: Stored) -> Callable[[Array], dict[str, Any]]:
    labels = pa.array(model.labels)
    return lambda numbers: {"topic": numbers.astype(np.int32), "label": labels.take(numbers)}


def _topics(model: Stored) -> Batches:
    rows = to_dict(topics(model, pb.TopicsRequest(limit=model.topics)))["topics"]
    columns = _labelled(model)(np.flatnonzero(model.visible)) | {"share": [row["share"] for row in rows]}
    for name, part in (("words", "word"), ("distinctive_words", "word"), ("users", "user")):
        columns[name] = pa.array([[each[part] for each in row[name]] for row in rows], pa.large_list(pa.large_string()))
    if model.axis:
        columns |= {name: pa.array([row[name] for row in rows], pa.string()) for name in ("trend", "peak")}
        columns |= {"beta_a": model.psi[model.visible, 0], "beta_b": model.psi[model.visible, 1]}
    yield columns


def _topic_words(model: Stored) -> Batches:
    labelled, vocabulary, word_counts = _labelled(model), text_column(model.vocabulary), model.tables["word_counts"][:]
    scale = model.word_scale
    for topic in range(model.topics):
        words = np.flatnonzero(word_counts[:, topic] * model.visible[topic] >= LEAST_LISTED)
        words = words[best(word_counts[words, topic], len(words))]
        counts = word_counts[words, topic].astype(np.float64)
        yield labelled(np.full(len(words), topic)) | {
            "rank": np.arange(1, len(words) + 1, dtype=np.int32),
            "word": vocabulary.take(words),
            "weight": (counts + model.manifest["beta"]) * scale[topic],
            "tokens": counts,
        }


def _document_topics(model: Stored) -> Batches:
    labelled, part = _labelled(model), model.documents
    for first in range(0, len(part["tokens"]), DOCUMENTS_AT_ONCE):
        some = np.arange(first, min(first + DOCUMENTS_AT_ONCE, len(part["tokens"])))
        leading, shares, starts = (
            part["topics"][some],
            part["shares"][some],
            part["author_starts"][first : some[-1] + 2],
        )
        rows, ranks = np.nonzero((shares > 0) & model.visible[leading])
        columns = {"document": text_column(strings_at(part, "id", some)).take(rows)}
        if len(model.users):
            names = text_column(strings_at(model.users.part, "name", part["authors"][starts[0] : starts[-1]]))
            columns["users"] = pa.LargeListArray.from_arrays(starts_of(np.diff(starts)), names).take(rows)
        if model.axis:
            columns["period"] = _periods(model).take(model.axis.slice_of(part["times"][some])[rows])
        yield columns | labelled(leading[rows, ranks]) | {"weight": shares[rows, ranks] / WHOLE_SHARE}


def _user_topics(model: Stored) -> Batches:
    for users in model.users.batches():
        tokens, profiles = (
            model.users.tokens(users),
            model.profiles(model.users.counts(users)).T.astype(np.float32, "C"),
        )
        names = text_column(strings_at(model.users.part, "name", users))
        columns = {"user": names, "tokens": tokens, "confidence": confidence(tokens, model.smoothing)}
        yield columns | {f"topic_{topic}": profiles[topic] for topic in np.flatnonzero(model.visible).tolist()}


def _topic_timelines(model: Stored) -> Batches:
    counts = model.slice_counts[:-1]
    numbers, slices = np.nonzero(np.broadcast_to(model.visible[:, None], counts.T.shape))
    tokens, shares = counts[slices, numbers], counts[slices, numbers] / np.maximum(counts.sum(axis=1), 1e-9)[slices]
    yield _labelled(model)(numbers) | {"period": _periods(model).take(slices), "tokens": tokens, "share": shares}


def _user_timelines(model: Stored) -> Batches:
    labelled, slices = _labelled(model), model.users.grid.slices
    for users in model.users.batches():
        cells = model.users.cells(users)
        firsts = run_starts(cells.rows * slices + cells.slices)
        totals = np.add.reduceat(cells.counts * (cells.topics < model.topics), firsts)
        totals = np.repeat(totals, np.diff(firsts, append=len(cells.rows)))
        kept = np.append(model.visible, False)[cells.topics]
        yield {
            "user": text_column(strings_at(model.users.part, "name", users)).take(cells.rows[kept]),
            "period": _periods(model).take(cells.slices[kept]),
            **labelled(cells.topics[kept]),
            "tokens": cells.counts[kept],
            "weight": cells.counts[kept] / totals[kept],
        }


def _periods(model: Stored) -> pa.Array:
    return pa.array([*model.require_axis().labels, None])
