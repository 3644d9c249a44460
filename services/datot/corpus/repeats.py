"""Recognising events that were read before, whatever their file is now called and however it is compressed.

A *mark* is the number of a file's first events and a hash of their users, times and texts. A file leaves marks at
its end, one event earlier (its last line may have been cut), and after every few megabytes. A file that reaches a
known mark starts as another did, and counts only from there on.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from datot.arrays import Array, Strings
from datot.corpus.buckets import times_of
from datot.text.columns import list_starts, to_strings

MARK_BYTES = 8 << 20
EVENT_BYTES = 32  # counted for each event beside its text


class Trail(NamedTuple):
    """What reading one file left."""

    opening: str  # the mark of its first event, or nothing if that has no time
    marks: list[str]
    skipped: int


class Repeats:
    def __init__(self, marks: Iterable[str] = ()) -> None:
        self._marks = set(marks)
        self._opening = ""
        self.skipped = 0  # events

    @property
    def trail(self) -> Trail:
        """If this has read one file."""
        return Trail(self._opening, self.marks, self.skipped)

    @property
    def marks(self) -> list[str]:
        return sorted(self._marks)

    def unseen(self, file: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """One file's events, less those at its start that an earlier file had."""
        lengths = np.array(sorted(set(map(_length, self._marks))), np.int64)
        marks: set[str] = set()
        held: list[pa.RecordBatch] = []  # until the next mark shows whether they are known
        familiar = bool(len(lengths))
        for number, (events, mark, regular) in enumerate(_stretches(file, lengths, marks)):
            if not number and events["time"][0].is_valid:
                first = _Prefix()
                first.add(_Columns.of(events.slice(0, 1)), 0, 1)
                self._opening = first.mark()
            held.append(events)
            if familiar and mark in self._marks:
                self.skipped += sum(map(len, held))
                held = []
            elif regular or not familiar:
                yield from held
                held, familiar = [], False
        yield from held
        self._marks |= marks

    def recorded(self, file: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """All of one file's events. They leave their marks, and none is skipped."""
        for events, _, _ in _stretches(file, np.zeros(0, np.int64), self._marks):
            yield events


def without_copies(
    trails: Sequence[Trail], content: str, read_again: Callable[[list[list[str]]], Sequence[Trail]] | None
) -> tuple[list[str], list[str]]:
    """Count once what several logs of one input share. Returns the marks of them all, and notices.

    Files are read side by side, so a copy shows only afterwards. Then `read_again`, if that can be done, reads
    them all anew, and is given the marks that each is to know: those of the shorter files that start as it does.
    Equal texts, or equal URLs without times, may be meant, and all count.
    """
    known: list[list[str]] = [[] for _ in trails]
    by_opening: defaultdict[str, set[str]] = defaultdict(set)
    dated = [index for index, trail in enumerate(trails) if trail.opening and content == "url"]
    for index in sorted(dated, key=lambda index: max(map(_length, trails[index].marks))):
        shorter = by_opening[trails[index].opening]
        known[index] = sorted(shorter)
        shorter.update(trails[index].marks)
    notices = []
    if any(known) and read_again:
        trails = read_again(known)
        if skipped := sum(trail.skipped for trail in trails):
            notices.append(f"Requests skipped because another file has them too: {skipped:,}")
    elif any(known):
        notices.append("Some inputs start alike, and what they share counts twice: only files are checked for copies")
    return sorted({mark for trail in trails for mark in trail.marks}), notices


def _length(mark: str) -> int:
    return int(mark.partition(":")[0])


def _stretches(
    file: Iterable[pa.RecordBatch], lengths: Array, marks: set[str]
) -> Iterator[tuple[pa.RecordBatch, str, bool]]:
    """A file cut at these numbers of events and at its regular marks, which go into `marks` with its last two.

    Each stretch comes with the mark at its end, and whether that is a regular one.
    """
    prefix, size, last = _Prefix(), 0, []
    for batch in filter(len, file):
        sizes = size + to_strings(batch["text"]).starts + EVENT_BYTES * np.arange(len(batch) + 1)
        regular = set((np.flatnonzero(np.diff(sizes // MARK_BYTES)) + 1).tolist())
        wanted = lengths[(lengths > prefix.events) & (lengths < prefix.events + len(batch))] - prefix.events
        size, columns = int(sizes[-1]), _Columns.of(batch)
        for start, end in pairwise(sorted({0, *regular, *wanted.tolist(), len(batch)})):
            prefix.add(columns, start, end - 1)
            last = [prefix.mark()] if prefix.events else []
            prefix.add(columns, end - 1, end)
            last.append(prefix.mark())
            if end in regular:
                marks.add(last[-1])
            yield batch.slice(start, end - start), last[-1], end in regular
    marks.update(last)


class _Columns(NamedTuple):
    bylines: Array
    users: Strings
    texts: Strings
    times: Array

    @classmethod
    def of(cls, events: pa.RecordBatch) -> Self:
        users = events["users"]
        return cls(list_starts(users), to_strings(users.flatten()), to_strings(events["text"]), times_of(events))


class _Prefix:
    """The hash of a file's events so far. Each column has its own, so that the size of batches makes no difference."""

    def __init__(self) -> None:
        self.events = 0
        self._hashes = [hashlib.sha256() for _ in range(6)]

    def add(self, columns: _Columns, start: int, end: int) -> None:
        bylines, users, texts, times = columns
        offsets = [
            bylines[start : end + 1],
            users.starts[bylines[start] : bylines[end] + 1],
            texts.starts[start : end + 1],
        ]
        lengths = ((starts[1:] - starts[:-1]).astype("<u4") for starts in offsets)
        utf8 = (
            strings.utf8[starts[0] : starts[-1]] for strings, starts in zip((users, texts), offsets[1:], strict=True)
        )
        for digest, column in zip(self._hashes, (*lengths, *utf8, times[start:end]), strict=True):
            digest.update(column.data)
        self.events += end - start

    def mark(self) -> str:
        joint = hashlib.sha256(b"".join(digest.digest() for digest in self._hashes))
        return f"{self.events}:{joint.hexdigest()[:24]}"
