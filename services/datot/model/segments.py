"""Publishing's step for each shard. It needs no other shard, so a mapper can run it and store the result."""

import zlib
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np

from datot.arrays import Array, Arrays, SparseRows, Strings, starts_of
from datot.corpus.corpus import Corpus
from datot.corpus.shard import Shard, ShardLabels
from datot.model.ranking import owners, places, ranges, sums_by_key
from datot.model.readout import ShardReadout
from datot.model.records import Grid
from datot.model.stored import WHOLE_SHARE
from datot.model.tuning import sample_size, sample_users
from datot.model.users import LEAST_LISTED

LEADING_TOPICS = 5
TYPICAL_DOCUMENTS = 100


@dataclass(frozen=True)
class Segment:
    """One shard's contribution to a model. Users are numbered as in the shard."""

    users: Arrays  # rows of the users' part, for the shard's own users
    postings: Arrays  # those users by topic
    shared: Arrays  # the cells of shared users, which the last step adds up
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


def segment_of(corpus: Corpus, index: int, readout: ShardReadout, topics: int) -> Segment:
    shard, labels, grid = corpus.shard(index), corpus.labels(index), grid_of(corpus, topics)
    byline_keys = grid.keys(shard.authors, shard.slices[owners(shard.byline_starts)], 0)
    keys, counts = sums_by_key(
        np.append(
            np.repeat(byline_keys, np.diff(readout.bylines.starts)) + readout.bylines.columns, byline_keys + topics
        ),
        np.append(readout.bylines.values, np.ones(len(byline_keys), np.float32)),
    )
    first_own_key = len(corpus.shared_users) * grid.places
    own = np.searchsorted(keys, first_own_key)
    users, postings = user_rows(labels.own_users, keys[own:] - first_own_key, counts[own:], grid)
    documents = _document_rows(shard, labels, readout.documents)
    return Segment(
        users=users,
        postings=postings,
        shared={"keys": keys[:own], "counts": counts[:own]},
        documents=documents,
        typical=_typical(documents, corpus.tokens / corpus.documents),
        sample=sample_users(shard, labels.times, sample_size(corpus, topics) * len(shard.words) / corpus.tokens, index),
    )


def user_rows(names: Strings, keys: Array, counts: Array, grid: Grid) -> tuple[Arrays, Arrays]:
    """Some users' rows of the users' part, and the same users by topic."""
    users = len(names)
    record_starts, records, cells = grid.encode(keys, counts, users)
    rows, topics, totals = grid.totals(cells)
    listed = np.flatnonzero(totals >= LEAST_LISTED)
    listed = listed[np.argsort(topics[listed].astype(np.uint16), kind="stable")]
    table = _named("name", names) | {
        "name_hashes": hashes_of(names),
        "record_starts": record_starts,
        "records": records,
        "tokens": np.bincount(rows, totals, users).astype(np.float32),
        "norms": np.sqrt(np.bincount(rows, totals * totals, users)).astype(np.float32),
    }
    postings: Arrays = {
        "lengths": np.bincount(topics[listed], minlength=grid.topics),
        "users": rows[listed].astype(np.uint32),
        "counts": totals[listed].astype(np.float32),
    }
    return table, postings


def hashes_of(strings: Strings) -> Array:
    utf8 = strings.utf8.tobytes()
    pieces = [utf8[start:end] for start, end in pairwise(strings.starts.tolist())]
    return np.fromiter(map(zlib.crc32, pieces), np.uint32, len(pieces))


def most_typical(topics: Array, scores: Array, documents: Array) -> Arrays:
    """Each topic's best candidates, by topic and then best first. Scores are positive float32."""
    order = np.argsort(topics.astype(np.int64) << 32 | ~scores.view(np.uint32), kind="stable")
    order = order[places(topics[order]) < TYPICAL_DOCUMENTS]
    return {"topics": topics[order], "scores": scores[order], "documents": documents[order]}


def _named(name: str, strings: Strings) -> Arrays:
    first, last = strings.starts[[0, -1]]
    return {f"{name}_starts": strings.starts - first, f"{name}_utf8": strings.utf8[first:last]}


def _document_rows(shard: Shard, labels: ShardLabels, counts: SparseRows) -> Arrays:
    tokens, rows = np.diff(shard.token_starts), owners(counts.starts)
    shares = np.minimum(np.rint(counts.values / tokens[rows] * WHOLE_SHARE), WHOLE_SHARE).astype(np.int64)
    ordered = np.sort(rows << 32 | (WHOLE_SHARE - shares) << 16 | counts.columns)
    kept, firsts = np.minimum(np.diff(counts.starts), LEADING_TOPICS), np.arange(len(tokens)) * LEADING_TOPICS
    leading = np.full((len(tokens), LEADING_TOPICS), WHOLE_SHARE << 16)
    leading.ravel()[ranges(firsts, firsts + kept)] = ordered[ranges(counts.starts[:-1], counts.starts[:-1] + kept)]
    return {
        **_named("id", labels.ids),
        **_named("excerpt", labels.excerpts),
        "id_hashes": hashes_of(labels.ids),
        "times": labels.times,
        "tokens": tokens.astype(np.uint32),
        "author_starts": starts_of(np.diff(shard.byline_starts)),
        "authors": shard.authors.astype(np.uint32),
        "topics": leading.astype(np.uint16),
        "shares": WHOLE_SHARE - (leading >> 16).astype(np.uint16),
    }


def _typical(documents: Arrays, usual_tokens: float) -> Arrays:
    """A topic's share of a document, discounted if the document is short. Minor topics are no candidates."""
    shares, tokens = documents["shares"], documents["tokens"]
    rows, ranks = np.nonzero((shares > 0) & (shares >= shares[:, :1] // 3))
    scores = shares[rows, ranks] * (tokens / (tokens + usual_tokens / 2))[rows]
    return most_typical(documents["topics"][rows, ranks], scores.astype(np.float32), rows)
