"""`datot.forget`: publish a model without some users, and delete everything that still has them."""

from collections.abc import Iterable, Sequence
from itertools import chain

from datot.corpus.corpus import Corpus
from datot.corpus.names import clean_name, hashed
from datot.corpus.revise import Changes
from datot.errors import InputError, NotFoundError
from datot.model.model import Model, load
from datot.model.stored import PARTS
from datot.model.versions import keep_only, kept_versions
from datot.options import Options, ReadOptions
from datot.store import Location, Store
from datot.training.checkpoints import CHECKPOINTS
from datot.training.revision import Notify, Prepared, finish_revision, prepare_revision

MOST_NAMED = 5


def forget(
    model: Model | Location | Store,
    users: str | Iterable[str],
    *,
    even_unknown: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    notify: Notify = lambda _: None,
) -> Model:
    """Take users out of the current version at a model's location, and return the only version that is then left.

    Later updates skip these users. One whom no kept version knows is refused as a likely slip, unless `even_unknown`.
    If the call is interrupted, repeat it.
    """
    current = load(model.stored.location if isinstance(model, Model) else model)
    location = current.stored.location
    if prepared := prepare_forgetting(current, users, even_unknown, threads, Store.temporary(), notify):
        current = finish_revision(current, prepared, location, progress, notify)
    else:
        notify("These users are forgotten already.")
    version = keep_only(location, current.version, PARTS.values())
    location.clear(CHECKPOINTS)
    return Model(location, version)


def prepare_forgetting(
    current: Model, users: str | Iterable[str], even_unknown: bool, threads: int | None, work: Store, notify: Notify
) -> Prepared | None:
    location = current.stored.location
    listed = users if isinstance(users, Iterable) and not isinstance(users, str) else [users]
    typed = list(map(str, listed))
    try:
        "".join(typed).encode()
    except UnicodeEncodeError:
        raise InputError("forget needs users' names in UTF-8") from None
    if not typed or not all(map(clean_name, typed)):
        raise InputError("forget needs the names of users, and none may be empty")

    def changes(earlier: Corpus) -> Changes:
        ledger = earlier.ledger
        # Authors' names are tidied as they are read. A log's visitors are not, but sessions and keys are hashed.
        names = [(name.strip(), hashed(name.strip())) if earlier.from_urls else (clean_name(name),) for name in typed]
        leaving = [spellings for spellings in dict.fromkeys(names) if not any(map(ledger.has_forgotten, spellings))]
        if not even_unknown:
            _refuse_unknown(location, leaving)
        return Changes(ReadOptions(**ledger.reading), forgotten=ledger.seals(chain.from_iterable(leaving)))

    return prepare_revision(current, changes, Options(threads=threads), work, location, notify)


def _refuse_unknown(location: Store, names: Sequence[tuple[str, ...]]) -> None:
    """Each name comes as it was typed, and in any other form in which it may be stored."""
    for version in reversed(kept_versions(location)):
        if names:
            users = Model(location, version).stored.users
            names = [spellings for spellings in names if all(users.find(name) is None for name in spellings)]
    if names:
        shown = ", ".join(repr(spellings[0]) for spellings in names[:MOST_NAMED]) + ", ..." * (len(names) > MOST_NAMED)
        raise NotFoundError(
            f"the model has no user {shown}, so nobody was forgotten. If that is no slip, --even-unknown forgets the "
            "rest and keeps these out of later updates too"
        )
