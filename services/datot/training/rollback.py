"""`datot.rollback`: publish an earlier version again."""

from datot.errors import InputError
from datot.model.forgotten import forgotten_by
from datot.model.model import Model, load
from datot.model.versions import content_of, kept_versions
from datot.store import Location, Store


def rollback(model: Model | Location | Store, to: int | None = None) -> Model:
    """Publish the previous version, or version `to`, as the next one, and return it. Forgotten users stay forgotten."""
    location = (
        model.stored.location if isinstance(model, Model) else model if isinstance(model, Store) else Store(model)
    )
    kept = kept_versions(location)
    if to is None:
        to = _previous(location, kept)
    elif to not in kept[:-1]:
        earlier = ", ".join(map(str, kept[:-1])) or "none"
        raise InputError(f"{location} has no earlier version {to}: it is at version {kept[-1]}, and keeps {earlier}")
    forgotten = forgotten_by(location, to)
    for later in kept[kept.index(to) + 1 :]:
        if not forgotten_by(location, later) <= forgotten:
            raise InputError(
                f"version {to} has users whom version {later} has forgotten, so it cannot come back; "
                "run that `datot forget` again to finish deleting it"
            )
    return load(location, to).reinstate(kept[-1])


def _previous(location: Store, kept: list[int]) -> int:
    """After a rollback, this is the version before the one that came back, and not the one that was rejected."""
    contents = [content_of(location, version) for version in kept]
    first = contents.index(contents[-1])
    if first == 0:
        choice = f"; --to chooses among {', '.join(map(str, kept[:-1]))}" if kept[:-1] else ""
        raise InputError(f"{location} keeps nothing older than what its version {kept[-1]} holds{choice}")
    return kept[first - 1]
