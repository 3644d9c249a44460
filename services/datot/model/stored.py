"""One open version of a model: its manifest, its arrays, and what follows directly from them."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from datot.arrays import Array, Strings
from datot.corpus.time_axis import TimeAxis
from datot.errors import DamagedModelError, InputError
from datot.model.parts import Part
from datot.model.records import Grid
from datot.model.users import Users
from datot.model.versions import read_manifest, version_store
from datot.store import MissingKeyError, Store

if TYPE_CHECKING:
    from datot.text.tokenizer import Tokenizer

PARTS = {"topics": "serving/topics.bin", "users": "serving/users.bin", "documents": "documents/documents.bin"}
LABEL_WORDS = 3


class Stored:
    def __init__(self, location: Store, number: int) -> None:
        self.location, self.number, self.store = location, number, version_store(location, number)
        self.manifest = read_manifest(self.store)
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

    def word_probabilities(self, words: Any) -> Array:
        """p(word | topic) as [words, K]."""
        beta = self.manifest["beta"]
        counts = self.tables["word_counts"][words].astype(np.float64)
        return np.asarray((counts + beta) / (self.tables["topic_totals"][:] + self.manifest["words"] * beta))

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

    def _label(self, words: list[int]) -> str:
        """The first few words, less those that repeat another ("network", "networks", "neural network")."""
        chosen: list[str] = []
        for word in (self.vocabulary[number] for number in words if number >= 0):
            if not any(_overlap(word, other) for other in chosen):
                chosen.append(word)
                if len(chosen) == LABEL_WORDS:
                    break
        return ", ".join(chosen) or "(empty)"


def _overlap(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short in long.split() or long in (f"{short}s", f"{short}es")
