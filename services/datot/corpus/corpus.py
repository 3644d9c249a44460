"""A prepared corpus: a vocabulary in memory, and shards in a store."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from datot.arrays import Array, Arrays, Strings
from datot.corpus.shard import MAX_AUTHORS, Shard, ShardLabels
from datot.corpus.time_axis import TimeAxis
from datot.errors import StoreError
from datot.store import Store
from datot.text.tokenizer import Tokenizer

_MANIFEST = "corpus.json"
_NAMES = "names.npz"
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

    @property
    def users(self) -> int:
        return len(self.shared_users) + sum(self.shard_users)

    @property
    def tokens(self) -> int:
        return sum(self.shard_tokens)

    def __repr__(self) -> str:
        sizes = {"document": self.documents, "user": self.users, "word": len(self.vocabulary), "token": self.tokens}
        parts = [f"{size:,} {noun}{'s' * (size != 1)}" for noun, size in sizes.items()]
        if axis := self.time_axis:
            parts.append(f"{axis.format(axis.first)} to {axis.format(axis.last)} by {axis.unit}")
        return f"<Corpus: {', '.join(parts)}>"

    def shard(self, index: int) -> Shard:
        """Load a shard. It is checked in full, because the kernels index with it unchecked."""
        key = _shard_key(index)
        with _refusing_damage(self.store, key):
            shard = Shard(**self.store.get_arrays(key))
            documents = len(shard.slices)
            _check_numbers("words", shard.words, np.uint32, len(self.vocabulary))
            _check_numbers("authors", shard.authors, np.int32, len(self.shared_users) + self.shard_users[index])
            _check_numbers("slices", shard.slices, np.uint16, len(self.time_axis or ()) + 1)
            _check_starts("token_starts", shard.token_starts, documents, len(shard.words), shortest=1)
            _check_starts("byline_starts", shard.byline_starts, documents, len(shard.authors))
            _require(len(shard.words) == self.shard_tokens[index], "it has the wrong number of tokens")
            _require(np.diff(shard.byline_starts).max(initial=0) <= MAX_AUTHORS, "a document has too many authors")
        return shard

    def labels(self, index: int) -> ShardLabels:
        key = _labels_key(index)
        with _refusing_damage(self.store, key):
            arrays = self.store.get_arrays(key)
            own_users, ids, excerpts = (_strings(arrays, name) for name in ("own_users", "ids", "excerpts"))
            _require(len(own_users) == self.shard_users[index], "it has the wrong number of users")
            _require(len(ids) == len(excerpts) == len(arrays["times"]), "its columns differ in length")
            return ShardLabels(own_users, ids, excerpts, arrays["times"])

    def save(self) -> None:
        """Write all but the shards, which are in the store already. The manifest comes last."""
        self.store.put_arrays(
            _NAMES, _flatten(vocabulary=self.vocabulary, word_counts=self.word_counts, shared_users=self.shared_users)
        )
        manifest = {name: getattr(self, name) for name in _PLAIN_FIELDS}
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
                shared_users=shared_users,
                time_axis=TimeAxis.from_json(manifest["time_axis"]) if manifest["time_axis"] else None,
                **{name: manifest[name] for name in _PLAIN_FIELDS},
            )


def put_shard(store: Store, index: int, shard: Shard, labels: ShardLabels) -> None:
    for key, part in ((_shard_key(index), shard), (_labels_key(index), labels)):
        store.put_arrays(key, _flatten(**{field.name: getattr(part, field.name) for field in fields(part)}))


def _shard_key(index: int) -> str:
    return f"shards/{index:06}.npz"


def _labels_key(index: int) -> str:
    return f"labels/{index:06}.npz"


def _flatten(**columns: Array | Strings) -> Arrays:
    arrays = {}
    for name, column in columns.items():
        if isinstance(column, Strings):
            arrays |= {f"{name}.starts": column.starts, f"{name}.utf8": column.utf8}
        else:
            arrays[name] = column
    return arrays


def _strings(arrays: Arrays, name: str) -> Strings:
    strings = Strings(arrays[f"{name}.starts"], arrays[f"{name}.utf8"])
    _check_starts(name, strings.starts, len(strings), len(strings.utf8))
    return strings


@contextmanager
def _refusing_damage(store: Store, key: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise StoreError(f"{store}/{key} is damaged: {error}") from error


def _require(condition: bool | np.bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _check_numbers(name: str, numbers: Array, dtype: type, limit: int) -> None:
    _require(numbers.dtype == dtype and numbers.ndim == 1, f"{name} has the wrong type")
    _require(not len(numbers) or (numbers.min() >= 0 and numbers.max() < limit), f"{name} is out of range")


def _check_starts(name: str, starts: Array, runs: int, total: int, shortest: int = 0) -> None:
    _check_numbers(name, starts, np.int64, total + 1)
    _require(len(starts) == runs + 1 and starts[0] == 0 and starts[-1] == total, f"{name} does not span its data")
    _require((np.diff(starts) >= shortest).all(), f"{name} is out of order")
