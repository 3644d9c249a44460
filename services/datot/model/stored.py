"""One open version of a model: its manifest, its arrays, and what follows directly from them."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from datot.arrays import Array, Strings
from datot.corpus.time_axis import TimeAxis
from datot.errors import DamagedModelError, DatotError, InputError, NotFoundError
from datot.model.fold_in import Topics
from datot.model.parts import Part
from datot.model.profiles import profile_weights
from datot.model.records import Grid
from datot.model.users import Users
from datot.model.versions import MANIFEST, read_manifest, version_store
from datot.store import MissingKeyError, Store

if TYPE_CHECKING:
    from datot.text.tokenizer import Tokenizer

PARTS = {"topics": "serving/topics.bin", "users": "serving/users.bin", "documents": "documents/documents.bin"}
LABEL_WORDS = 3
WHOLE_SHARE = 65_535  # A topic's share of a document is kept in 16 bits.


class Stored:
    def __init__(self, location: Store, number: int) -> None:
        self.location, self.number, self.store = location, number, version_store(location, number)
        self.manifest = read_manifest(self.store)
        try:
            self._open()
        except DatotError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise DamagedModelError(f"{self.store}/{MANIFEST}", f"it does not describe a model: {error!r}") from error

    def _open(self) -> None:
        self.parts: dict[str, Part] = {}
        for name, key in PARTS.items():
            try:
                self.parts[name] = Part(self.store, key, self.manifest["parts"][name])
            except MissingKeyError as error:
                raise DamagedModelError(f"{self.store}/{key}", "it is missing") from error
        self.tables, self.documents = self.parts["topics"], self.parts["documents"]
        self.axis = TimeAxis.from_json(saved) if (saved := self.manifest["time_axis"]) else None
        self.alpha, self.psi, self.population = (self.tables[name][:] for name in ("alpha", "psi", "population"))
        self.topics = len(self.alpha)
        self.users = Users(self.parts["users"], Grid(self.topics, len(self.axis or ()) + 1))
        self.smoothing: float = self.manifest["profiles"]["smoothing"]
        self.visible = np.ones(self.topics, bool)
        self.visible[self.manifest["hidden"]] = False
        self.alpha_sum = float(self.alpha.sum())
        # What the answers keep between questions.
        self.compiled: Any = None
        self.seconds_uncompiled = 0.0
        self.times_asked: dict[str, tuple[Array, bytes]] = {}
        self.adoptions: dict[int, tuple[Array, ...]] = {}

    @property
    def half_life(self) -> float:
        """In the time axis's units."""
        edges = self.require_axis().edges
        return float(self.manifest["profiles"]["half_life"] * (edges[-1] - edges[0]))

    @cached_property
    def slice_counts(self) -> Array:
        """Tokens as [T + 1, K]. The last row is for documents with no time."""
        return np.asarray(self.tables["slice_counts"][:])

    @cached_property
    def topic_tokens(self) -> Array:
        return np.asarray(self.slice_counts.sum(axis=0))

    @cached_property
    def vocabulary(self) -> Strings:
        return Strings(self.tables["word_starts"][:], self.tables["word_utf8"][:])

    @cached_property
    def word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary)}

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from datot.text.tokenizer import Tokenizer

        return Tokenizer.from_json(json.loads(self.tables["tokenizer"][:].tobytes()))

    @cached_property
    def labels(self) -> list[str]:
        """Each topic's name if it was given one, or else its most distinctive words."""
        candidates = self.tables["distinctive_words"][:][:, : 3 * LABEL_WORDS].tolist()
        names: dict[str, str] = self.manifest["names"]
        return [names.get(str(topic)) or self._label(words) for topic, words in enumerate(candidates)]

    @cached_property
    def word_scale(self) -> Array:
        """1 / (n_k + Vβ)."""
        return np.asarray(1 / (self.tables["topic_totals"][:] + self.manifest["words"] * self.manifest["beta"]))

    @property
    def folding(self) -> Topics:
        return Topics(self.tables["word_counts"], np.float32(self.manifest["beta"]), self.word_scale.astype(np.float32))

    def closeness(self, users: Array | slice = slice(None)) -> Array:
        """Some users' `closeness_factors`, by default all."""
        return np.asarray(self.users.part["closeness"][users])

    def profiles(self, counts: Array) -> Array:
        """The profile of each row of tokens by topic."""
        return profile_weights(counts, counts.sum(axis=-1, keepdims=True), self.population, self.smoothing)

    def word_probabilities(self, words: Any) -> Array:
        """p(word | topic) as [words, K]."""
        return np.asarray(
            (self.tables["word_counts"][words].astype(np.float64) + self.manifest["beta"]) * self.word_scale
        )

    def require_topic(self, topic: int, *, even_hidden: bool = False) -> int:
        if not 0 <= topic < self.topics:
            raise InputError(f"there is no topic {topic}: the model's topics are 0 to {self.topics - 1}")
        if not self.visible[topic] and not even_hidden:
            raise InputError(f"topic {topic} is hidden; `datot hide MODEL {topic} --undo` shows it again")
        return topic

    def require_axis(self) -> TimeAxis:
        if self.axis is None:
            raise InputError("this needs times, and the model's data had none: train it with --time COL")
        return self.axis

    def require_users(self) -> Users:
        if not self.manifest["users"]:
            raise InputError("this needs users, and the model's data had none: train it with --user COL")
        return self.users

    def require_user(self, name: str) -> int:
        user = self.require_users().find(self.users.spelling(name))
        if user is None:
            raise NotFoundError(f"the model has no user {quoted(name)}")
        return user

    def _label(self, words: list[int]) -> str:
        """The first few words, less those that repeat another ("network", "networks", "neural network")."""
        chosen: list[str] = []
        for word in (self.vocabulary[number] for number in words if number >= 0):
            if not any(_overlap(word, other) for other in chosen):
                chosen.append(word)
                if len(chosen) == LABEL_WORDS:
                    break
        return ", ".join(chosen) or "(empty)"


def quoted(text: str) -> str:
    """A request's text, short enough for a message."""
    return repr(text if len(text) <= 100 else f"{text[:100]}…")


def _overlap(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short in long.split() or long in (f"{short}s", f"{short}es")
