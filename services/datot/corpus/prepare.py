"""`datot.read`: the three steps from a source to a corpus, run in one process."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from difflib import get_close_matches
from functools import partial, reduce
from itertools import chain, islice
from operator import add
from typing import Any, Protocol

import pyarrow as pa

from datot.arrays import Strings
from datot.corpus.buckets import BUCKETS, FOLDER, Batches, Buckets, ParsedSource, parse_source
from datot.corpus.corpus import Corpus
from datot.corpus.counting import Tally, count_tokens
from datot.corpus.ledger import Ledger, remembered
from datot.corpus.lexicon import first_tokenizer
from datot.corpus.pieces import Scratch
from datot.corpus.repeats import Repeats, Trail, without_copies
from datot.corpus.sharding import Dealt, ShardSummary, assemble, deal
from datot.corpus.threads import mapped, ranges
from datot.corpus.time_slices import choose_axis
from datot.corpus.vocabulary import Vocabulary, merge_vocabulary
from datot.errors import InputError
from datot.machine import available_cores
from datot.options import Options, ReadOptions, TextOptions
from datot.store import Store
from datot.text.bulk import TokenCoder
from datot.text.hashing import digest_of
from datot.text.tokenizer import Tokenizer

MOST_THREADS = 8  # Beyond this they only wait for the GIL, each with its own batches in memory.
SCRATCH_MEMORY = 64 << 20
SHARE_WORDS = 250_000


class Events(Protocol):
    """What `EventReader` offers. The content is known from the first batch on, and the rest after the last."""

    @property
    def content(self) -> str: ...
    @property
    def time_kind(self) -> str | None: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def can_read_again(self) -> bool: ...
    def files(self) -> list[Iterator[pa.RecordBatch]]: ...
    def files_again(self) -> list[Iterator[pa.RecordBatch]]: ...
    def notices(self) -> list[str]: ...
    def settled(self) -> dict[str, str]: ...


def read(source: Any, *, threads: int | None = None, **options: Any) -> Corpus:
    """Read documents or logs from paths, globs, a data frame or dicts. The options are those of `ReadOptions`.

    The corpus lives in a temporary folder for as long as it is in use; `Corpus.copy_to` keeps it.
    """
    from datot.corpus.reading.events import EventReader

    known = [declared.name for declared in fields(ReadOptions)]
    for name in options.keys() - known:
        raise InputError(f"read has no option {name!r}; try {', '.join(get_close_matches(name, known) or known)}")
    chosen = ReadOptions(**options)
    return prepare(EventReader(source, chosen), chosen, Store.temporary(), Options(threads=threads).threads)


def prepare(events: Events, options: TextOptions, store: Store, threads: int | None = None) -> Corpus:
    threads = min(threads or available_cores(), MOST_THREADS)
    scratch = Scratch(store.child("scratch"), SCRATCH_MEMORY)
    try:
        tokenizer, files = _opened(events, events.files(), options)
        buckets, marks, copies = _filed_once(events, files, tokenizer, scratch, threads)
        shares = ranges(BUCKETS, int(buckets.counts.sum()) // SHARE_WORDS)

        def count(coder: TokenCoder) -> Tally:
            return reduce(add, mapped(partial(count_tokens, buckets, coder), shares, threads))

        vocabulary = merge_vocabulary(buckets, tokenizer, options, count)
        dealt = Dealt()
        for share in mapped(partial(deal, buckets, vocabulary), shares, threads):
            dealt.add(share)
        scratch.clear(FOLDER)
        each = partial(mapped, threads=threads)
        ledger = Ledger(events.settled() | remembered(options), marks).having_read(events.names)
        return finish(
            scratch, dealt, vocabulary, events.time_kind, events.notices() + copies, store, each, ledger=ledger
        )
    finally:
        store.clear("scratch")
        del scratch
        pa.default_memory_pool().release_unused()


def _filed_once(
    events: Events, files: list[Batches], tokenizer: Tokenizer, scratch: Scratch, threads: int
) -> tuple[Buckets, list[str], list[str]]:
    """The documents, with the marks and notices of `without_copies`."""
    parsed, trails = parse_files(files, [[]] * len(files), tokenizer, scratch, "0", threads)

    def read_again(known: list[list[str]]) -> list[Trail]:
        nonlocal parsed
        scratch.clear(FOLDER)
        parsed, trails = parse_files(events.files_again(), known, tokenizer, scratch, "0", threads)
        return trails

    marks, notices = without_copies(trails, events.content, read_again if events.can_read_again else None)
    return Buckets(scratch, [parsed]), marks, notices


def parse_files(
    files: Sequence[Batches], known: list[list[str]], tokenizer: Tokenizer, scratch: Scratch, name: str, threads: int
) -> tuple[ParsedSource, list[Trail]]:
    """`parse_source`, without what each file's `known` marks stand for."""
    repeats = list(map(Repeats, known))
    parsed = parse_source(list(map(Repeats.unseen, repeats, files)), tokenizer, scratch, name, threads)
    return parsed, [each.trail for each in repeats]


def _opened(
    events: Events, files: list[Iterator[pa.RecordBatch]], options: TextOptions
) -> tuple[Tokenizer, list[Batches]]:
    """The first tokenizer, and the files with the batches put back that it was chosen from."""
    taken: list[list[pa.RecordBatch]] = [[] for _ in files]

    def opening() -> Iterator[pa.RecordBatch]:
        for file, batches in zip(files, taken, strict=True):
            for batch in file:
                batches.append(batch)
                yield batch

    batches = opening()
    first = list(islice(batches, 1))
    tokenizer, _ = first_tokenizer(chain(first, batches), events.content, options)
    return tokenizer, list(map(chain, taken, files))


def finish(
    scratch: Scratch,
    dealt: Dealt,
    vocabulary: Vocabulary,
    time_kind: str | None,
    notices: list[str],
    store: Store,
    each: Callable[..., Iterable[ShardSummary]] = map,
    *,
    ledger: Ledger,
) -> Corpus:
    """Assemble the shards that were dealt, and save the corpus. `each` is a `map` that may work elsewhere."""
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
    pieces = [keys for _, keys in sorted(dealt.pieces.items())]
    shards = list(each(partial(assemble, scratch, pieces, shared_users, axis, store), range(len(pieces))))
    rest = [[shard.digest for shard in shards], axis.to_json() if axis else None, vocabulary.tokenizer.to_json()]
    names = (vocabulary.words.starts, vocabulary.words.utf8, shared_users.starts, shared_users.utf8)
    # Once a corpus has had many users its words stay private, however many of them leave.
    private = {"min_users": vocabulary.min_users} if vocabulary.min_users > 1 else {}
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
        ledger=replace(ledger, reading=ledger.reading | private, everywhere=vocabulary.everywhere),
    )
    corpus.save()
    return corpus
