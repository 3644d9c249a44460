"""The object store: a folder, or a bucket named by its URL. Everything durable lives in one."""

import mmap
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, from_url

from datot.arrays import Arrays, pack, unpack
from datot.errors import StoreError

Location = str | os.PathLike[str]
LARGEST_COPIED = 5 * 10**9  # by one request to S3
STREAMED_AT_ONCE = 1 << 24
LEAST_PART, PLANNED_PARTS = 5 << 20, 9_000  # of an upload. S3 takes 10,000.
PARTS_AT_ONCE = 4  # Each has 30 seconds, so more would time out on a slow link.


class MissingKeyError(StoreError):
    """Nothing is stored under a key."""


class AccessError(StoreError):
    """The store is down, full or closed to us. What it holds may be sound."""


class Store:
    """Objects under one prefix. A write is atomic: a reader sees all of an object or none of it."""

    def __init__(self, location: Location, keep_alive: object = None) -> None:
        self.location = os.fspath(location)
        self.folder = None if "://" in self.location else Path(self.location).expanduser().resolve()
        self._keep_alive = keep_alive
        self._root: Store | None = None  # whose client this one uses, with its connections and credentials
        self._prefix = ""  # below that root

    @classmethod
    def temporary(cls) -> Self:
        """A private folder that is removed with the last reference to it or to one of its children."""
        folder = tempfile.TemporaryDirectory(prefix="datot-")
        return cls(folder.name, keep_alive=folder)

    def __str__(self) -> str:
        return self.location

    def child(self, prefix: str) -> "Store":
        child = type(self)(f"{self.location.rstrip('/')}/{prefix}", self._keep_alive)
        child.folder = self.folder and self.folder / prefix  # The working directory may have changed.
        if not self.folder:
            child._root, child._prefix = self._root or self, self._path(prefix)
        return child

    def put(self, key: str, data: bytes | memoryview) -> None:
        with self._writing(key):
            multipart = False if self.folder else None
            obstore.put(self._objects, self._path(key), data, use_multipart=multipart, max_concurrency=PARTS_AT_ONCE)

    def put_chunks(self, key: str, chunks: Iterable[bytes | memoryview], size: int = 0) -> None:
        """Write an object that need not fit in memory. S3 takes over 48 GiB only if its rough `size` is given."""
        part = max(LEAST_PART, size // PLANNED_PARTS)
        with self._writing(key):
            obstore.put(self._objects, self._path(key), iter(chunks), chunk_size=part, max_concurrency=PARTS_AT_ONCE)

    def create(self, key: str, data: bytes) -> bool:
        """Write a key only if it does not exist. Of several racing callers, exactly one gets True."""
        with self._writing(key), suppress(AlreadyExistsError):
            obstore.put(self._objects, self._path(key), data, mode="create")
            return True
        return False

    def copy(self, source: str, key: str) -> None:
        """Give an object a second key: a hard link in a folder, and the server's own copy in a bucket."""
        if not self.folder and (size := self.size(source)) > LARGEST_COPIED:
            with tempfile.TemporaryFile() as scratch:  # obstore cannot be called for chunks while it uploads them.
                self.download(source, scratch, size)
                scratch.seek(0)
                return self.put_chunks(key, iter(lambda: scratch.read(STREAMED_AT_ONCE), b""), size)
        with self._naming(source, "copy"):
            obstore.copy(self._objects, self._path(source), self._path(key))

    def get(self, key: str) -> memoryview:
        with self._naming(key, "read"):
            if self._absent:
                raise FileNotFoundError
            return memoryview(obstore.get(self._objects, self._path(key)).bytes())

    def get_range(self, key: str, start: int, end: int) -> memoryview:
        with self._naming(key, "read"):
            return memoryview(obstore.get_range(self._objects, self._path(key), start=start, end=end))

    def download(self, key: str, file: IO[bytes], size: int) -> None:
        """Write an object's first bytes to a file, in requests that are short enough not to time out."""
        for start in range(0, size, STREAMED_AT_ONCE):
            file.write(self.get_range(key, start, min(start + STREAMED_AT_ONCE, size)))

    def size(self, key: str) -> int:
        with self._naming(key, "read"):
            if self.folder:
                return (self.folder / key).stat().st_size
            return obstore.head(self._objects, self._path(key))["size"]

    def map(self, key: str) -> mmap.mmap:
        """Map a file of a folder into memory, where it outlives its deletion."""
        assert self.folder, "only a folder can be mapped"
        with self._naming(key, "read"), (self.folder / key).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def put_arrays(self, key: str, arrays: Arrays) -> None:
        """Store named arrays as one object, whose checksum `get_arrays` verifies."""
        self.put(key, pack(arrays))

    def get_arrays(self, key: str) -> Arrays:
        data = self.get(key)
        try:
            return unpack(data)
        except ValueError as error:
            raise StoreError(f"{self}/{key} is damaged: {error}") from error

    def keys(self, prefix: str = "") -> list[str]:
        """Every key below a prefix, sorted."""
        with self._naming(prefix, "list"):
            objects = [] if self._absent else obstore.list(self._objects, self._path(prefix)).collect()
        paths = {o["path"] for o in objects} - {self._path(prefix)}  # A console's "Create folder" leaves that one.
        return sorted(path.removeprefix(f"{self._prefix}/") for path in paths)

    def names(self, prefix: str = "") -> list[str]:
        """The objects and folders directly below a prefix, sorted."""
        with self._naming(prefix, "list"):
            if self._absent:
                return []
            listing = obstore.list_with_delimiter(self._objects, self._path(prefix))
        paths = {*listing["common_prefixes"], *(o["path"] for o in listing["objects"])} - {self._path(prefix)}
        return sorted(path.rpartition("/")[2] for path in paths)

    def delete(self, key: str) -> None:
        with self._naming(key, "delete"), suppress(FileNotFoundError):
            if not self._absent:
                obstore.delete(self._objects, self._path(key))

    def flush(self) -> None:
        """Wait until all of a folder is on its disk, which obstore does not. A bucket's writes are durable at once."""
        if self.folder:
            with self._naming("", "flush"):
                for path in (*self.folder.rglob("*"), self.folder, self.folder.parent):
                    descriptor = os.open(path, os.O_RDONLY)
                    try:
                        os.fsync(descriptor)
                    finally:
                        os.close(descriptor)

    def clear(self, prefix: str) -> None:
        """Delete everything below a prefix."""
        if self.folder:  # A listing omits the halves of objects that a killed writer left.
            shutil.rmtree(self.folder / prefix, ignore_errors=True)
        else:  # A thousand a request. GCS and Azure stop at one that another process has deleted.
            paths = list(map(self._path, self.keys(prefix)))
            with self._naming(prefix, "delete"), suppress(FileNotFoundError):
                return obstore.delete(self._objects, paths)
        for key in self.keys(prefix):
            self.delete(key)

    @property
    def _absent(self) -> bool:
        return self.folder is not None and not self.folder.exists()

    @cached_property
    def _objects(self) -> Any:
        if self.folder:
            return LocalStore(self.folder)
        return self._root._objects if self._root else from_url(self.location)

    def _path(self, key: str) -> str:
        return f"{self._prefix}/{key}".strip("/")

    @contextmanager
    def _writing(self, key: str) -> Iterator[None]:
        with self._naming(key, "write"):
            if self.folder:
                self.folder.mkdir(parents=True, exist_ok=True)
            yield

    @contextmanager
    def _naming(self, key: str, verb: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise MissingKeyError(f"{self}/{key} is missing") from error
        except (BaseError, OSError) as error:
            # Of a bucket's answer only the code is shown, since the rest can quote a request's credentials.
            cause = re.sub(r"(?s)<\?xml.*?<Code>(\w+)</Code>.*", r"\1", str(error)).partition("\n")[0]
            raise AccessError(f"cannot {verb} {self}/{key}: {cause}") from error
