"""A part of a model: named arrays in one file, memory-mapped, with a checksum for each block.

A block is checked when it is first read. So opening costs the same at any size, and damage never reaches an answer.
"""

import math
import mmap
import os
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from datot.arrays import Array, Arrays
from datot.errors import DamagedModelError
from datot.store import Store

BLOCK = 1 << 16
CHUNK = 128 * BLOCK  # What is copied or fetched at once.
WRITTEN_AT_ONCE = 16 * BLOCK
CHECKED_ON_OPENING = 1 << 24  # Smaller files are checked whole, which takes a few milliseconds.
ALIGNMENT = 64
KEPT_IN_MEMORY = 1 << 19  # of each array that is being collected

_Scratch = tempfile.SpooledTemporaryFile[bytes]


class PartWriter:
    """Collects arrays, whole or a piece at a time. Pieces wait in scratch files, unless they are few.

    Those are read and not mapped, since mapped pages would count as the process's memory.
    """

    def __init__(self) -> None:
        self._whole: dict[str, Array] = {}
        self._scratch: dict[str, tuple[_Scratch, Array]] = {}  # With an empty array of the right type and width.
        self._ends: dict[str, int] = {}

    def put(self, **arrays: Array) -> None:
        self._whole.update(arrays)

    def _append(self, name: str, piece: Array) -> None:
        if name not in self._scratch:
            self._scratch[name] = (_Scratch(KEPT_IN_MEMORY), piece[:0].copy())
        file, like = self._scratch[name]
        file.seek(0, os.SEEK_END)
        file.write(np.ascontiguousarray(piece, like.dtype).reshape(-1).data)

    def extend(self, segment: Arrays) -> None:
        """Append every array. One named X_starts holds offsets, which are moved past those already here."""
        for name, piece in segment.items():
            if name.endswith("_starts"):
                known = name in self._ends
                piece = piece[known:] + self._ends.get(name, 0)
                self._ends[name] = self._ends.get(name, 0) + int(segment[name][-1])
            self._append(name, piece)

    def __getitem__(self, name: str) -> Array:
        """An array as it stands."""
        return self._whole[name] if name in self._whole else self.read(name, [(0, self._length(name))])

    def read(self, name: str, spans: Sequence[Sequence[int]]) -> Array:
        """Some (start, end) ranges of rows of an array that was collected in pieces, end to end."""
        file, like = self._scratch[name]
        rows, filled = np.empty((sum(end - start for start, end in spans), *like.shape[1:]), like.dtype), 0
        row_bytes = _row_bytes(like)
        for start, end in spans:
            if end > start:
                file.seek(start * row_bytes)
                file.readinto(rows[filled : filled + end - start].data)
                filled += end - start
        return rows

    def take(self, name: str) -> Array:
        """An array that was collected, and is not to be stored."""
        array = self[name]
        self._scratch.pop(name)[0].close()
        return array

    def write(self, store: Store, key: str) -> dict[str, Any]:
        """Store the part, and return its entry for the manifest. This uses the writer up."""
        entry: dict[str, Any] = {"arrays": {}}
        size = sum(array.nbytes for array in self._whole.values())
        size += sum(file.seek(0, os.SEEK_END) for file, _ in self._scratch.values())
        store.put_chunks(key, _with_checksums(self._chunks(entry["arrays"]), entry), size)
        return entry

    def close(self) -> None:
        for file, _ in self._scratch.values():
            file.close()

    def _length(self, name: str) -> int:
        file, like = self._scratch[name]
        return file.seek(0, os.SEEK_END) // _row_bytes(like)

    def _chunks(self, layout: dict[str, Any]) -> Iterator[bytes]:
        offset = 0
        for name in sorted([*self._whole, *self._scratch]):
            if name in self._whole:
                like = self._whole[name]
                rows, flat, step = len(like), like.reshape(-1), WRITTEN_AT_ONCE // like.itemsize
                yield from (flat[start : start + step].tobytes() for start in range(0, flat.size, step))
            else:
                (file, like), rows = self._scratch[name], self._length(name)
                file.seek(0)
                yield from iter(partial(file.read, WRITTEN_AT_ONCE), b"")
                file.close()  # This frees its disk space.
            layout[name] = {"dtype": like.dtype.str, "shape": (rows, *like.shape[1:]), "offset": offset}
            size = rows * _row_bytes(like)
            yield bytes(-size % ALIGNMENT)
            offset += size + -size % ALIGNMENT


def _row_bytes(array: Array) -> int:
    return array.itemsize * math.prod(array.shape[1:])


def _with_checksums(chunks: Iterator[bytes], entry: dict[str, Any]) -> Iterator[bytes]:
    """Pass bytes on, followed by the table of their blocks' checksums."""
    sums: list[int] = []
    size = 0
    for chunk in chunks:
        rest = memoryview(chunk)
        while rest:
            if size % BLOCK == 0:
                sums.append(0)
            piece = rest[: BLOCK - size % BLOCK]
            sums[-1] = zlib.crc32(piece, sums[-1])
            size, rest = size + len(piece), rest[len(piece) :]
        yield chunk
    table = np.array(sums, "<u4").tobytes()
    entry.update(bytes=size, checksum=zlib.crc32(table))
    yield table


class Part:
    """An open part. From a bucket, blocks are fetched into a scratch file as they are needed."""

    def __init__(self, store: Store, key: str, entry: dict[str, Any]) -> None:
        self._store, self._key, self._layout = store, key, entry["arrays"]
        self._size: int = entry["bytes"]
        self._unchecked = np.ones(-(-self._size // BLOCK), bool)
        self.is_checked = False
        length = self._size + 4 * len(self._unchecked)
        if store.size(key) != length:
            raise DamagedModelError(f"{store}/{key}", f"it should have {length:,} bytes")
        if store.folder:
            self._bytes = memoryview(store.map(key))
        else:
            with tempfile.TemporaryFile() as scratch:
                scratch.truncate(length)
                self._bytes = memoryview(mmap.mmap(scratch.fileno(), length))
        table = self._fetch(self._size, length)
        if zlib.crc32(table) != entry["checksum"]:
            raise DamagedModelError(f"{store}/{key}", "its checksums are not those that the manifest names")
        self._sums = np.frombuffer(table, "<u4")
        content = self._bytes.toreadonly()
        self._arrays = {  # Unlike `np.ndarray`, this refuses to take a file's bytes for pointers to objects.
            name: np.frombuffer(content, spec["dtype"], math.prod(spec["shape"]), spec["offset"]).reshape(spec["shape"])
            for name, spec in self._layout.items()
        }
        if length <= CHECKED_ON_OPENING:
            self.verify()

    def __getitem__(self, name: str) -> Any:
        """A plain array once the whole part has been checked, and until then a CheckedArray."""
        array = self._arrays[name]
        return array if self.is_checked else CheckedArray(self, array, self._layout[name]["offset"])

    def verify(self) -> None:
        self.check(0, self._size)
        self.is_checked = True

    def chunks(self) -> Iterator[memoryview]:
        """The whole file, checked."""
        self.verify()
        return (self._bytes[start : start + CHUNK] for start in range(0, len(self._bytes), CHUNK))

    def check(self, start: int, end: int) -> None:
        """Check a range of bytes."""
        first, last = start // BLOCK, -(-end // BLOCK)
        if np.count_nonzero(self._unchecked[first:last]):
            self.check_blocks(np.arange(first, last))

    def check_blocks(self, blocks: Array) -> None:
        blocks = blocks[self._unchecked[blocks]]
        if not len(blocks):
            return
        blocks = np.flatnonzero(np.bincount(blocks))
        breaks = (np.diff(blocks) > 1) | (blocks[1:] % (CHUNK // BLOCK) == 0)
        for run in np.split(blocks, np.flatnonzero(breaks) + 1):
            start, end = int(run[0]) * BLOCK, min((int(run[-1]) + 1) * BLOCK, self._size)
            data = self._fetch(start, end)
            if [zlib.crc32(data[at : at + BLOCK]) for at in range(0, end - start, BLOCK)] != self._sums[run].tolist():
                raise DamagedModelError(f"{self._store}/{self._key}", f"bytes {start:,} to {end:,} fail their checksum")
            self._unchecked[run] = False

    def _fetch(self, start: int, end: int) -> memoryview:
        if not self._store.folder:
            self._bytes[start:end] = self._store.get_range(self._key, start, end)
        return self._bytes[start:end]


class CheckedArray:
    """An array that checks what it hands out. It is indexed by a row, a range of rows or an array of rows."""

    def __init__(self, part: Part, array: Array, offset: int) -> None:
        self._part, self._array, self._offset = part, array, offset
        self._row_bytes = _row_bytes(array)

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, rows: Any) -> Any:
        found = self._array[rows]
        if self._part.is_checked:
            return found
        if isinstance(rows, np.ndarray):
            starts = self._offset + rows.reshape(-1).astype(np.int64) * self._row_bytes
            for within in (*range(0, self._row_bytes - self._array.itemsize, BLOCK), self._row_bytes - 1):
                self._part.check_blocks((starts + within) // BLOCK)
        else:
            span = range(len(self))[rows]
            first, last = (span.start, span.stop) if isinstance(span, range) else (span, span + 1)
            self._part.check(self._offset + first * self._row_bytes, self._offset + last * self._row_bytes)
        return self._array[rows]  # Read again: checking may have fetched the rows.
