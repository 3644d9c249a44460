"""Carrying a fit over to a revised corpus, whose shards, words and users have other numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from datot.arrays import Array, Arrays
from datot.inference.engine import Documents, Problem

UNTAGGED = 0xFFFFFFFF  # the tag of a token that the earlier fit did not have


@dataclass(frozen=True)
class Earlier:
    """What the earlier fit learned, in the revised corpus's numbering. What is new has no counts."""

    word_counts: Array  # float32[V, K]
    shared_user_counts: Callable[[], Array]  # [S, K]
    alpha: Array
    beta: float


class Carrier(Protocol):
    """Makes an engine's checkpoint for the revised corpus."""

    def __init__(self, problem: Problem, earlier: Earlier) -> None: ...

    @staticmethod
    def tags(shard: Documents, problem: Problem, saved: Callable[[], Arrays]) -> Array:
        """What each token of an earlier shard takes along, as uint32 in reading order."""

    def assignments(self, index: int, shard: Documents, tags: Array) -> Arrays:
        """What `Engine.restore` takes for a revised shard."""

    def parameters(self) -> Arrays:
        """What `Engine.start` takes."""
