"""`datot.read`: the three steps from a source to a corpus, run in one process."""

import json
from collections.abc import Iterator
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, Protocol

import pyarrow as pa

from datot.arrays import Strings
from datot.corpus.buckets import Buckets, parse_source
from datot.corpus.corpus import Corpus
from datot.corpus.lexicon import first_tokenizer
from datot.corpus.sharding import Dealt, assemble, deal, digest_of
from datot.corpus.time_slices import choose_axis
from datot.corpus.vocabulary import Vocabulary, merge_vocabulary
from datot.errors import InputError
from datot.options import ReadOptions, TextOptions
from datot.store import Store


class Events(Protocol):
    """What `EventReader` offers. The kind of time and the notices are known once the batches are exhausted."""

    @property
    def time_kind(self) -> str | None: ...
    def batches(self) -> Iterator[pa.RecordBatch]: ...
    def notices(self) -> list[str]: ...


def read(source: Any, **options: Any) -> Corpus:
    """Read documents from paths, globs, a data frame or dicts. The options are those of `ReadOptions`.

    The corpus lives in a temporary folder for as long as it is in use; `Corpus.copy_to` keeps it.
    """
    from datot.corpus.reading.events import EventReader

    known = [declared.name for declared in fields(ReadOptions)]
    for name in options.keys() - known:
        raise InputError(f"read has no option {name!r}; try {', '.join(get_close_matches(name, known) or known)}")
    chosen = ReadOptions(**options)
    return prepare(EventReader(source, chosen), chosen, Store.temporary())


def prepare(events: Events, options: TextOptions, store: Store) -> Corpus:
    scratch = store.child("scratch")
    try:
        tokenizer, batches = first_tokenizer(events.batches(), options)
        buckets = Buckets(scratch, [parse_source(batches, tokenizer, scratch, "0")])
        vocabulary = merge_vocabulary(buckets, tokenizer, options)
        return finish(scratch, deal(buckets, vocabulary), vocabulary, events.time_kind, events.notices(), store)
    finally:
        store.clear("scratch")


def finish(
    scratch: Store, dealt: Dealt, vocabulary: Vocabulary, time_kind: str | None, notices: list[str], store: Store
) -> Corpus:
    """Assemble the shards that were dealt, and save the corpus."""
    notices = [*notices, *vocabulary.notices]
    if dealt.emptied:
        notices.append(f"Documents left out for having no words after filtering: {dealt.emptied:,}")
    axis = None
    if time_kind and len(dealt.times.counts):
        axis, strays = choose_axis(dealt.times, time_kind)
        if strays:
            span = f"{axis.format(axis.first)} to {axis.format(axis.last)}"
            notices.append(f"Documents taken as undated, their times being far from the rest ({span}): {strays:,}")
    shared_users = Strings.of(sorted(dealt.shared_users))
    shards = [
        assemble(scratch, keys, shared_users, axis, store, index)
        for index, (_, keys) in enumerate(sorted(dealt.pieces.items()))
    ]
    rest = [[shard.digest for shard in shards], axis.to_json() if axis else None, vocabulary.tokenizer.to_json()]
    names = (vocabulary.words.starts, vocabulary.words.utf8, shared_users.starts, shared_users.utf8)
    corpus = Corpus(
        store=store,
        tokenizer=vocabulary.tokenizer,
        vocabulary=vocabulary.words,
        word_counts=vocabulary.counts,
        shared_users=shared_users,
        time_axis=axis,
        documents=dealt.documents,
        shard_tokens=[shard.tokens for shard in shards],
        shard_users=[shard.own_users for shard in shards],
        digest=digest_of(json.dumps(rest).encode(), *names),
        notices=notices,
    )
    corpus.save()
    return corpus
