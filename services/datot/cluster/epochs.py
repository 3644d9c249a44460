"""Epochs are numbered keys in the master's state. Whoever created the highest one leads."""

from contextlib import suppress

from datot.errors import DatotError, StoreError
from datot.store import Store

_FOLDER = "epochs"


class EpochOverError(DatotError):
    """The work belongs to an attempt that has been given up."""

    def __init__(self, reason: str = "a later epoch has begun") -> None:
        super().__init__(reason)


def latest_epoch(state: Store) -> int:
    return max(_epochs(state), default=0)


def claim_epoch(state: Store, number: int, claimant: bytes) -> bool:
    key = f"{_FOLDER}/{number:012}"
    # A write whose reply was lost is repeated, and then finds itself.
    if not state.create(key, claimant) and (latest_epoch(state) != number or state.get(key) != claimant):
        return False
    epochs = _epochs(state)
    with suppress(StoreError):
        for old in epochs[:-2]:
            state.delete(f"{_FOLDER}/{old:012}")
    return epochs[-1] == number  # The key may have been free only because it was old.


def _epochs(state: Store) -> list[int]:
    return [int(name) for name in state.names(_FOLDER) if name.isdecimal()]
