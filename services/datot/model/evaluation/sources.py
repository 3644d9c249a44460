"""`Model.evaluate`: reading a source as the model's own data was read."""

from contextlib import suppress
from dataclasses import fields
from itertools import chain
from typing import Any

from datot.corpus.corpus import Corpus
from datot.corpus.encoding import encode_events
from datot.corpus.ledger import Ledger
from datot.corpus.reading.events import EventReader
from datot.corpus.repeats import Repeats
from datot.errors import InputError
from datot.model.evaluation.documents import Documents
from datot.model.evaluation.measures import measure
from datot.model.evaluation.results import Evaluation
from datot.model.model import Model
from datot.options import SourceOptions


def evaluate(model: Model, source: Any, options: dict[str, Any]) -> Evaluation:
    return measure(model.stored, *read_documents(model, source, options))


def read_documents(model: Model, source: Any, options: dict[str, Any]) -> tuple[Documents, list[str]]:
    """With the notices for the user."""
    known = [declared.name for declared in fields(SourceOptions)]
    if unknown := sorted(options.keys() - known):
        raise InputError(f"evaluate has no option {unknown[0]}; it has {', '.join(known)}")
    if isinstance(source, Corpus):
        raise InputError("evaluate reads with the model's own tokenizer: give it the files or rows, not a corpus")
    stored, ledger, repeats = model.stored, Ledger(), Repeats()
    with suppress(InputError):  # A model may be shared without its state.
        ledger = Corpus.open(model.state().child("corpus")).ledger
    remembered = {name: value for name, value in ledger.reading.items() if name in known}
    reader = EventReader(source, SourceOptions(**remembered | options))

    batches = chain.from_iterable(map(repeats.recorded, reader.files()))
    first = [batch] if (batch := next(batches, None)) else []
    if first and (reader.content == "url") != (stored.tokenizer.kind == "urls"):
        had, flag = ("text", "--text") if reader.content == "url" else ("URLs", "--url")
        raise InputError(f"the model was trained on {had}, and this input is not: name the column with {flag}")
    documents = Documents.of(stored, encode_events(chain(first, batches), stored.tokenizer, stored.vocabulary))
    notes = reader.notices()
    if not set(ledger.marks).isdisjoint(repeats.marks):
        notes.append("The model was trained on this input, so these figures flatter it: use new data, or --holdout.")
    return documents, notes
