"""`datot.update`: add new logs or documents to a model, whose topics keep their numbers and meaning."""

from dataclasses import fields
from typing import Any

from datot.corpus.corpus import Corpus
from datot.corpus.ledger import remembered
from datot.corpus.reading.events import EventReader
from datot.corpus.revise import Changes
from datot.errors import InputError
from datot.model.forgotten import forgotten_at
from datot.model.model import Model, load
from datot.model.versions import check_writable
from datot.options import Options, ReadOptions, UpdateOptions
from datot.store import Location, Store
from datot.training.revision import Notify, Prepared, finish_revision, prepare_revision, same_location


def update(
    model: Model | Location,
    source: Any = None,
    *,
    out: Location | None = None,
    progress: bool | None = None,
    notify: Notify = lambda _: None,
    **options: Any,
) -> Model:
    """Add a source that `datot.read` takes, and return the version that is published in `out`, or else in place.

    The options are those of `datot update`, with _ for -. `notify` is told what was added, skipped and dropped.
    An interrupted call resumes when it is repeated.
    """
    known = [option.name for option in fields(UpdateOptions)]
    if unknown := sorted(options.keys() - known):
        raise InputError(f"update has no option {unknown[0]}; it has {', '.join(known)}")
    model = model if isinstance(model, Model) else load(model)
    store = model.stored.location if out is None else Store(out)
    check_writable(store)  # Before the reading, which may be long.
    prepared = prepare_update(model, source, UpdateOptions(**options), Store.temporary(), store, notify)
    if prepared is None:
        notify("There is nothing new, so the model is as it was.")
        return model if out is None or same_location(store, model.stored.location) else model.save(out)
    notify(f"Updating {model.stored.topics:,} topics on {prepared.corpus}.")
    return finish_revision(model, prepared, store, progress, notify)


def prepare_update(
    model: Model, source: Any, options: UpdateOptions, work: Store, out: Store, notify: Notify
) -> Prepared | None:
    if isinstance(source, Corpus):
        raise InputError("update reads with the model's own tokenizer: give it the files or rows, not a corpus")
    if source is None and not options.window:
        raise InputError("update needs an input to add, or a window to drop older documents by")

    def changes(earlier: Corpus) -> Changes:
        if options.min_users and not earlier.from_urls:
            raise InputError("--min-users is for URLs; for text, use --min-count")
        reading = ReadOptions(**earlier.ledger.reading | remembered(options))
        events = None if source is None else EventReader(source, reading, earlier.ledger)
        return Changes(reading, events, options.window, forgotten_at(out))

    return prepare_revision(model, changes, Options(sweeps=options.sweeps, threads=options.threads), work, out, notify)
