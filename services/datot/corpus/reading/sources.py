"""What the user passed, as a list of sources that can be read apart."""

# Over thousands of files, pathlib takes longer than reading them.
# ruff: noqa: PTH100, PTH111, PTH112, PTH113, PTH118, PTH207

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, Protocol

from datot.corpus.reading.files import DATA, PROSE, SAMPLE_BYTES, extension, is_prose, read_file
from datot.corpus.reading.records import Records
from datot.corpus.reading.rows import BATCH_ROWS, Reading, Rows
from datot.corpus.reading.streams import CHUNK_BYTES, UNDECODABLE, as_utf8, decompressed, opened, text_of_file
from datot.corpus.reading.tables import read_frame
from datot.corpus.reading.tally import Tally
from datot.errors import InputError
from datot.options import SourceOptions

_ERROR_LOG = re.compile(r"(^|[/._-])error[._]log([.-][\d-]+)?(\.(gz|zst|bz2|xz))?$")
_DATE_IN_NAME = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)|^(?:1[5-9]|20)\d\d(?=[-_ ][^\d\s])")


class Source(Protocol):
    @property
    def name(self) -> str: ...
    def rows(self, reading: Reading) -> Iterator[Rows]: ...
    def preview(self, reading: Reading) -> Iterator[Rows]:
        """At least the rows that `rows` has yet to yield, without using them up; none if that cannot be done."""


@dataclass(frozen=True)
class File:
    path: str
    name: str  # in ids and messages: the path below the folder that all the files share
    in_folder: bool = False

    @property
    def is_pipe(self) -> bool:
        return self.path == "-" or not Path(self.path).is_file()

    def rows(self, reading: Reading) -> Iterator[Rows]:
        return read_file(self.path, reading)

    def preview(self, reading: Reading) -> Iterator[Rows]:
        return self.rows(reading) if Path(self.path).is_file() else iter(())


@dataclass(frozen=True)
class TextFiles:
    """One document a file, with the columns id, text, folder and name, and date if every name holds one."""

    files: tuple[File, ...]
    name: str = "the text files"

    def rows(self, reading: Reading) -> Iterator[Rows]:
        reading.unit = "number"
        dated = all(_DATE_IN_NAME.search(file.name.rpartition("/")[2]) for file in self.files)
        reading.choose(["id", "text", "folder", "name", *["date"] * dated])
        batch: list[dict[str, str]] = []
        size = 0
        for number, file in enumerate(self.files, 1):
            folder, _, name = file.name.rpartition("/")
            text = text_of_file(file.path, reading.options.encoding, reading.tally)
            if UNDECODABLE in text:
                reading.tally.reject("file", number, f"{file.name} has bytes outside its encoding; see --encoding")
            else:
                date = "".join(_DATE_IN_NAME.findall(name)[:1])
                stem = name.rpartition(".")[0] or name
                batch.append({"id": file.name, "text": text, "folder": folder, "name": stem, "date": date})
                size += len(text)
            if size > CHUNK_BYTES or number == len(self.files):
                lines = range(number - len(batch) + 1, number + 1)
                yield reading.rows_of(lambda column: [row[column] for row in batch], lines)
                batch.clear()
                size = 0

    def preview(self, reading: Reading) -> Iterator[Rows]:
        return self.rows(reading)


@dataclass(frozen=True)
class Frame:
    frame: Any
    name: str = "frame"

    def rows(self, reading: Reading) -> Iterator[Rows]:
        return read_frame(self.frame, reading)

    def preview(self, reading: Reading) -> Iterator[Rows]:
        return self.rows(reading) if hasattr(self.frame, "__len__") else iter(())


class Dicts:
    name = "input"

    def __init__(self, items: Iterable[Any]) -> None:
        self._numbered = enumerate(items, 1)

    def rows(self, reading: Reading) -> Iterator[Rows]:
        reading.unit = "item"
        records = Records(reading)
        while batch := self._next_batch():
            yield from records.rows(batch)
        records.finish()

    def preview(self, reading: Reading) -> Iterator[Rows]:
        self._numbered, ahead = tee(self._numbered)  # type: ignore[assignment]
        return Dicts(item for _, item in ahead).rows(reading)

    def _next_batch(self) -> list[tuple[int, Any]]:
        batch, size = [], 0
        for number, item in islice(self._numbered, BATCH_ROWS):
            if isinstance(item, Mapping):
                item = dict(item)  # A generator may fill one dict again and again.
                size += sum(map(sys.getsizeof, item.values()))
            batch.append((number, item))
            if size > CHUNK_BYTES:
                break
        return batch


def sources_of(source: Any, options: SourceOptions, tally: Tally) -> list[Source]:
    """The sources in reading order. Files that are passed over are noted in `tally`."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    if type(source).__name__ == "LazyFrame":
        source = source.collect()
    if _is_frame(source):
        return [Frame(source)]
    if isinstance(source, Mapping) and all(isinstance(column, list | tuple) for column in source.values()):
        if len(set(map(len, source.values()))) > 1:
            raise InputError("the columns have different lengths")
        return [Dicts(dict(zip(source, row, strict=True)) for row in zip(*source.values(), strict=True))]
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping) or hasattr(source, "read"):
        raise InputError(f"cannot read a {type(source).__name__}: give paths, a data frame or an iterable of dicts")
    rest = iter(source)
    first = list(islice(rest, 1))
    items = chain(first, rest)
    if first and isinstance(first[0], File):
        return _grouped(list(items), options)
    if first and isinstance(first[0], str | os.PathLike):
        return _grouped(list_files(items, tally), options)
    if first and _is_frame(first[0]):
        return [Frame(frame, f"frame{number}") for number, frame in enumerate(items, 1)]
    return [Dicts(items)]


def _is_frame(source: Any) -> bool:
    if type(source).__name__ in ("Series", "ChunkedArray"):
        raise InputError("cannot read a single column: give a data frame with a column called text")
    return hasattr(source, "__arrow_c_stream__") or hasattr(source, "iloc")


def list_files(given: Iterable[Any], tally: Tally) -> list[File]:
    """The files that paths, globs and folders stand for, each once. None is opened."""
    patterns = list(given)
    paths: dict[str, tuple[str, bool]] = {}  # by the file that each leads to
    for pattern in patterns:
        if not isinstance(pattern, str | os.PathLike):
            raise InputError(f"cannot read a {type(pattern).__name__} among paths")
        for path in _matching(os.fspath(pattern)):
            is_folder = os.path.isdir(path)
            for found in _in_folder(path, tally) if is_folder else [path]:
                real = os.path.realpath(found)
                tally.count("Files given twice and read once", real in paths)
                paths.setdefault(real, (found, is_folder))
    error_logs = [real for real, (path, _) in paths.items() if _ERROR_LOG.search(path)]
    if len(error_logs) < len(paths):  # A glob such as nginx/*.gz matches them too.
        for real in error_logs:
            del paths[real]
        tally.count("A server's error logs passed over", len(error_logs))
    whole = [os.path.abspath(path) for path, _ in paths.values()]
    shared = len(os.path.commonpath(list(map(os.path.dirname, whole))).rstrip(os.sep)) + 1
    return [
        File(path, _printable(full[shared:]), in_folder)
        for (path, in_folder), full in zip(paths.values(), whole, strict=True)
    ]


def _grouped(files: list[File], options: SourceOptions) -> list[Source]:
    """Each file as a source, except that files of prose make one between them."""
    plain = [file for file in files if extension(file.name) in (*PROSE, "")]
    if (len(plain) > 1 or (plain and plain[0].in_folder)) and _holds_prose(plain, options):
        texts = set(plain)
        return [*(file for file in files if file not in texts), TextFiles(tuple(plain))]
    return list(files)


def _matching(pattern: str) -> list[str]:
    path = os.path.expanduser(pattern)
    if pattern == "-" or os.path.lexists(path):
        return [path]
    folder, name = os.path.split(path)
    if os.path.isdir(folder):
        path = os.path.join(glob.escape(folder), name)
    found = [] if "\0" in path else sorted(glob.glob(path, recursive=True))
    if found := [match for match in found if "**" not in pattern or not Path(match).is_dir()]:
        return found
    if "://" in pattern:
        raise InputError("inputs are read from this machine's files, not from addresses; download them first")
    hint = '; to pass texts themselves, use dicts such as {"text": ...}' if pattern.count(" ") > 2 else ""
    raise InputError(f"no file {'matches' if re.search(r'[*?]', pattern) else 'is called'} {pattern[:200]!r}{hint}")


def _in_folder(folder: str, tally: Tally) -> list[str]:
    """A folder's data files or its text files, whichever are more: the others describe them."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    found: dict[str, list[str]] = {"data": [], "prose": [], "other": []}
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found["other"] += filter(os.path.islink, (f"{parent}/{name}" for name in folders))
        for name in sorted(names):
            if not name.startswith((".", "~$")) and name != "_SUCCESS":
                path = f"{parent}/{name}"
                found[_kind(name) if os.path.isfile(path) else "other"].append(path)
    chosen = found.pop("data" if len(found["data"]) >= len(found["prose"]) else "prose")
    passed = list(chain.from_iterable(found.values()))
    if not chosen:
        raise InputError(f"the folder {folder} holds no text files, tables or logs")
    if passed:
        names = [_printable(Path(path).name) for path in passed[:3]] + ["..."] * (len(passed) > 3)
        tally.count(f"Files of other kinds passed over ({', '.join(names)})", len(passed))
    return chosen


def _kind(name: str) -> str:
    if _ERROR_LOG.search(name):  # It lies beside a server's access logs.
        return "other"
    if extension(name) in DATA or (name.lower().endswith(".gz") and extension(name) not in PROSE):
        return "data"
    return "prose" if extension(name) in (*PROSE, "") else "other"


def _holds_prose(files: list[File], options: SourceOptions) -> bool:
    """Whether the first of these files that has anything in it is prose."""
    for file in files:
        if not Path(file.path).is_file():
            return False
        with opened(file.path) as stream:
            if stream.peek(4).startswith((b"PAR1", b"PK\3\4")):
                return False
            start = next(as_utf8(decompressed(stream, file.name), options.encoding, Tally()), b"")
        if sample := "\n".join(start[:SAMPLE_BYTES].decode(errors="ignore").splitlines()).strip():
            return is_prose(sample, Reading(file.name, options))
    return True


def _printable(name: str) -> str:
    return name if name.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
