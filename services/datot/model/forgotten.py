"""Whom a model's location has forgotten."""

from collections.abc import Iterable
from contextlib import suppress

from datot.corpus.corpus import Corpus
from datot.corpus.ledger import Ledger
from datot.errors import InputError, StoreError
from datot.model.versions import STATE, kept_versions, version_store
from datot.store import AccessError, MissingKeyError, Store

OUTLIVING = "forgotten.txt"


def forgotten_by(location: Store, version: int) -> frozenset[str]:
    """A version's seals. One without its state has none, and a damaged one must not stop its own replacement."""
    state = version_store(location, version).child(STATE)
    try:
        return frozenset(Corpus.open(state.child("corpus")).ledger.forgotten if state.names() else ())
    except AccessError:
        raise
    except StoreError:
        return frozenset()


def forgotten_at(location: Store) -> frozenset[str]:
    """The seals of all kept versions, if there is a model, and those that outlived theirs."""
    seals: set[str] = set()
    with suppress(MissingKeyError):
        seals.update(bytes(location.get(OUTLIVING)).decode().split())
    with suppress(InputError):
        seals.update(seal for version in kept_versions(location) for seal in forgotten_by(location, version))
    return frozenset(seals)


def require_no_more_forgotten(location: Store, seals: Iterable[str]) -> None:
    """What was made before a `forget` may have its users."""
    if forgotten_at(location).difference(seals):
        raise InputError(f"{location} has forgotten users since this began, so nothing was published: run it again")


def keep_forgotten_out(location: Store, users: Iterable[str]) -> list[str]:
    """Refuse a model from elsewhere that has a forgotten user. It lacks the seals, so they are kept beside it."""
    ledger = Ledger().forgetting(forgotten_at(location))
    if not ledger.forgotten:
        return []
    if any(map(ledger.has_forgotten, users)):
        raise InputError(
            f"this model has users whom {location} has forgotten: "
            "forget them here too, or train into that location with out=, which leaves them out"
        )
    location.put(OUTLIVING, "\n".join(ledger.forgotten).encode())
    return ledger.forgotten
