"""A job's inputs as sources that any mapper can read, wherever they are stored."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from datot.cluster.locations import confined, is_url, reaches
from datot.corpus.reading.files import PROSE, extension
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.reading.sources import File, TextFiles, list_files, sources_of
from datot.corpus.reading.tally import Tally
from datot.errors import InputError
from datot.options import SourceOptions
from datot.store import MissingKeyError, Store

SAMPLED_BYTES = 1 << 20
_GLOB = re.compile(r"[*\[]")


@dataclass(frozen=True, kw_only=True)
class StoredFile(File):
    """An object in a bucket. It is on this machine's disk only while it is read."""

    root: str
    key: str

    @property
    def is_pipe(self) -> bool:
        return False

    def rows(self, reading: Reading) -> Iterator[Rows]:
        with downloaded([self]) as [file]:
            yield from file.rows(reading)

    def preview(self, reading: Reading) -> Iterator[Rows]:
        return self.rows(reading)


class Texts(TextFiles):
    def rows(self, reading: Reading) -> Iterator[Rows]:
        with downloaded(self.files) as files:
            yield from TextFiles(tuple(files)).rows(reading)


Input = File | Texts


@contextmanager
def downloaded(files: Sequence[File]) -> Iterator[list[File]]:
    with TemporaryDirectory(prefix="datot-") as folder:
        stores = {file.root: Store(file.root) for file in files if isinstance(file, StoredFile)}

        def local(number: int, file: File) -> File:
            if not isinstance(file, StoredFile):
                return file
            path = Path(folder, str(number), Path(file.key).name)
            _download(stores[file.root], file.key, path)
            return File(str(path), file.name, file.in_folder)

        yield [local(number, file) for number, file in enumerate(files)]


@contextmanager
def as_files(sources: Sequence[Input]) -> Iterator[list[File]]:
    """For a reader that groups text files by itself, and must open them to do so."""
    with downloaded([file for source in sources if isinstance(source, Texts) for file in source.files]) as texts:
        yield [source for source in sources if isinstance(source, File)] + texts


class Finder:
    def __init__(self, roots: Sequence[str], state: str) -> None:
        self._roots, self._state = roots, state

    def file(self, location: str) -> File:
        location = confined(location, self._roots, self._state)
        if is_url(location):
            root = self._root_of(location)
            return StoredFile(location, location, root=root, key=location[len(root) + 1 :])
        if not Path(location).is_file():  # A pipe or a device might never end.
            raise InputError(f"{location} is not a file")
        return File(location, location)

    def sources(self, inputs: Sequence[str], options: SourceOptions, tally: Tally) -> list[Input]:
        """What `datot.read` would find. A bucket is laid out as empty files first, so that the same rules apply."""
        with TemporaryDirectory(prefix="datot-") as mirror:
            stored: dict[str, tuple[str, str]] = {}
            files = list_files([self._mirrored(location, Path(mirror), stored) for location in inputs], tally)
            for file in files:
                if file.path not in stored:
                    self.file(file.path)  # A glob or a folder may have met a link.

            def found(file: File) -> File:
                if file.path not in stored:
                    return file
                root, key = stored[file.path]
                return StoredFile(f"{root}/{key}", file.name, file.in_folder, root=root, key=key)

            return [
                Texts(tuple(map(found, source.files))) if isinstance(source, TextFiles) else found(source)
                for source in sources_of(files, options, tally)
                if isinstance(source, File | TextFiles)
            ]

    def _mirrored(self, location: str, mirror: Path, stored: dict[str, tuple[str, str]]) -> str:
        location = confined(location, self._roots, self._state)
        if not is_url(location):
            return location
        root = self._root_of(location)
        store, pattern, folder = Store(root), location[len(root) + 1 :], mirror / root.replace("://", "/")
        keys = [key for key in _keys_near(store, pattern) if reaches(root, f"{root}/{key}", self._state)]
        if not keys:
            raise InputError(f"there is nothing at {location}")
        folders = {str(parent) for key in keys for parent in Path(key).parents}
        for key in set(keys) - folders:  # Some tools mark a folder with an empty object of its name.
            path = folder / key
            stored[str(path)] = root, key
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            if extension(key) in PROSE or not extension(key):  # Only its start shows what such a file is.
                _download(store, key, path, most=SAMPLED_BYTES)
        return str(folder / pattern)

    def _root_of(self, url: str) -> str:
        return max((root for root in self._roots if f"{url}/".startswith(f"{root}/")), key=len)


def to_json(source: Input) -> Any:
    return [asdict(file) for file in source.files] if isinstance(source, Texts) else asdict(source)


def from_json(saved: Any) -> Input:
    return Texts(tuple(map(file_from_json, saved))) if isinstance(saved, list) else file_from_json(saved)


def file_from_json(saved: dict[str, Any]) -> File:
    return StoredFile(**saved) if "root" in saved else File(**saved)


def _keys_near(store: Store, pattern: str) -> list[str]:
    """All keys that a pattern could match."""
    if wild := _GLOB.search(pattern):
        return store.keys(pattern[: wild.start()].rpartition("/")[0])
    if keys := store.keys(pattern):
        return keys
    try:
        return [pattern] if pattern and store.size(pattern) >= 0 else []
    except MissingKeyError:
        return []


def _download(store: Store, key: str, path: Path, most: int = 1 << 62) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        store.download(key, file, min(store.size(key), most))
