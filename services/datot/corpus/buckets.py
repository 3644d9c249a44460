"""Step 1 of preparing a corpus: split one source's texts into words, and file its documents by user.

A document's *slot* is a hash of its first author, and a *bucket* is a range of slots.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings
from datot.corpus.pieces import gathered, get_piece, grouped, put_piece, with_column
from datot.corpus.shard import MAX_AUTHORS
from datot.errors import InputError
from datot.store import Store
from datot.text.bulk import WordSplitter, numbering
from datot.text.columns import Texts, list_starts, text_column, to_column, to_mask, to_numbers, to_strings
from datot.text.tokenizer import Tokenizer

BUCKETS = 64
SLOTS = 1 << 18
EXCERPT_LENGTH = 160
SPLIT_BYTES = 2 << 20  # of events split at once: the arrays for this much stay in the processor's cache
FILE_BYTES = 32 << 20  # of documents filed at once, so that a bucket's pieces are not tiny
READ_BYTES = 1 << 20


@dataclass(frozen=True)
class ParsedSource:
    words: list[str]  # in the source's own numbering
    counts: Array
    pieces: list[list[str]]  # each bucket's keys, in the order of the input


def parse_source(events: Iterable[pa.RecordBatch], tokenizer: Tokenizer, store: Store, name: str) -> ParsedSource:
    """File events under keys that contain `name`. Of the tokenizer, only `words` is used."""
    splitter = WordSplitter(tokenizer)
    documents = (_documents(batch, splitter) for batch in gathered(events, SPLIT_BYTES))
    pieces: list[list[str]] = [[] for _ in range(BUCKETS)]
    counts = np.zeros(1, np.int64)
    for number, rows in enumerate(gathered(documents, FILE_BYTES)):
        earlier, counts = counts, np.bincount(Texts.of(rows["words"]).numbers, minlength=len(counts))
        counts[: len(earlier)] += earlier
        for bucket, piece in grouped(rows, (slots_of(rows) // (SLOTS // BUCKETS)).astype(np.int16)):
            pieces[bucket].append(f"bucket-{bucket}-{name}-{number}.arrow")
            put_piece(store, pieces[bucket][-1], piece)
    return ParsedSource(splitter.words, counts, pieces)


class Buckets:
    """The documents of all sources, with their words in one numbering."""

    def __init__(self, store: Store, sources: Sequence[ParsedSource]) -> None:
        self.store = store
        numbers = numbering()
        self._sources = [
            (source.pieces, np.fromiter(map(numbers.__getitem__, source.words), np.uint32)) for source in sources
        ]
        self.words = list(numbers)
        self.counts = np.zeros(len(numbers), np.int64)
        for source, (_, table) in zip(sources, self._sources, strict=True):
            self.counts[table] += source.counts

    def read(self, buckets: range = range(BUCKETS)) -> Iterator[pa.RecordBatch]:
        """Bounded batches of these buckets' documents: bucket by bucket, and each in the order of the input."""
        return gathered(self._pieces(buckets), READ_BYTES)

    def _pieces(self, buckets: range) -> Iterator[pa.RecordBatch]:
        for bucket in buckets:
            for position, (pieces, table) in enumerate(self._sources):
                for key in pieces[bucket]:
                    rows = get_piece(self.store, key)
                    if position:  # The first source's numbers stand.
                        rows = with_column(rows, "words", Texts.of(rows["words"]).renumbered(table).column())
                    yield rows


def slots_of(rows: pa.RecordBatch) -> Array:
    return to_numbers(rows["slot"], np.uint32)


def times_of(rows: pa.RecordBatch) -> Array:
    """The time column, with NaN for null."""
    return np.where(to_mask(rows["time"].is_valid()), to_numbers(rows["time"], np.float64), np.nan)


def _documents(events: pa.RecordBatch, splitter: WordSplitter) -> pa.RecordBatch:
    words, excerpts = splitter.split(events["text"]), _excerpts(events)
    bylines = list_starts(events["users"])
    authors = np.diff(bylines)
    if authors.max() > MAX_AUTHORS:
        name = events["id"][int(authors.argmax())].as_py()
        raise InputError(f"document {name!r} has {authors.max():,} authors, and the limit is {MAX_AUTHORS:,}")
    slots = np.empty(len(events), np.uint32)
    signed, unsigned = np.flatnonzero(authors), np.flatnonzero(authors == 0)
    slots[signed] = _slots(events["users"].flatten().take(to_column(bylines[signed])))
    slots[unsigned] = _slots(excerpts.take(to_column(unsigned)))
    columns = {name: events[name] for name in ("id", "users", "time")}
    columns |= {"excerpt": excerpts, "slot": to_column(slots), "words": words.column()}
    return pa.RecordBatch.from_arrays(list(columns.values()), names=list(columns))


def _excerpts(events: pa.RecordBatch) -> pa.Array:
    """The start of the title, or else of the text, on one line."""
    titles, texts = (pc.utf8_slice_codeunits(events[name], 0, EXCERPT_LENGTH) for name in ("title", "text"))
    untitled = pc.or_kleene(titles.is_null(), pc.invert(pc.binary_length(titles).cast(pa.bool_())))
    excerpts = to_strings(pc.if_else(untitled, texts, titles))
    return text_column(Strings(excerpts.starts, np.maximum(excerpts.utf8, ord(" "))))


def _slots(column: pa.Array) -> Array:
    """A hash of each string that is the same in every process: the sum of its scrambled (place, byte) pairs."""
    strings = to_strings(column)
    places = np.arange(len(strings.utf8)) - np.repeat(strings.starts[:-1], np.diff(strings.starts))
    sums = np.zeros(len(places) + 1, np.uint64)
    np.cumsum(_scrambled((places << 8 | strings.utf8).view(np.uint64)), out=sums[1:])
    return _scrambled(np.diff(sums[strings.starts])) % SLOTS


def _scrambled(numbers: Array) -> Array:
    for _ in range(2):
        numbers *= np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
        numbers ^= numbers >> np.uint64(32)
    return numbers
