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
from datot.corpus.time_slices import STRAY_SHARE, TimeSummary, choose_axis
from datot.corpus.visits import mark_reloads, read_visits
from datot.corpus.window import window_length
from datot.errors import InputError
from datot.options import TextOptions
from datot.store import Store
from datot.text.columns import Texts, list_starts

BATCH_BYTES = 16 << 20
LEAST_WITNESSES = 10  # New documents that agree on a time far past the rest are no strays.

Tags = Callable[[int, Shard], Array]


@dataclass(frozen=True)
class Changes:
    options: TextOptions
    events: Events | None = None
    window: str | None = None
    forgotten: frozenset[str] = frozenset()  # users, as `Ledger.seals` gives them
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
        self._ledger = earlier.ledger.forgetting(changes.forgotten)
        self.notices: list[str] = []

    def run(self, tags: Tags | None = None) -> Revised | None:
        """`tags` gives those of an earlier shard's tokens, if a fit is carried over. None if nothing would change."""
        try:
            return self._run(tags)
        finally:
            self._scratch.clear("")
            pa.default_memory_pool().release_unused()

    def _run(self, tags: Tags | None) -> Revised | None:
        earlier, changes, scratch = self._earlier, self._changes, self._scratch
        if changes.window and self._time_kind:
            window_length(changes.window, self._time_kind)  # Refuse a bad one before the reading.
        buckets = self._file_events()
        new_times = _summary(map(times_of, buckets.read()))
        latest, leaving = self._latest_time(new_times), self._ledger != earlier.ledger
        oldest = self._oldest_time(latest)
        if not (buckets.counts.any() or leaving or changes.held_out or self._has_older(oldest)):
            return None

        def earlier_rows(index: int) -> tuple[pa.RecordBatch, int]:
            shard = earlier.shard(index)
            rows = rows_of_shard(earlier, index, shard, tags(index, shard) if tags else shard.words)
            if changes.held_out:
                rows = only(rows, ~changes.held_out[index])
            return without_users(rows, self._ledger.has_forgotten) if leaving else (rows, 0)

        census = Census(earlier, buckets.words, buckets.counts, changes.options)
        keys: list[str] = []
        co_written = expired = undated = new_tokens = earlier_left = 0
        batches = chain(self._each(earlier_rows, self._shards), self._new_rows(buckets, census))
        for number, (rows, shared) in enumerate(batches):
            times, is_new = times_of(rows), number >= len(self._shards)
            old = times <= oldest
            undated, earlier_left = undated + int(np.isnan(times).sum()), earlier_left + len(rows) * (not is_new)
            co_written, expired = co_written + shared, expired + int(np.count_nonzero(old))
            if not old.all():
                rows = only(rows, ~old)
                census.add(rows)
                new_tokens += int(list_starts(rows["words"])[-1]) * is_new
                keys.append(f"rows/{len(keys)}.arrow")
                scratch.put(keys[-1], rows)
        scratch.clear(FOLDER)
        self._note("Documents dropped as older than the window", expired)
        self._note("Documents that the window keeps, as they have no time", undated * bool(changes.window))
        self._note("Documents dropped because their users are forgotten", (earlier.documents - earlier_left) * leaving)
        self._note("Documents that stay under their other authors' names", co_written)

        vocabulary, tokens = census.vocabulary()

        def encoded(key: str) -> tuple[pa.RecordBatch, Array]:
            counted = scratch.get(key)
            return renumbered(counted, vocabulary.word_of_token), np.diff(list_starts(counted["words"]))

        dealt = deal_rows(self._each(encoded, keys), vocabulary, scratch, 0)
        scratch.clear("rows")
        reading = (changes.events.settled() if changes.events else {}) | remembered(changes.options)
        ledger = replace(self._ledger, reading=reading, marks=self._repeats.marks)
        ledger = ledger.having_read(changes.events.names if changes.events else ())
        dealt.times = _vouched_for(dealt.times, latest)
        corpus = finish(
            scratch, dealt, vocabulary, self._time_kind, self.notices, self._store, self._each, ledger=ledger
        )
        self.notices = corpus.notices
        if not tags:
            self._store.clear("tags")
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
        earlier, unwanted, unseen = self._earlier, 0, 0
        for batch in chain.from_iterable(map(self._repeats.unseen, events.files())):
            if (events.content == "url") != earlier.from_urls:
                had, flag = ("URLs", "--url") if earlier.from_urls else ("text", "--text")
                raise InputError(f"the model was trained on {had}, and this input is not: name the column with {flag}")
            wanted = without_users(batch, self._ledger.has_forgotten)[0] if self._ledger.forgotten else batch
            unwanted, unseen = unwanted + len(batch) - len(wanted), unseen + len(batch)
            yield wanted
        self.notices += events.notices()
        if not (unseen or self._repeats.skipped):
            self.notices.append("The input holds nothing usable, so no document is added.")
        self._note("New documents", unseen - unwanted)
        self._note("Documents skipped because the model has read them before", self._repeats.skipped)
        self._note("Documents skipped because their users are forgotten", unwanted)
        self._time_kind = _joint_kind(self._time_kind, events.time_kind)

    def _new_rows(self, buckets: Buckets, census: Census) -> Iterable[tuple[pa.RecordBatch, int]]:
        def encoded(rows: pa.RecordBatch) -> tuple[pa.RecordBatch, int]:
            tokens = census.coder.encode(Texts.of(rows["words"])).renumbered(census.of_coded)
            return untagged(with_column(rows, "words", tokens.column())), 0

        batches = read_visits(buckets, range(BUCKETS)) if self._earlier.from_urls else buckets.read()
        return self._each(encoded, gathered(batches, BATCH_BYTES))

    def _latest_time(self, new: TimeSummary) -> float:
        """Strays aside, so that one date in 9999 cannot push everything else out of a window."""
        earlier, kind = self._earlier, self._time_kind
        latest = earlier.time_axis.last if earlier.time_axis else -np.inf
        if not kind or not len(new.counts):
            return latest
        times = new + _summary(earlier.labels(index, spelt_out=False).times for index in self._shards)
        if new.counts.sum() >= LEAST_WITNESSES:
            latest = max(latest, choose_axis(new, kind)[0].last)
        return choose_axis(_vouched_for(times, latest), kind)[0].last

    def _oldest_time(self, latest: float) -> float:
        """The latest time that the window leaves out."""
        if not self._changes.window:
            return -np.inf
        if not self._time_kind:
            raise InputError("a window needs times, and the model's data has none")
        return latest - window_length(self._changes.window, self._time_kind)

    def _has_older(self, oldest: float) -> bool:
        axis = self._earlier.time_axis
        return axis is not None and axis.first <= oldest

    def _note(self, what: str, count: int) -> None:
        if count:
            self.notices.append(f"{what}: {count:,}")


def _summary(times: Iterable[Array]) -> TimeSummary:
    return reduce(add, map(TimeSummary.of, times), TimeSummary())


def _vouched_for(times: TimeSummary, latest: float) -> TimeSummary:
    """Weigh the latest true time so that it is no stray. Else small updates after a pause would lose their times."""
    counts = times.counts.copy()
    counts[np.flatnonzero(times.lows <= latest)[-1:]] += int(2 * STRAY_SHARE * counts.sum()) + 2
    return replace(times, counts=counts)


def _joint_kind(earlier: str | None, new: str | None) -> str | None:
    if not earlier or not new or earlier == new:
        return earlier or new
    if "number" in (earlier, new):
        said = {"number": "plain numbers", "year": "years", "calendar": "dates"}
        raise InputError(f"the model's times are {said[earlier]}, and those of this input are {said[new]}")
    return "calendar"
