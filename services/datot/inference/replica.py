"""What mappers and reducers need from an engine, to keep copies of its globals equal across processes."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from datot.arrays import Array, Arrays

Globals = TypeVar("Globals", contravariant=True)
Delta = TypeVar("Delta", contravariant=True)


class Changes(Protocol):
    """Flat integers. Whoever takes a slice zeroes it, which readies it for the next round."""

    def __len__(self) -> int: ...
    def __getitem__(self, cells: slice, /) -> Array: ...


class Replica(Protocol[Globals, Delta]):
    """Adding every mapper's `changes` to the `tables` does what `Engine.reduce` does in one process."""

    def blank_tally(self) -> Arrays:
        """Zeros in the shape of `Engine.tally`."""

    def blank_statistics(self) -> Arrays:
        """Zeros in the shape of `Engine.measure`."""

    def gather(self, delta: Delta, thread: int) -> None:
        """Net out a round's delta. All the host's threads call this at once."""

    def changes(self, delta: Delta) -> Sequence[Changes]:
        """What the round adds to each table, once it is gathered."""

    def tables(self, globals: Globals) -> Sequence[Array]:
        """The flat counts, ready for a round's changes."""

    def factors(self, globals: Globals) -> Array:
        """What `Engine.refit` has decided, as float64."""

    def adopt(self, globals: Globals, sweep: int, factors: Array) -> None:
        """Stand in for `Engine.refit`, given its result elsewhere. The factors are finite and not negative."""
