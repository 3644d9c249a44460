"""Which topics resemble each other. The page lays out its map from this."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from datot.model.ranking import best
from datot.model.report.values import rounded
from datot.v1 import query_pb2 as pb

NEIGHBOURS = 8


def related_topics(topics: Sequence[pb.Topic]) -> list[list[list[float]]]:
    """For each topic, [topic, overlap] of the nearest. Overlap is the Bhattacharyya coefficient of the listed words."""
    uses: dict[str, dict[int, float]] = defaultdict(dict)
    for row, topic in enumerate(topics):
        total = sum(word.weight for word in topic.words)
        for word in topic.words:
            uses[word.word][row] = (word.weight / total) ** 0.5
    overlaps = np.zeros((len(topics), len(topics)))
    for roots in uses.values():
        if len(roots) > 1:
            overlaps[np.ix_(list(roots), list(roots))] += np.outer(list(roots.values()), list(roots.values()))
    np.fill_diagonal(overlaps, 0)
    return [
        [[topics[other].topic, rounded(row[other])] for other in best(row, NEIGHBOURS).tolist() if row[other]]
        for row in overlaps
    ]
