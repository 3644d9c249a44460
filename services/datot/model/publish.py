"""Publishing's last step: join the shards' segments into a new version of a model."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.corpus.corpus import Corpus
from datot.model.indexes import index_names, index_topics, top_words
from datot.model.parts import PartWriter
from datot.model.profiles import closeness_factors
from datot.model.readout import TopicReadout
from datot.model.segments import Segment, grid_of, most_typical
from datot.model.shared_users import shared_user_rows
from datot.model.stored import PARTS
from datot.model.tuning import tune
from datot.model.versions import STATE, Manifest, add_version, seal_state
from datot.store import Store

WriteState = Callable[[Store], None]


def publish_segments(
    store: Store,
    corpus: Corpus,
    topics: TopicReadout,
    segments: Iterable[Segment],
    write_state: WriteState,
    *,
    names: Mapping[int, str] | None = None,
    hidden: Iterable[int] = (),
    allow: Callable[[], None] = lambda: None,
) -> int:
    """Publish a version from each shard's segment in order, holding one at a time, and return its number."""

    def write(version: Store) -> Manifest:
        with ExitStack() as stack:
            joiner = _Joiner(corpus, topics, lambda: stack.enter_context(closing(PartWriter())))
            for segment in segments:
                joiner.add(segment)
                del segment  # before the next one is made
            manifest = joiner.finish()
            manifest["parts"] = {name: joiner.parts[name].write(version, key) for name, key in PARTS.items()}
        write_state(version.child(STATE))
        given = {str(topic): name for topic, name in (names or {}).items()}
        return manifest | {"state": seal_state(version), "names": given, "hidden": sorted(hidden)}

    return add_version(store, write, allow)


class _Joiner:
    """A model numbers each shard's own users in turn, and then the shared users."""

    def __init__(self, corpus: Corpus, topics: TopicReadout, new_writer: Callable[[], PartWriter]) -> None:
        self._corpus, self._topics, self._grid = corpus, topics, grid_of(corpus, len(topics.alpha))
        self.parts = {name: new_writer() for name in PARTS}
        self._postings, self._sample, self._shared = new_writer(), new_writer(), new_writer()
        self._users = self._documents = 0
        self._typical: list[Arrays] = []
        self._learned = hashlib.sha256()

    def add(self, segment: Segment) -> None:
        self.parts["documents"].extend(segment.documents | {"authors": self._renumbered(segment.documents["authors"])})
        self._sample.extend(segment.sample)
        self._add_users(segment.users, segment.postings)
        self._typical.append(segment.typical | {"documents": segment.typical["documents"] + self._documents})
        self._documents += len(segment.documents["tokens"])
        self._shared.extend(segment.shared)
        if len(self._typical) > 8:
            self._typical = [most_typical(self._typical)]

    def finish(self) -> Manifest:
        corpus, topics, part = self._corpus, self._topics, self.parts["users"]
        for rows, postings in shared_user_rows(corpus.shared_users, self._shared, self._grid):
            self._add_users(rows, postings)
        part.put(**index_names(part.take("name_hashes")))
        shares = topics.slice_counts.sum(axis=0) + topics.alpha / topics.alpha.sum()
        population, words = shares / shares.sum(), top_words(topics.word_counts, corpus.word_counts)
        tuning = tune(self._sample, corpus, topics, words["topic_totals"], population)
        index_topics(part, self._postings, population, tuning.smoothing)
        self._postings.close()
        part.put(closeness=closeness_factors(part["tokens"], part.take("norms"), tuning.smoothing))

        typical = most_typical(self._typical)
        typical_starts = starts_of(np.bincount(typical["topics"], minlength=self._grid.topics))
        self.parts["documents"].put(typical_starts=typical_starts, typical=typical["documents"])

        learned = {name: getattr(topics, name) for name in ("word_counts", "slice_counts", "alpha", "psi")}
        for array in (*learned.values(), np.float64(topics.beta)):
            self._learned.update(np.ascontiguousarray(array).data)
        self.parts["topics"].put(
            **learned,
            **words,
            population=population,
            word_totals=corpus.word_counts,
            word_starts=corpus.vocabulary.starts,
            word_utf8=corpus.vocabulary.utf8,
            tokenizer=np.frombuffer(json.dumps(corpus.tokenizer.to_json()).encode(), np.uint8),
        )
        return {
            "fingerprint": self._learned.hexdigest()[:32],
            "documents": corpus.documents,
            "users": corpus.users,
            "words": len(corpus.vocabulary),
            "tokens": corpus.tokens,
            "options": asdict(topics.options),
            "beta": float(topics.beta),
            "history": [list(point) for point in topics.history],
            "time_axis": corpus.time_axis.to_json() if corpus.time_axis else None,
            "profiles": asdict(tuning),
        }

    def _renumbered(self, users: Array) -> Array:
        shared = len(self._corpus.shared_users)
        first_shared = self._corpus.users - shared
        return (users + np.where(users < shared, first_shared, self._users - shared)).astype(np.uint32)

    def _add_users(self, rows: Arrays, postings: Arrays) -> None:
        self.parts["users"].extend(rows)
        self._postings.extend(
            postings | {"lengths": postings["lengths"][None], "users": postings["users"] + self._users}
        )
        self._users += len(rows["tokens"])
        self._learned.update(rows["records"].data)
