"""A prepared corpus: a vocabulary in memory, and shards in a store."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from datot.arrays import Array, Arrays, Strings, starts_of
from datot.corpus.ledger import Ledger
from datot.corpus.shard import MAX_AUTHORS, Shard, ShardLabels
from datot.corpus.time_axis import TimeAxis
from datot.errors import StoreError
from datot.store import Store
from datot.text.tokenizer import Tokenizer

EXCERPT_LENGTH = 160
_MANIFEST = "corpus.json"
_NAMES = "names.arrays"
_PLAIN_FIELDS = ("documents", "shard_tokens", "shard_users", "digest", "notices")


@dataclass(frozen=True, eq=False)
class Corpus:
    """Documents as word numbers, ready for `datot.fit`. Made by `datot.read`."""

    store: Store
    tokenizer: Tokenizer
    vocabulary: Strings  # most frequent first, ties by spelling
    word_counts: Array  # int64[V]
    shared_users: Strings  # by spelling
    time_axis: TimeAxis | None
    documents: int
    shard_tokens: list[int]
    shard_users: list[int]  # how many own users each shard has
    digest: str  # a hash of all that training reads, and of the names of words and users
    notices: list[str]
    ledger: Ledger = field(default_factory=Ledger)

    @property
    def from_urls(self) -> bool:
        return self.tokenizer.kind == "urls"

    @property
    def users(self) -> int:
        return len(self.shared_users) + sum(self.shard_users)

    @property
    def tokens(self) -> int:
        return sum(self.shard_tokens)

    def __repr__(self) -> str:
        return f"<Corpus: {self}>"

    def __str__(self) -> str:
        sizes = {"document": self.documents, "user": self.users, "word": len(self.vocabulary), "token": self.tokens}
        parts = [f"{size:,} {noun}{'s' * (size != 1)}" for noun, size in sizes.items()]
        if axis := self.time_axis:
            parts.append(f"{axis.format(axis.first)} to {axis.format(axis.last)} by {axis.unit}")
        return ", ".join(parts)

    def shard(self, index: int) -> Shard:
        """Load a shard. It is checked in full, because the kernels index with it unchecked."""
        key = _shard_key(index)
        with _refusing_damage(self.store, key):
            arrays = self.store.get_arrays(key)
            shared, words, authors = len(self.shared_users), arrays["words"], arrays["authors"]
            shard = Shard(
                token_starts=_starts("lengths", arrays["lengths"], len(words)),
                words=_widened("words", words, np.uint32, len(self.vocabulary)),
                byline_starts=_starts("bylines", arrays["bylines"], len(authors)),
                authors=_widened("authors", authors, np.int32, shared + self.shard_users[index]),
                slices=_widened("slices", arrays["slices"], np.uint16, len(self.time_axis or ()) + 1),
            )
            _require(
                len(arrays["lengths"]) == len(arrays["bylines"]) == len(shard.slices), "its columns differ in length"
            )
            _require(arrays["lengths"].all(), "a document is empty")
            _require(len(words) == self.shard_tokens[index], "it has the wrong number of tokens")
            _check_users(shard, shared, self.shard_users[index])
        return shard

    def labels(self, index: int, spelt_out: bool = True) -> ShardLabels:
        """Unless `spelt_out`, a corpus of URLs gives its ids in place of excerpts, which take long to make."""
        key = _labels_key(index)
        with _refusing_damage(self.store, key):
            arrays = self.store.get_arrays(key)
            arrays["ids.utf8"] = _decompressed(arrays["ids.zstd"], int(arrays["ids.lengths"].sum()))
            own_users, ids = _strings(arrays, "own_users"), _strings(arrays, "ids")
            if self.from_urls:
                excerpts = self._spelt_out(self.shard(index)) if spelt_out else ids
            else:
                excerpts = _strings(arrays, "excerpts")
            _require(len(own_users) == self.shard_users[index], "it has the wrong number of users")
            _require(len(ids) == len(excerpts) == len(arrays["times"]), "its columns differ in length")
            return ShardLabels(own_users, ids, excerpts, arrays["times"])

    def _spelt_out(self, shard: Shard) -> Strings:
        """A URL's excerpt is its words, so that nothing which pruning took for private can return in one."""
        import pyarrow as pa
        import pyarrow.compute as pc

        from datot.text.columns import text_column, to_column, to_strings

        words = text_column(self.vocabulary).take(to_column(shard.words))
        documents = pa.LargeListArray.from_arrays(to_column(shard.token_starts), words)
        lines = pc.binary_join(documents, text_column(Strings.of([" "]))[0])
        if np.diff(to_strings(lines).starts).max() > EXCERPT_LENGTH:
            lines = pc.utf8_slice_codeunits(lines, 0, EXCERPT_LENGTH)
        return to_strings(lines)

    def save(self) -> None:
        """Write all but the shards, which are in the store already. The manifest comes last."""
        self.store.put_arrays(
            _NAMES, _flatten(vocabulary=self.vocabulary, word_counts=self.word_counts, shared_users=self.shared_users)
        )
        manifest = {name: getattr(self, name) for name in _PLAIN_FIELDS}
        manifest["ledger"] = asdict(self.ledger)
        manifest["tokenizer"] = self.tokenizer.to_json()
        manifest["time_axis"] = self.time_axis.to_json() if self.time_axis else None
        self.store.put(_MANIFEST, json.dumps(manifest).encode())

    def copy_to(self, store: Store) -> Self:
        """Write the corpus to another store, and return that copy."""
        for index in range(len(self.shard_tokens)):
            for key in (_shard_key(index), _labels_key(index)):
                store.put(key, self.store.get(key))
        copy = replace(self, store=store)
        copy.save()
        return copy

    @classmethod
    def open(cls, store: Store) -> Self:
        with _refusing_damage(store, _NAMES):
            names = store.get_arrays(_NAMES)
            vocabulary, shared_users = _strings(names, "vocabulary"), _strings(names, "shared_users")
            word_counts = names["word_counts"]
            _require(word_counts.shape == (len(vocabulary),), "words and counts differ in number")
        with _refusing_damage(store, _MANIFEST):
            manifest = json.loads(bytes(store.get(_MANIFEST)))
            _require(len(manifest["shard_tokens"]) == len(manifest["shard_users"]), "its lists differ in length")
            return cls(
                store=store,
                tokenizer=Tokenizer.from_json(manifest["tokenizer"]),
                vocabulary=vocabulary,
                word_counts=word_counts,
                ledger=Ledger(**manifest["ledger"]),
                shared_users=shared_users,
                time_axis=TimeAxis.from_json(manifest["time_axis"]) if manifest["time_axis"] else None,
                **{name: manifest[name] for name in _PLAIN_FIELDS},
            )


def put_shard(store: Store, index: int, shard: Shard, labels: ShardLabels) -> None:
    """Lengths are stored for starts, and all numbers in the narrowest type: this halves a shard of short events."""
    columns = {"lengths": np.diff(shard.token_starts), "bylines": np.diff(shard.byline_starts)}
    columns |= {"words": shard.words, "authors": shard.authors, "slices": shard.slices}
    store.put_arrays(_shard_key(index), {name: _narrowed(column) for name, column in columns.items()})
    arrays = _flatten(**vars(labels))
    # A log's ids, such as access.log:1234, would take as much room as its words.
    arrays["ids.zstd"] = _compressed(arrays.pop("ids.utf8"))
    store.put_arrays(_labels_key(index), arrays)


def _shard_key(index: int) -> str:
    return f"shards/{index:06}.arrays"


def _labels_key(index: int) -> str:
    return f"labels/{index:06}.arrays"


def _flatten(**columns: Array | Strings) -> Arrays:
    arrays: Arrays = {}
    for name, column in columns.items():
        if isinstance(column, Strings):
            arrays |= {f"{name}.lengths": _narrowed(np.diff(column.starts)), f"{name}.utf8": column.utf8}
        else:
            arrays[name] = column
    return arrays


def _strings(arrays: Arrays, name: str) -> Strings:
    utf8 = arrays[f"{name}.utf8"]
    _require(utf8.dtype == np.uint8 and utf8.ndim == 1, f"{name} has the wrong type")
    return Strings(_starts(name, arrays[f"{name}.lengths"], len(utf8)), utf8)


@contextmanager
def _refusing_damage(store: Store, key: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise StoreError(f"{store}/{key} is damaged: {error}") from error


def _require(condition: bool | np.bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _compressed(utf8: Array) -> Array:
    import pyarrow as pa

    return np.frombuffer(pa.compress(utf8, "zstd"), np.uint8)


def _decompressed(zstd: Array, size: int) -> Array:
    import pyarrow as pa

    try:
        return np.frombuffer(pa.decompress(zstd, size, "zstd"), np.uint8)
    except OSError as error:
        raise ValueError(error) from error


def _narrowed(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))), copy=False)


def _widened(name: str, numbers: Array, dtype: type, limit: int) -> Array:
    _require(numbers.dtype.kind == "u" and numbers.ndim == 1, f"{name} has the wrong type")
    _require(not len(numbers) or int(numbers.max()) < limit, f"{name} is out of range")
    return numbers.astype(dtype, copy=False)


def _starts(name: str, lengths: Array, total: int) -> Array:
    starts = starts_of(_widened(name, lengths, np.int64, total + 1))
    _require(starts[-1] == total, f"{name} does not span its data")
    return starts


def _check_users(shard: Shard, shared: int, own: int) -> None:
    sizes = np.diff(shard.byline_starts)
    _require(sizes.max(initial=0) <= MAX_AUTHORS, "a document has too many authors")
    bylines = np.flatnonzero(shard.authors >= shared)
    documents = np.repeat(np.arange(len(sizes)), sizes)[bylines]
    _require((sizes[documents] == 1).all(), "a co-author is not a shared user")
    users = shard.authors[bylines]
    continued = np.count_nonzero((np.diff(users) == 0) & (np.diff(documents) == 1))
    _require(np.count_nonzero(np.bincount(users - shared)) == own, "a user has no document")
    _require(len(users) - continued == own, "a user's documents are not adjacent")
