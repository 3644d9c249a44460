"""A trained model: its tables, its answers, and saving and loading it."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from google.protobuf.message import Message

from datot.arrays import Array, Strings
from datot.errors import InputError
from datot.model import answers
from datot.model.answers.infer import text_topics
from datot.model.answers.interests import user_profiles
from datot.model.questions import Questions, Time, text_in, time_in, user_in
from datot.model.stored import PARTS, Stored
from datot.model.versions import (
    Manifest,
    add_version,
    check_writable,
    current_version,
    read_state,
    repeat_version,
    unless_void,
)
from datot.store import Location, Store

if TYPE_CHECKING:
    from datot.model.evaluation.results import Comparison, Evaluation
    from datot.model.report.page import Report

LONGEST_NAME = 100


def load(path: Location | Store, version: int | None = None) -> "Model":
    """Open the model in a folder or bucket: its current version, or an earlier one that is still kept."""
    store = path if isinstance(path, Store) else Store(path)
    return Model(store, current_version(store) if version is None else unless_void(store, version))


class Model(Questions):
    """One version of a model. It never changes, and any number of threads may ask it questions."""

    def __init__(self, location: Store, version: int) -> None:
        self.stored = Stored(location, version)
        self.held_out: Comparison | None = None  # From `fit`, if it held documents out. It is not saved.

    def __repr__(self) -> str:
        manifest = self.stored.manifest
        sizes = ", ".join(f"{manifest[noun]:,} {noun}" for noun in ("documents", "users", "words"))
        return f"<Model: {manifest['options']['model']}, {self.stored.topics} topics, {sizes}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model itself, without its state, since its folder may be a temporary one."""
        files = {key: b"".join(self.stored.parts[name].chunks()) for name, key in PARTS.items()}
        return _unpickled, (self.stored.manifest, files)

    def __deepcopy__(self, _: Any) -> "Model":
        """scikit-learn copies its estimators' parameters for every fold."""
        return self

    @property
    def version(self) -> int:
        return self.stored.number

    @property
    def fingerprint(self) -> str:
        """A hash of the learned parameters alone."""
        return str(self.stored.manifest["fingerprint"])

    @property
    def vocabulary(self) -> Sequence[str]:
        return _Names(self.stored.vocabulary.starts, self.stored.vocabulary.utf8)

    @cached_property
    def users(self) -> Sequence[str]:
        part = self.stored.users.part
        return _Names(part["name_starts"][:], part["name_utf8"][:])

    @cached_property
    def topic_words(self) -> Array:
        """p(word | topic) as K x V."""
        return _read_only(self.stored.word_probabilities(slice(None)).T)

    @cached_property
    def user_topics(self) -> Array:
        """Every user's overall profile, as users x K."""
        stored = self.stored
        profiles = np.empty((len(stored.users), stored.topics))
        for users in stored.users.batches():
            profiles[users] = stored.profiles(stored.users.counts(users))
        return _read_only(profiles)

    def user_profiles(self, users: Iterable[Any], at: Time = None) -> Array:
        """`interests` for each user, as users x K. An unknown user has the population's profile."""
        names = list(map(user_in, [users] if isinstance(users, str) else users))
        return user_profiles(self.stored, names, time_in(at))

    def text_topics(self, texts: Iterable[str]) -> Array:
        """`infer` for each text, as texts x K."""
        return text_topics(self.stored, map(text_in, [texts] if isinstance(texts, str) else texts))

    def evaluate(self, source: Any, **options: Any) -> "Evaluation":
        """Score the model on a source that `datot.read` takes. The reading options default to the model's own."""
        from datot.model.evaluation.sources import evaluate

        return evaluate(self, source, options)

    def ask(self, method: str, request: Message) -> Any:
        return answers.answer(self.stored, method, request)

    def ask_serialized(self, method: str, request: Message) -> bytes:
        """A method's one reply as it goes on the wire. For profiles, this is faster than `ask`."""
        return answers.serialized_answer(self.stored, method, request)

    def verify(self, *, state: bool = True) -> None:
        """Check every byte now, instead of as it is read. Raises DamagedModelError, which names the file."""
        for part in self.stored.parts.values():
            part.verify()
        if state:
            read_state(self.stored.store, self.stored.manifest)

    def warm_up(self) -> None:
        """Check all but the state, and load the compiled kernels, so that no later question waits for either."""
        self.verify(state=False)
        answers.warm_up(self.stored)

    def state(self) -> Store:
        """What training saved to carry on from, checked: `corpus/` and `assignments/`."""
        if not read_state(self.stored.store, self.stored.manifest):
            raise InputError(f"{self.stored.location} was saved without its state, so it can only answer questions")
        return self.stored.store.child("state")

    def save(self, path: Location, *, state: bool = True) -> "Model":
        """Publish this model as the next version at `path`, and return it there.

        Without its state, which holds the whole corpus, it answers every question but cannot be updated.
        """
        from datot.model.forgotten import keep_forgotten_out, require_no_more_forgotten

        def write(version: Store) -> Manifest:
            for name, key in PARTS.items():
                version.put_chunks(key, self.stored.parts[name].chunks(), self.stored.manifest["parts"][name]["bytes"])
            if state:
                read_state(self.stored.store, self.stored.manifest, version.put)
            return self.stored.manifest

        location = Store(path)
        check_writable(location)
        seals = keep_forgotten_out(location, self.users)
        return Model(location, add_version(location, write, lambda: require_no_more_forgotten(location, seals)))

    def export(self, out: str | PathLike[str], format: str = "parquet") -> list[Path]:
        """Write the model's tables into a folder as "parquet" or "csv", and return the files."""
        from datot.model.export import export

        return export(self.stored, out, format)

    def report(
        self,
        *,
        title: str = "",
        note: str = "",
        names: bool | None = None,
        users: int | None = None,
        include: Iterable[str] = (),
    ) -> "Report":
        """One HTML page, which shows itself in a notebook and has `save(path)`.

        `users` is how many users get a page, besides those in `include`. A log's visitors are named only with `names`.
        """
        from datot.model.report.contents import contents
        from datot.model.report.page import Report

        return Report(contents(self, title, note, names, users, include))

    def to_pyldavis(self, **options: Any) -> Any:
        """The model as `pyLDAvis.display` and `pyLDAvis.save_html` take it. Options go to `pyLDAvis.prepare`."""
        from datot.model.report.ldavis import prepared

        return prepared(self, options)

    def name_topics(self, names: Mapping[int, str]) -> "Model":
        """Publish a version in which topics have these names, and return it. An empty name restores the label."""
        given = dict(self.stored.manifest["names"])
        for topic, name in names.items():
            if not isinstance(name, str) or len(name) > LONGEST_NAME or not name.isprintable():
                raise InputError(f"a topic's name is one line of at most {LONGEST_NAME} characters")
            given[str(self.stored.require_topic(topic, even_hidden=True))] = name.strip()
        return self._edit({"names": {topic: name for topic, name in given.items() if name}})

    def hide_topics(self, topics: Iterable[int], *, undo: bool = False) -> "Model":
        """Publish a version whose answers leave these topics out, or with `undo` show them again, and return it."""
        chosen = {int(self.stored.require_topic(topic, even_hidden=True)) for topic in topics}
        hidden = set(self.stored.manifest["hidden"])
        return self._edit({"hidden": sorted(hidden - chosen if undo else hidden | chosen)})

    def reinstate(self, current: int) -> "Model":
        """The last step of `datot.rollback`: publish this version again, after the one that is current."""
        self.verify()
        return self._edit({}, current)

    def _edit(self, changes: Manifest, current: int | None = None) -> "Model":
        location, manifest, after = self.stored.location, self.stored.manifest, current or self.version
        return Model(location, repeat_version(location, self.version, manifest, changes, PARTS.values(), after))


class _Names(Strings):
    """Strings that compare and print as a list does."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Strings) and len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        return repr(self[:20]) if len(self) <= 20 else f"{repr(self[:20])[:-1]}, … {len(self):,} in all]"


def _unpickled(manifest: Manifest, files: dict[str, bytes]) -> Model:
    def write(version: Store) -> Manifest:
        for key, data in files.items():
            version.put(key, data)
        return manifest

    location = Store.temporary()
    return Model(location, add_version(location, write))


def _read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array
