"""Step 3 of preparing a corpus: deal each bucket's documents to shards, then put each shard together.

All slots lie end to end on a line, each as long as it has tokens, and the line is cut into equal shards. A slot
goes whole to the shard that holds its middle, unless it is longer than a shard: then each document goes its own way.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings, starts_of
from datot.corpus.buckets import Buckets, slots_of, times_of
from datot.corpus.corpus import put_shard
from datot.corpus.pieces import Scratch, grouped, joined, with_column
from datot.corpus.shard import Shard, ShardLabels
from datot.corpus.time_axis import TimeAxis
from datot.corpus.time_slices import TimeSummary
from datot.corpus.visits import distinct, read_visits
from datot.corpus.vocabulary import PRUNED, Vocabulary
from datot.store import Store
from datot.text.columns import Texts, list_starts, text_column, to_column, to_mask, to_numbers, to_strings
from datot.text.hashing import digest_of

SMALLEST_TARGET = 128_000
LARGEST_TARGET = 4_000_000


def shard_count(tokens: int) -> int:
    target = max(SMALLEST_TARGET, min(LARGEST_TARGET, tokens // 64))
    return max(1, (tokens + target // 2) // target)


@dataclass
class Dealt:
    """What dealing some buckets found."""

    pieces: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # keys, by shard
    shared_users: set[str] = field(default_factory=set)
    times: TimeSummary = field(default_factory=TimeSummary)
    documents: int = 0
    emptied: int = 0

    def add(self, later: "Dealt") -> None:
        for shard, keys in later.pieces.items():
            self.pieces[shard] += keys
        self.shared_users |= later.shared_users
        self.times += later.times
        self.documents += later.documents
        self.emptied += later.emptied


def deal(buckets: Buckets, vocabulary: Vocabulary, share: range) -> Dealt:
    """Encode some buckets with the vocabulary, and store their documents in pieces by shard."""

    def encoded(rows: pa.RecordBatch) -> tuple[pa.RecordBatch, Array]:
        tokens = vocabulary.coder.encode(Texts.of(rows["words"]))
        words = tokens.renumbered(vocabulary.word_of_token).without(PRUNED)
        return with_column(rows, "words", words.column()), np.diff(tokens.starts)

    batches = read_visits(buckets, share) if vocabulary.tokenizer.kind == "urls" else buckets.read(share)
    return deal_rows(map(encoded, batches), vocabulary, buckets.scratch, share.start)


def deal_rows(
    batches: Iterable[tuple[pa.RecordBatch, Array]], vocabulary: Vocabulary, scratch: Scratch, name: int
) -> Dealt:
    """Deal rows whose words are the vocabulary's. Each batch comes with its rows' lengths before pruning."""
    line = starts_of(vocabulary.slot_tokens)
    shard_length = -(-int(line[-1]) // shard_count(int(vocabulary.counts.sum())))
    reached = line[:-1].copy()  # how far along the line each slot's documents have come
    dealt = Dealt()
    for number, (rows, lengths) in enumerate(batches):
        slots, kept = slots_of(rows), np.diff(list_starts(rows["words"])) > 0
        middles = (line[slots] + line[slots + 1]) // 2
        split = vocabulary.slot_tokens[slots] > shard_length
        for slot in distinct(slots[split]).tolist():
            members = np.flatnonzero(slots == slot)
            ends = reached[slot] + np.cumsum(lengths[members])
            middles[members], reached[slot] = ends - (lengths[members] + 1) // 2, ends[-1]

        authors = np.diff(list_starts(rows["users"]))
        sharing = rows["users"].take(to_column(np.flatnonzero(kept & (split | (authors > 1)))))
        documents = int(np.count_nonzero(kept))
        found = Dealt(
            shared_users=set(sharing.flatten().unique().to_pylist()),
            times=TimeSummary.of(times_of(rows)[kept]),
            documents=documents,
            emptied=len(rows) - documents,
        )
        for shard, piece in grouped(rows, np.where(kept, middles // shard_length, -1)):
            found.pieces[shard].append(f"dealt/{shard}-{name}-{number}.arrow")
            scratch.put(found.pieces[shard][-1], piece)
        dealt.add(found)
    return dealt


class ShardSummary(NamedTuple):
    tokens: int
    own_users: int
    digest: str


def assemble(
    scratch: Scratch, pieces: list[list[str]], shared_users: Strings, axis: TimeAxis | None, store: Store, index: int
) -> ShardSummary:
    """Join the pieces dealt to one shard, and store it."""
    rows = joined([scratch.get(key) for key in pieces[index]])
    own_users, authors = _number_users(rows["users"].flatten(), shared_users)
    bylines, times = list_starts(rows["users"]), times_of(rows)
    if axis:
        times[(times < axis.first) | (times > axis.last)] = np.nan
    first_authors = np.where(np.diff(bylines) > 0, np.append(authors, -1)[bylines[:-1]], -1)
    order = np.lexsort((slots_of(rows), times, first_authors))
    words, authors = (
        column.take(to_column(order))
        for column in (rows["words"], pa.LargeListArray.from_arrays(to_column(bylines), to_column(authors)))
    )
    slices = axis.slice_of(times[order]) if axis else np.zeros(len(rows), np.uint16)
    shard = Shard(*Texts.of(words), list_starts(authors), to_numbers(authors.flatten(), np.int32), slices)
    ids = to_strings(rows["id"].take(to_column(order)))
    excerpts = to_strings(rows["excerpt"].take(to_column(order))) if "excerpt" in rows.schema.names else Strings.of([])
    put_shard(store, index, shard, ShardLabels(own_users, ids, excerpts, times[order]))
    if "tags" in rows.schema.names:  # of a revised corpus
        store.put_arrays(tags_key(index), {"tags": Texts.of(rows["tags"].take(to_column(order))).numbers})
    digest = digest_of(*vars(shard).values(), own_users.starts, own_users.utf8)
    return ShardSummary(len(shard.words), len(own_users), digest)


def tags_key(index: int) -> str:
    return f"tags/{index:06}.arrays"


def _number_users(names: pa.Array, shared_users: Strings) -> tuple[Strings, Array]:
    """A shard's own users by spelling, and the number of each byline's user."""
    encoded = names.dictionary_encode()
    among_shared = pc.index_in(encoded.dictionary, value_set=text_column(shared_users))
    by_spelling = to_numbers(pc.sort_indices(encoded.dictionary), np.uint64)
    own = by_spelling[to_mask(among_shared.is_null())[by_spelling]]
    numbers = to_numbers(among_shared, np.int32).copy()
    numbers[own] = len(shared_users) + np.arange(len(own))
    return to_strings(encoded.dictionary.take(to_column(own))), numbers[to_numbers(encoded.indices, np.int32)]
