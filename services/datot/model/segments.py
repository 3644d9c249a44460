"""Publishing's step for each shard. It needs no other shard, so a mapper can run it and store the result."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from datot.arrays import Array, Arrays, SparseRows, Strings, starts_of
from datot.corpus.corpus import Corpus
from datot.corpus.shard import Shard, ShardLabels
from datot.model.kernels.documents import checksums, leading_topics
from datot.model.kernels.records import Encoded, encode
from datot.model.ranking import owners, places
from datot.model.readout import ShardReadout
from datot.model.records import Grid
from datot.model.tuning import sample_size, sample_users

TYPICAL_DOCUMENTS = 100
DOCUMENTS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Segment:
    """One shard's contribution to a model. Users are numbered as in the shard."""

    users: Arrays  # rows of the users' part, for the shard's own users
    postings: Arrays  # those users by topic
    shared: Arrays  # this shard's part of shared users' records, which the last step adds up
    documents: Arrays  # rows of the documents' part
    typical: Arrays  # the best candidates for each topic's typical documents
    sample: Arrays  # some tokens, for choosing how profiles are smoothed

    def to_arrays(self) -> Arrays:
        return {f"{group}.{name}": array for group, arrays in vars(self).items() for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        groups: dict[str, Arrays] = {field.name: {} for field in fields(cls)}
        for key, array in arrays.items():
            group, _, name = key.partition(".")
            groups[group][name] = array
        return cls(**groups)


def grid_of(corpus: Corpus, topics: int) -> Grid:
    return Grid(topics, len(corpus.time_axis or ()) + 1)


def segment_of(corpus: Corpus, index: int, shard: Shard, readout: ShardReadout, topics: int) -> Segment:
    labels, grid = corpus.labels(index), grid_of(corpus, topics)
    encoded = encode(grid, shard.authors, shard.slices[owners(shard.byline_starts)], readout.bylines, 1)
    shared = int(np.searchsorted(encoded.users, len(corpus.shared_users)))
    users, postings = user_rows(labels.own_users, encoded, topics, shared)
    documents, starts = _document_rows(shard, labels, readout.documents), encoded.record_starts[: shared + 1]
    return Segment(
        users=users,
        postings=postings,
        shared={"users": encoded.users[:shared], "record_starts": starts, "records": encoded.records[: starts[-1]]},
        documents=documents,
        typical=_typical(documents, corpus.tokens / corpus.documents),
        sample=sample_users(shard, labels.times, sample_size(corpus, topics) * len(shard.words) / corpus.tokens, index),
    )


def user_rows(names: Strings, encoded: Encoded, topics: int, first: int = 0) -> tuple[Arrays, Arrays]:
    """The rows of the users' part for the encoded users from `first` on, and the same users by topic."""
    assert len(names) == len(encoded.users) - first, "every user has a document"
    starts, skipped = encoded.record_starts[first:], np.searchsorted(encoded.listed_rows, np.uint32(first))
    listed = skipped + np.argsort(encoded.listed_topics[skipped:], kind="stable")
    table = _named("name", names) | {
        "name_hashes": checksums(names),
        "record_starts": starts - starts[0],
        "records": encoded.records[starts[0] :],
        "tokens": encoded.tokens[first:],
        "norms": encoded.norms[first:],
    }
    postings: Arrays = {
        "lengths": np.bincount(encoded.listed_topics[skipped:], minlength=topics),
        "users": encoded.listed_rows[listed] - np.uint32(first),
        "counts": encoded.listed_counts[listed],
    }
    return table, postings


def most_typical(candidates: list[Arrays]) -> Arrays:
    """The best of several lists of candidates."""
    return _best_candidates(**{name: np.concatenate([some[name] for some in candidates]) for name in candidates[0]})


def _best_candidates(topics: Array, scores: Array, documents: Array) -> Arrays:
    """Each topic's best candidates, by topic and then best first. Scores are positive float32."""
    keys, starts = topics.astype(np.int64) << 32 | ~scores.view(np.uint32), starts_of(np.bincount(topics))
    bars = np.sort(keys)[np.minimum(starts[:-1] + TYPICAL_DOCUMENTS, starts[1:]) - 1]  # Far faster than argsort.
    order = np.flatnonzero(keys <= bars[topics])
    order = order[np.argsort(keys[order], kind="stable")]
    order = order[places(topics[order]) < TYPICAL_DOCUMENTS]
    return {"topics": topics[order], "scores": scores[order], "documents": documents[order]}


def _named(name: str, strings: Strings) -> Arrays:
    first, last = strings.starts[[0, -1]]
    return {f"{name}_starts": strings.starts - first, f"{name}_utf8": strings.utf8[first:last]}


def _document_rows(shard: Shard, labels: ShardLabels, counts: SparseRows) -> Arrays:
    tokens = np.diff(shard.token_starts).astype(np.uint32)
    topics, shares = leading_topics(counts, tokens)
    return {
        **_named("id", labels.ids),
        **_named("excerpt", labels.excerpts),
        "id_hashes": checksums(labels.ids),
        "times": labels.times,
        "tokens": tokens,
        "author_starts": starts_of(np.diff(shard.byline_starts)),
        "authors": shard.authors.astype(np.uint32),
        "topics": topics,
        "shares": shares,
    }


def _typical(documents: Arrays, usual_tokens: float) -> Arrays:
    """A topic's share of a document, discounted if the document is short. Minor topics are no candidates."""

    def among(first: int) -> Arrays:
        topics, shares, tokens = (
            documents[name][first:][:DOCUMENTS_AT_ONCE] for name in ("topics", "shares", "tokens")
        )
        cells = np.flatnonzero(shares >= np.maximum(shares[:, :1] // 3, 1))
        rows = cells // shares.shape[1]
        scores = shares.ravel()[cells] * (tokens / (tokens + usual_tokens / 2)).astype(np.float32)[rows]
        return _best_candidates(topics.ravel()[cells], scores, first + rows)

    return most_typical(list(map(among, range(0, len(documents["tokens"]) or 1, DOCUMENTS_AT_ONCE))))
