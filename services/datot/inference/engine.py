"""What the training loop needs from a way of fitting the model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from datot.arrays import Array, Arrays, SparseRows

Local = TypeVar("Local")
Globals = TypeVar("Globals")
Delta = TypeVar("Delta")


class Documents(Protocol):
    """The arrays of a shard, as `datot.corpus.shard.Shard` defines them."""

    @property
    def token_starts(self) -> Array: ...
    @property
    def words(self) -> Array: ...
    @property
    def byline_starts(self) -> Array: ...
    @property
    def authors(self) -> Array: ...
    @property
    def slices(self) -> Array: ...


@dataclass(frozen=True)
class Problem:
    """Everything but the shards that decides the fitted model, with no choice left open."""

    topics: int
    words: int
    shared_users: int  # zero unless by_user
    shard_tokens: tuple[int, ...]
    slice_positions: tuple[float, ...]
    slice_widths: tuple[float, ...]
    by_user: bool  # whether users have the topic mixtures, or documents
    author_weights: str
    time_weight: float
    alpha: float  # fixed, or where learning starts
    beta: float
    learn_alpha: bool
    learn_beta: bool
    rounds: int  # a power of two
    seed: int
    settling: int = 0  # Gibbs sampling learns α from this sweep on, and β from twice it
    spare_topics: int = 0  # that Gibbs sampling starts with, and merges away before it learns α
    momentum_sweeps: int = 0  # how many of its first sweeps have momentum
    carried: bool = False  # whether the fit goes on from an earlier model's

    @property
    def tokens(self) -> int:
        return sum(self.shard_tokens)


@dataclass(frozen=True)
class Host:
    """What a process lends an engine. None of it changes the result."""

    threads: int = 1
    each: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] = map  # perhaps in parallel
    zeros: Callable[[int, Any], Array] = np.zeros  # for arrays as long as the corpus; perhaps backed by a file


@dataclass(frozen=True)
class Estimate:
    """The corpus-wide parameters, with counts averaged over sweeps."""

    word_counts: Array  # float32[V, K]
    slice_counts: Array  # float64[T + 1, K]
    alpha: Array
    beta: float
    psi: Array


class Engine(Protocol[Local, Globals, Delta]):
    """A mapper holds the `Local` state of some shards, and a reducer the `Globals`.

    A `Delta` is a named tuple of integer arrays, and all else that passes between them is `Arrays` of integers that
    add up, so the result never depends on how shards or threads divide the work.
    """

    problem: Problem

    def load(self, shards: Sequence[int], fetch: Callable[[int], Documents], host: Host) -> Local:
        """The state before the first sweep."""

    def save(self, local: Local, shard: int) -> Arrays:
        """What training has changed in one shard."""

    def restore(self, local: Local, shard: int, saved: Arrays) -> None: ...

    def tally(self, local: Local) -> Arrays:
        """These shards' part of the totals. Called once, after any `restore`."""

    def start(self, totals: Arrays, parameters: Arrays | None) -> Globals:
        """The globals, from every mapper's tally and, when resuming, the saved `parameters`."""

    def sweeping(self, local: Local | None, globals: Globals, sweep: int) -> AbstractContextManager[None]:
        """Whoever holds the globals does a sweep's rounds inside this. A reducer has no `Local`."""

    def map(self, local: Local, globals: Globals, sweep: int, round: int, thread: int) -> Delta:
        """Do one round against unchanging globals. All the host's threads call this at once, and get one delta."""

    def reduce(self, globals: Globals, delta: Delta, thread: int) -> None:
        """Add a round's delta. All the host's threads call this at once."""

    def measure(self, local: Local) -> Arrays:
        """These shards' part of the statistics that `refit` takes."""

    def refit(self, globals: Globals, sweep: int, statistics: Arrays | None) -> float | None:
        """Update the parameters after a sweep. Given statistics, learn the priors too and return the fit."""

    def average(self, globals: Globals) -> None:
        """Count the present sweep in the estimate."""

    def parameters(self, globals: Globals) -> Arrays:
        """What a tally cannot give back."""

    def estimate(self, globals: Globals) -> Estimate: ...

    def read_out(self, globals: Globals, shard: Documents, samples: Sequence[Arrays]) -> tuple[SparseRows, SparseRows]:
        """Mean tokens by topic for each document and each byline, from states that `save` gave."""
