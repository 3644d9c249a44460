"""The object store: a folder, or a bucket named by its URL. Everything durable lives in one."""

import io
import mmap
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import obstore
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore, from_url

from datot.arrays import LITERAL_EVAL_LOCK, Arrays
from datot.errors import StoreError

Location = str | os.PathLike[str]
LARGEST_COPIED = 5 * 10**9  # by one request to S3
STREAMED_AT_ONCE = 1 << 24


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

    @classmethod
    def temporary(cls) -> Self:
        """A private folder that is removed with the last reference to it or to one of its children."""
        folder = tempfile.TemporaryDirectory(prefix="datot-")
        return cls(folder.name, keep_alive=folder)

    def __str__(self) -> str:
        return self.location

    def child(self, prefix: str) -> "Store":
        child = Store(f"{self.location.rstrip('/')}/{prefix}", self._keep_alive)
        child.folder = self.folder and self.folder / prefix  # The working directory may have changed.
        return child

    def put(self, key: str, data: bytes | memoryview) -> None:
        with self._writing(key):
            obstore.put(self._objects, key, data, use_multipart=False if self.folder else None)

    def put_chunks(self, key: str, chunks: Iterable[bytes | memoryview]) -> None:
        """Write an object that need not fit in memory."""
        with self._writing(key):
            obstore.put(self._objects, key, iter(chunks), max_concurrency=4)

    def create(self, key: str, data: bytes) -> bool:
        """Write a key only if it does not exist. Of several racing callers, exactly one gets True."""
        with self._writing(key), suppress(AlreadyExistsError):
            obstore.put(self._objects, key, data, mode="create")
            return True
        return False

    def copy(self, source: str, key: str) -> None:
        """Give an object a second key: a hard link in a folder, and the server's own copy in a bucket."""
        if not self.folder and (size := self.size(source)) > LARGEST_COPIED:
            with tempfile.TemporaryFile() as scratch:  # obstore cannot be called for chunks while it uploads them.
                for start in range(0, size, STREAMED_AT_ONCE):
                    scratch.write(self.get_range(source, start, min(start + STREAMED_AT_ONCE, size)))
                scratch.seek(0)
                return self.put_chunks(key, iter(lambda: scratch.read(STREAMED_AT_ONCE), b""))
        with self._naming(source, "copy"):
            obstore.copy(self._objects, source, key)

    def get(self, key: str) -> memoryview:
        with self._naming(key, "read"):
            if self._absent:
                raise FileNotFoundError
            return memoryview(obstore.get(self._objects, key).bytes())

    def get_range(self, key: str, start: int, end: int) -> memoryview:
        with self._naming(key, "read"):
            return memoryview(obstore.get_range(self._objects, key, start=start, end=end))

    def size(self, key: str) -> int:
        with self._naming(key, "read"):
            return (self.folder / key).stat().st_size if self.folder else obstore.head(self._objects, key)["size"]

    def map(self, key: str) -> mmap.mmap:
        """Map a file of a folder into memory, where it outlives its deletion."""
        assert self.folder, "only a folder can be mapped"
        with self._naming(key, "read"), (self.folder / key).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def put_arrays(self, key: str, arrays: Arrays) -> None:
        """Store named arrays as one npz object, whose checksums `get_arrays` verifies."""
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        self.put(key, buffer.getbuffer())

    def get_arrays(self, key: str) -> Arrays:
        data = io.BytesIO(self.get(key))
        try:
            with LITERAL_EVAL_LOCK, np.lib.npyio.NpzFile(data, allow_pickle=False) as archive:
                return dict(archive)
        except (zipfile.BadZipFile, ValueError, EOFError, NotImplementedError, RuntimeError) as error:
            raise StoreError(f"{self}/{key} is damaged: {error}") from error

    def keys(self, prefix: str = "") -> list[str]:
        """Every key below a prefix, sorted."""
        with self._naming(prefix, "list"):
            return [] if self._absent else sorted(o["path"] for o in obstore.list(self._objects, prefix).collect())

    def names(self, prefix: str = "") -> list[str]:
        """The objects and folders directly below a prefix, sorted."""
        with self._naming(prefix, "list"):
            if self._absent:
                return []
            listing = obstore.list_with_delimiter(self._objects, prefix)
        paths = [*listing["common_prefixes"], *(o["path"] for o in listing["objects"])]
        return sorted(path.rpartition("/")[2] for path in paths)

    def delete(self, key: str) -> None:
        with self._naming(key, "delete"), suppress(FileNotFoundError):
            if not self._absent:
                obstore.delete(self._objects, key)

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
        for key in self.keys(prefix):
            self.delete(key)

    @property
    def _absent(self) -> bool:
        return self.folder is not None and not self.folder.exists()

    @cached_property
    def _objects(self) -> Any:
        return LocalStore(self.folder) if self.folder else from_url(self.location)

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
            raise AccessError(f"cannot {verb} {self}/{key}: {str(error).splitlines()[0]}") from error
