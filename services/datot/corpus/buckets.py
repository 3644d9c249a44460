"""Step 1 of preparing a corpus: split a source's texts into words, and file its documents by user.

A document's *owner* is a hash of its first author, or of its text if it has none. A *slot* is a range of owners,
and a *bucket* is a range of slots.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings
from datot.corpus.corpus import EXCERPT_LENGTH
from datot.corpus.pieces import Scratch, evened, gathered, grouped, with_column
from datot.corpus.shard import MAX_AUTHORS
from datot.corpus.threads import mapped, ranges
from datot.errors import InputError
from datot.text.bulk import WordSplitter
from datot.text.columns import Texts, list_starts, text_column, to_column, to_mask, to_numbers, to_strings
from datot.text.hashing import hashes_of
from datot.text.piece_memory import numbering
from datot.text.tokenizer import Tokenizer

BUCKETS = 64
SLOTS = 1 << 18
SPLIT_BYTES = 4 << 20  # of events split at once: enough for most pieces to repeat, yet near the processor's cache
FILE_BYTES = 32 << 20  # of documents filed at once, so that a bucket's pieces are not tiny
READ_BYTES = 1 << 20
FOLDER = "buckets"

Batches = Iterable[pa.RecordBatch]


@dataclass(frozen=True)
class ParsedSource:
    words: list[str]  # in the source's own numbering
    counts: Array
    pieces: list[list[str]]  # each bucket's keys, in the order of the input


def parse_source(
    files: Sequence[Batches], tokenizer: Tokenizer, scratch: Scratch, name: str, threads: int = 1
) -> ParsedSource:
    """File the events of consecutive files under keys that contain `name`. The first tokenizer is enough."""
    splitter = WordSplitter(tokenizer, tokenizer.kind == "urls")
    split = partial(_documents, splitter=splitter, excerpts=tokenizer.kind != "urls")
    runs = ranges(len(files), 1 if threads == 1 else 4 * threads)
    ended = threading.Event()

    def parse(run: range) -> tuple[Array, list[list[str]]]:
        events = takewhile(lambda _: not ended.is_set(), chain.from_iterable(files[index] for index in run))
        documents = mapped(split, evened(events, SPLIT_BYTES), -(-threads // len(runs)))
        return file_documents(documents, scratch, f"{name}-{run.start}")

    filed = list(mapped(parse, runs, min(threads, len(runs)), ended))
    words = splitter.words
    counts = np.zeros(len(words), np.int64)
    for some, _ in filed:
        counts[: len(some)] += some
    pieces = [[key for _, keys in filed for key in keys[bucket]] for bucket in range(BUCKETS)]
    return ParsedSource(words, counts, pieces)


def file_documents(documents: Batches, scratch: Scratch, name: str) -> tuple[Array, list[list[str]]]:
    """Count the words of documents and store them by bucket. Columns other than `owner` and `words` only travel."""
    pieces: list[list[str]] = [[] for _ in range(BUCKETS)]
    counts = np.zeros(1, np.int64)
    for number, rows in enumerate(gathered(documents, FILE_BYTES)):
        words = Texts.of(rows["words"]).numbers
        counts = np.pad(counts, (0, max(0, int(words.max(initial=0)) + 1 - len(counts))))
        np.add.at(counts, words, 1)
        for bucket, piece in grouped(rows, (slots_of(rows) // (SLOTS // BUCKETS)).astype(np.int8)):
            pieces[bucket].append(f"{FOLDER}/{bucket}-{name}-{number}.arrow")
            scratch.put(pieces[bucket][-1], piece)
    return counts, pieces


class Buckets:
    """The documents of all sources, with their words in one numbering."""

    def __init__(self, scratch: Scratch, sources: Sequence[ParsedSource]) -> None:
        self.scratch = scratch
        first, *later = sources
        self._sources: list[tuple[list[list[str]], Array | None]] = [(first.pieces, None)]
        self.words, self.counts = first.words, first.counts
        if later:
            numbers = numbering(first.words)
            tables = [np.fromiter(map(numbers.__getitem__, source.words), np.uint32) for source in later]
            self.words, self.counts = list(numbers), np.pad(first.counts, (0, len(numbers) - len(first.words)))
            for source, table in zip(later, tables, strict=True):
                self.counts[table] += source.counts
                self._sources.append((source.pieces, table))

    def read(self, share: Iterable[int] = range(BUCKETS)) -> Iterator[pa.RecordBatch]:
        """Bounded batches of some buckets' documents: bucket by bucket, and each in the order of the input."""
        return gathered(self._pieces(share), READ_BYTES)

    def _pieces(self, share: Iterable[int]) -> Iterator[pa.RecordBatch]:
        for bucket in share:
            for pieces, table in self._sources:
                for rows in map(self.scratch.get, pieces[bucket]):
                    if table is not None:
                        rows = with_column(rows, "words", Texts.of(rows["words"]).renumbered(table).column())
                    yield rows


def owners_of(rows: pa.RecordBatch) -> Array:
    return to_numbers(rows["owner"], np.uint64)


def slots_of(rows: pa.RecordBatch) -> Array:
    return (owners_of(rows) // np.uint64((1 << 64) // SLOTS)).view(np.int64)


def times_of(rows: pa.RecordBatch) -> Array:
    """The time column, with NaN for null."""
    column = rows["time"]
    times = to_numbers(column, np.float64)
    return np.where(to_mask(column.is_valid()), times, np.nan) if column.null_count else times.copy()


def owner_column(users: pa.Array, texts: pa.Array) -> pa.Array:
    bylines = list_starts(users)
    signed = np.diff(bylines) > 0
    owners = np.empty(len(users), np.uint64)
    owners[signed] = hashes_of(to_strings(users.flatten()))[bylines[:-1][signed]]
    if not signed.all():
        owners[~signed] = hashes_of(to_strings(texts))[~signed]
    return to_column(owners)


def _documents(events: pa.RecordBatch, splitter: WordSplitter, excerpts: bool) -> pa.RecordBatch:
    authors = np.diff(list_starts(events["users"]))
    if authors.max() > MAX_AUTHORS:
        name = events["id"][int(authors.argmax())].as_py()
        raise InputError(f"document {name!r} has {authors.max():,} authors, and the limit is {MAX_AUTHORS:,}")
    columns = {name: events[name] for name in ("id", "users", "time")}
    columns["owner"] = owner_column(events["users"], events["text"])
    columns["words"] = splitter.split(events["text"]).column()
    if excerpts:
        columns["excerpt"] = _excerpts(events)
    else:
        columns["id"] = _without_urls(events["id"])
    return pa.RecordBatch.from_arrays(list(columns.values()), names=list(columns))


def _excerpts(events: pa.RecordBatch) -> pa.Array:
    """The start of the title, or else of the text, on one line."""
    titles, texts = (pc.utf8_slice_codeunits(events[name], 0, EXCERPT_LENGTH) for name in ("title", "text"))
    untitled = pc.or_kleene(titles.is_null(), pc.invert(pc.binary_length(titles).cast(pa.bool_())))
    excerpts = to_strings(pc.if_else(untitled, texts, titles))
    return text_column(Strings(excerpts.starts, np.maximum(excerpts.utf8, ord(" "))))


def _without_urls(ids: pa.Array) -> pa.Array:
    """A table of links may use the link as its id. An id that could hold a URL's secrets is replaced by its hash."""
    utf8 = to_strings(ids).utf8.tobytes()
    if not any(sign in utf8 for sign in (b"/", b"@", b"?", b"=", b"%")):
        return ids
    unsafe = pc.match_substring_regex(ids, r"[@?=%]|//|^/")
    return pc.if_else(unsafe, to_column(hashes_of(to_strings(ids))).cast(pa.large_string()), ids)
