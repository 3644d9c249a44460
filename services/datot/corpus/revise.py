"""A corpus made from another: with new events, without some users, or without what is older than a window.

The earlier shards and the new events become rows of one kind, which are counted, and then dealt and assembled as
those of any corpus are. Only a few shards are in memory at a time.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import chain
from operator import add

import numpy as np
import pyarrow as pa

from datot.arrays import Array
from datot.corpus.buckets import BUCKETS, FOLDER, Buckets, parse_source, times_of
from datot.corpus.census import Census
from datot.corpus.corpus import Corpus
from datot.corpus.ledger import remembered
from datot.corpus.pieces import Scratch, gathered, with_column
from datot.corpus.prepare import MOST_THREADS, SCRATCH_MEMORY, Events, finish
from datot.corpus.repeats import Repeats
from datot.corpus.rows import only, renumbered, rows_of_shard, untagged, without_users
from datot.corpus.shard import Shard
from datot.corpus.sharding import deal_rows, tags_key
from datot.corpus.threads import mapped
from datot.corpus.time_slices import TimeSummary, choose_axis
from datot.corpus.visits import mark_reloads, read_visits
from datot.corpus.window import window_length
from datot.errors import InputError
from datot.options import TextOptions
from datot.store import Store
from datot.text.columns import Texts, list_starts

BATCH_BYTES = 16 << 20


@dataclass(frozen=True)
class Changes:
    options: TextOptions
    events: Events | None = None
    window: str | None = None
    leaving: frozenset[str] = frozenset()  # users
    held_out: Sequence[Array] = ()  # for each earlier shard, whether each of its documents is left out


@dataclass(frozen=True)
class Revised:
    corpus: Corpus
    earlier_words: Array  # each word's number in the earlier vocabulary, or one beyond that
    new_share: float  # of the tokens, before pruning

    def tags(self, index: int) -> Array:
        return self.corpus.store.get_arrays(tags_key(index))["tags"]


class Revision:
    """`notices` tell the user what was done, even when that is nothing."""

    def __init__(self, earlier: Corpus, changes: Changes, store: Store, threads: int) -> None:
        self._earlier, self._changes, self._store = earlier, changes, store
        self._each = partial(mapped, threads=min(threads, MOST_THREADS))
        self._threads = min(threads, MOST_THREADS)
        self._scratch = Scratch(store.child("scratch"), SCRATCH_MEMORY)
        self._shards = range(len(earlier.shard_tokens))
        self._time_kind = earlier.time_axis.kind if earlier.time_axis else None
        self._repeats = Repeats(earlier.ledger.marks)
        self.notices: list[str] = []

    def run(self, tags: Callable[[int, Shard], Array]) -> Revised | None:
        """`tags` gives those of an earlier shard's tokens. The result is None if the corpus would be the same."""
        try:
            return self._run(tags)
        finally:
            self._scratch.clear("")
            pa.default_memory_pool().release_unused()

    def _run(self, tags: Callable[[int, Shard], Array]) -> Revised | None:
        earlier, changes, scratch = self._earlier, self._changes, self._scratch
        if changes.window and self._time_kind:
            window_length(changes.window, self._time_kind)  # Refuse a bad one before the reading.
        buckets = self._file_events()
        oldest, expiring = self._oldest_time(buckets)
        if not (buckets.counts.any() or expiring or changes.leaving or changes.held_out):
            return None

        def earlier_rows(index: int) -> tuple[pa.RecordBatch, int]:
            shard = earlier.shard(index)
            rows = rows_of_shard(earlier, index, shard, tags(index, shard))
            if changes.held_out:
                rows = only(rows, ~changes.held_out[index])
            return without_users(rows, changes.leaving.__contains__) if changes.leaving else (rows, 0)

        census = Census(earlier, buckets.words, buckets.counts, changes.options)
        keys: list[str] = []
        co_written = expired = new_tokens = 0
        batches = chain(self._each(earlier_rows, self._shards), self._new_rows(buckets, census))
        for number, (rows, shared) in enumerate(batches):
            old = times_of(rows) <= oldest
            co_written, expired = co_written + shared, expired + int(np.count_nonzero(old))
            if not old.all():
                rows = only(rows, ~old)
                census.add(rows)
                new_tokens += int(list_starts(rows["words"])[-1]) * (number >= len(self._shards))
                keys.append(f"rows/{len(keys)}.arrow")
                scratch.put(keys[-1], rows)
        scratch.clear(FOLDER)
        self._note("Documents dropped as older than the window", expired)
        self._note("Documents that stay under their other authors' names", co_written)

        vocabulary, tokens = census.vocabulary()

        def encoded(key: str) -> tuple[pa.RecordBatch, Array]:
            counted = scratch.get(key)
            return renumbered(counted, vocabulary.word_of_token), np.diff(list_starts(counted["words"]))

        dealt = deal_rows(self._each(encoded, keys), vocabulary, scratch, 0)
        scratch.clear("rows")
        reading = (changes.events.settled() if changes.events else {}) | remembered(changes.options)
        ledger = replace(earlier.ledger, reading=reading, marks=self._repeats.marks)
        if changes.leaving:
            ledger = ledger.forgetting(changes.leaving)
        corpus = finish(
            scratch, dealt, vocabulary, self._time_kind, self.notices, self._store, self._each, ledger=ledger
        )
        self.notices = corpus.notices
        return Revised(corpus, tokens, new_tokens / int(vocabulary.slot_tokens.sum()))

    def _file_events(self) -> Buckets:
        events, earlier = self._changes.events, self._earlier
        batches = self._admitted(events) if events else []
        buckets = Buckets(
            self._scratch, [parse_source([batches], earlier.tokenizer, self._scratch, "0", self._threads)]
        )
        if earlier.from_urls:
            reloads = sum(self._each(partial(mark_reloads, buckets), range(BUCKETS)))
            self._note("Requests left out as a user's many returns to one page", reloads)
        return buckets

    def _admitted(self, events: Events) -> Iterator[pa.RecordBatch]:
        """The events that are new, and not those of forgotten users."""
        earlier, unwanted = self._earlier, 0
        for batch in chain.from_iterable(map(self._repeats.unseen, events.files())):
            if (events.content == "url") != earlier.from_urls:
                had, flag = ("URLs", "--url") if earlier.from_urls else ("text", "--text")
                raise InputError(f"the model was trained on {had}, and this input is not: name the column with {flag}")
            wanted = without_users(batch, earlier.ledger.has_forgotten)[0] if earlier.ledger.forgotten else batch
            unwanted += len(batch) - len(wanted)
            yield wanted
        self.notices += events.notices()
        self._note("Documents skipped because the model has read them before", self._repeats.skipped)
        self._note("Documents skipped because their users are forgotten", unwanted)
        self._time_kind = _joint_kind(self._time_kind, events.time_kind)

    def _new_rows(self, buckets: Buckets, census: Census) -> Iterable[tuple[pa.RecordBatch, int]]:
        def encoded(rows: pa.RecordBatch) -> tuple[pa.RecordBatch, int]:
            tokens = census.coder.encode(Texts.of(rows["words"])).renumbered(census.of_coded)
            return untagged(with_column(rows, "words", tokens.column())), 0

        batches = read_visits(buckets, range(BUCKETS)) if self._earlier.from_urls else buckets.read()
        return self._each(encoded, gathered(batches, BATCH_BYTES))

    def _oldest_time(self, buckets: Buckets) -> tuple[float, bool]:
        """The latest time that the window leaves out, and whether the corpus has any so old."""
        window, earlier = self._changes.window, self._earlier
        if not window:
            return -np.inf, False
        if not self._time_kind:
            raise InputError("a window needs times, and the model's data has none")
        times = chain((earlier.labels(i, spelt_out=False).times for i in self._shards), map(times_of, buckets.read()))
        summary = reduce(add, map(TimeSummary.of, times), TimeSummary())
        if not len(summary.counts):
            return -np.inf, False
        # The axis passes over strays, so one date in 9999 cannot push everything else out.
        oldest = choose_axis(summary, self._time_kind)[0].last - window_length(window, self._time_kind)
        return oldest, bool(summary.lows[0] <= oldest)

    def _note(self, what: str, count: int) -> None:
        if count:
            self.notices.append(f"{what}: {count:,}")


def _joint_kind(earlier: str | None, new: str | None) -> str | None:
    if not earlier or not new or earlier == new:
        return earlier or new
    if "number" in (earlier, new):
        said = {"number": "plain numbers", "year": "years", "calendar": "dates"}
        raise InputError(f"the model's times are {said[earlier]}, and those of this input are {said[new]}")
    return "calendar"
