"""What only a corpus of URLs needs: leaving out reloads, and counting the events and users behind each word."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from datot.arrays import Array
from datot.corpus.buckets import FOLDER, READ_BYTES, Buckets, owners_of, times_of
from datot.corpus.pieces import gathered
from datot.text.columns import Texts, list_starts, to_column, to_mask
from datot.text.hashing import scrambled

FREE_VISITS = 10


def mark_reloads(buckets: Buckets, bucket: int) -> int:
    """Store which of a bucket's events count, and return how many do not.

    Of a user's n visits to pages with the same words, 10 + log2(n) count, evenly spread over the n in order of time.
    """
    batches = [(_visit_keys(rows), times_of(rows), signed(rows)) for rows in buckets.read([bucket])]
    if not batches:
        return 0
    keys, times, limited = map(np.concatenate, zip(*batches, strict=True))
    del batches
    ordered = np.sort(keys[limited])
    repeated = ordered[FREE_VISITS:][ordered[FREE_VISITS:] == ordered[: max(0, len(ordered) - FREE_VISITS)]]
    kept = np.ones(len(keys), np.bool)
    if len(repeated):
        repeated = distinct(repeated)
        visits = np.flatnonzero(limited & (repeated[np.searchsorted(repeated[:-1], keys)] == keys))
        visits = visits[np.lexsort((times[visits], keys[visits]))]
        firsts = np.searchsorted(keys[visits], repeated)
        made = np.diff(firsts, append=len(visits))
        counted = np.minimum(made, FREE_VISITS + np.frexp(made)[1])
        pages = np.repeat(np.arange(len(made)), counted)
        ranks = np.arange(len(pages)) - np.searchsorted(pages, pages)
        kept[visits] = False
        kept[visits[firsts[pages] + ranks * (made[pages] - 1) // (counted[pages] - 1)]] = True
    column = to_column(kept.view(np.uint8)).cast(pa.bool_())
    buckets.scratch.put(_key(bucket), pa.RecordBatch.from_arrays([column], names=["kept"]))
    return len(kept) - int(np.count_nonzero(kept))


def read_visits(buckets: Buckets, share: Iterable[int]) -> Iterator[pa.RecordBatch]:
    """`Buckets.read` without the reloads, once they are marked."""
    return gathered((rows for bucket in share for rows in _kept(buckets, bucket)), READ_BYTES)


def signed(rows: pa.RecordBatch) -> Array:
    return np.asarray(np.diff(list_starts(rows["users"])) > 0)


def distinct(keys: Array) -> Array:
    """`np.unique`, by the sort that is several times faster than its hash table."""
    keys = np.sort(keys)
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])


def distinct_uses(tokens: Texts, users: Array) -> Array:
    """Each (user, token) once, the token in the low half. A user is the low 32 bits of their number."""
    return distinct(np.repeat(users.astype(np.uint64) << np.uint64(32), np.diff(tokens.starts)) | tokens.numbers)


def _kept(buckets: Buckets, bucket: int) -> Iterator[pa.RecordBatch]:
    marks, position = None, 0
    for rows in buckets.read([bucket]):
        marks = buckets.scratch.get(_key(bucket))["kept"] if marks is None else marks
        kept = marks.slice(position, len(rows))
        position += len(rows)
        yield rows if to_mask(kept).all() else rows.filter(kept)


def _visit_keys(rows: pa.RecordBatch) -> Array:
    """A hash of each event's user and bag of words."""
    words = Texts.of(rows["words"])
    sums = np.zeros(len(words.numbers) + 1, np.uint64)
    np.cumsum(scrambled(words.numbers), out=sums[1:])
    return np.asarray(np.diff(sums[words.starts]) + owners_of(rows))


def _key(bucket: int) -> str:
    return f"{FOLDER}/{bucket}-kept.arrow"
