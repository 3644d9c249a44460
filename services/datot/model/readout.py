"""What training hands over to be published as a model."""

from dataclasses import dataclass

from datot.arrays import Array, SparseRows
from datot.options import Options


@dataclass(frozen=True)
class TopicReadout:
    """The corpus-wide parameters. Counts are means over the averaged sweeps."""

    options: Options  # with the model, topics, sweeps and time weight that were used filled in
    word_counts: Array  # float32[V, K]
    slice_counts: Array  # float64[T + 1, K]; the last row holds the documents with no time
    alpha: Array  # float64[K]
    beta: float
    psi: Array  # float64[K, 2]: each topic's Beta over the time axis's positions
    history: list[tuple[int, float]]  # (sweep, joint log-likelihood a token)


@dataclass(frozen=True)
class ShardReadout:
    """One shard's tokens by topic: uint16 columns, and float32 means over the averaged sweeps."""

    documents: SparseRows  # a row for each document
    bylines: SparseRows  # a row for each entry of Shard.authors: that author's part of the document
