"""A corpus's shards as rows again, which can be filtered, mixed with new ones and dealt to new shards.

Beside its `words`, a row has `tags`: a number for each token, which only training understands.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from datot.arrays import Array, starts_of
from datot.corpus.buckets import owner_column
from datot.corpus.corpus import Corpus
from datot.corpus.pieces import with_column
from datot.corpus.shard import Shard
from datot.corpus.vocabulary import PRUNED
from datot.inference.carrying import UNTAGGED
from datot.text.columns import Texts, list_starts, text_column, to_column, to_numbers


def rows_of_shard(corpus: Corpus, index: int, shard: Shard, tags: Array) -> pa.RecordBatch:
    labels = corpus.labels(index, spelt_out=False)
    names = pa.concat_arrays([text_column(corpus.shared_users), text_column(labels.own_users)])
    users = pa.LargeListArray.from_arrays(to_column(shard.byline_starts), names.take(to_column(shard.authors)))
    ids = text_column(labels.ids)
    columns = {"id": ids, "users": users, "time": to_column(labels.times), "owner": owner_column(users, ids)}
    columns["words"] = Texts(shard.token_starts, shard.words).column()
    if not corpus.from_urls:
        columns["excerpt"] = text_column(labels.excerpts)
    columns["tags"] = Texts(shard.token_starts, tags).column()
    return pa.RecordBatch.from_arrays(list(columns.values()), names=list(columns))


def untagged(rows: pa.RecordBatch) -> pa.RecordBatch:
    starts = list_starts(rows["words"])
    return rows.append_column("tags", Texts(starts, np.full(starts[-1], UNTAGGED, np.uint32)).column())


def only(rows: pa.RecordBatch, chosen: Array) -> pa.RecordBatch:
    return rows if chosen.all() else rows.take(to_column(np.flatnonzero(chosen)))


def renumbered(rows: pa.RecordBatch, table: Array) -> pa.RecordBatch:
    """The rows with other numbers for their words, and without the tokens whose number is then PRUNED."""
    words = Texts.of(rows["words"]).renumbered(table)
    kept = words.without(PRUNED)
    if kept is not words:
        tags = Texts.of(rows["tags"]).numbers[words.numbers != PRUNED]
        rows = with_column(rows, "tags", Texts(kept.starts, tags).column())
    return with_column(rows, "words", kept.column())


def without_users(rows: pa.RecordBatch, leaving: Callable[[str], bool]) -> tuple[pa.RecordBatch, int]:
    """Rows or events less these users, and how many that they wrote stay with a co-author."""
    starts, names = list_starts(rows["users"]), rows["users"].flatten()
    encoded = names.dictionary_encode()
    named = np.fromiter(map(leaving, encoded.dictionary.to_pylist()), np.bool, len(encoded.dictionary))
    if not named.any():
        return rows, 0
    staying = ~named[to_numbers(encoded.indices, np.int32)]
    new_starts = starts_of(staying)[starts]
    changed, signed = np.diff(new_starts) < np.diff(starts), np.diff(new_starts) > 0
    users = pa.LargeListArray.from_arrays(to_column(new_starts), names.take(to_column(np.flatnonzero(staying))))
    rows = with_column(rows, "users", users)
    if "tags" in rows.schema.names:  # A tag may say which author a token had.
        tags = Texts.of(rows["tags"])
        cleared = np.where(np.repeat(changed, np.diff(tags.starts)), np.uint32(UNTAGGED), tags.numbers)
        rows = with_column(rows, "tags", Texts(tags.starts, cleared).column())
        rows = with_column(rows, "owner", owner_column(users, rows["id"]))
    return only(rows, signed | ~changed), int(np.count_nonzero(changed & signed))
