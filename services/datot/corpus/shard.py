"""A shard: the documents that one mapper samples together."""

from dataclasses import dataclass

from datot.arrays import Array, Strings

MAX_AUTHORS = 10_000


@dataclass(frozen=True)
class Shard:
    """D documents, none of them empty, ordered by first author and then by time.

    A *byline* is one author of one document. A user is *shared* if they have a co-author or documents in
    several shards. Every other user is one shard's *own*, and their documents are adjacent in it.
    """

    token_starts: Array  # int64[D + 1], into words
    words: Array  # uint32[N], in reading order
    byline_starts: Array  # int64[D + 1], into authors; a document may have no author
    authors: Array  # int32[B]: below S, one of the corpus's S shared users; S + i is this shard's own user i
    slices: Array  # uint16[D]: the time slice, or the number of slices for a document with no time


@dataclass(frozen=True)
class ShardLabels:
    """What a model shows of a shard, and training never reads."""

    own_users: Strings
    ids: Strings  # [D]
    excerpts: Strings  # [D]
    times: Array  # float64[D], in the time axis's units; NaN where there is none
