"""What a corpus remembers of its making, so that it can be revised later."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from datot.corpus.names import hashed
from datot.options import SourceOptions, TextOptions

# The rest of the text options live on in the tokenizer.
REMEMBERED_OPTIONS = (*(declared.name for declared in fields(SourceOptions)), "min_count", "min_users")


@dataclass(frozen=True)
class Ledger:
    reading: dict[str, Any] = field(default_factory=dict)  # the reading options that are not left to the data
    marks: list[str] = field(default_factory=list)  # of the inputs: see datot.corpus.repeats
    everywhere: list[str] = field(default_factory=list)  # words left out for being in most documents
    forgotten: list[str] = field(default_factory=list)  # users, as `_seal` gives them
    sources: dict[str, int] = field(default_factory=dict)  # how often each name was read, by its hash

    def having_read(self, names: Iterable[str]) -> Self:
        return replace(self, sources=self.sources | {key: self.sources.get(key, 0) + 1 for key in map(hashed, names)})

    def unused_name(self, name: str) -> str:
        """What a source is called in the ids of its rows. A rotated log has the same name every day."""
        return f"{name}#{times + 1}" if (times := self.sources.get(hashed(name))) else name

    def has_forgotten(self, user: str) -> bool:
        return any(_seal(user, salt) in self._forgotten for salt in self._salts)

    def seals(self, users: Iterable[str]) -> frozenset[str]:
        """What would stand for these users in `forgotten`."""
        salt = min(self._salts, default=secrets.token_hex(16))
        return frozenset(_seal(user, salt) for user in users)

    def forgetting(self, seals: Iterable[str]) -> Self:
        """The seals may be another ledger's."""
        return replace(self, forgotten=sorted({*self.forgotten, *seals}))

    @cached_property
    def _forgotten(self) -> frozenset[str]:
        return frozenset(self.forgotten)

    @cached_property
    def _salts(self) -> set[str]:
        return {seal.partition(":")[0] for seal in self.forgotten}


def _seal(user: str, salt: str) -> str:
    """A hash of a user's id. The salt keeps it from being looked up in a table, or matched with another model's."""
    return f"{salt}:{hashlib.blake2b(user.encode(), digest_size=16, key=salt.encode()).hexdigest()}"


def remembered(options: TextOptions | SourceOptions) -> dict[str, Any]:
    values = {name: getattr(options, name, None) for name in REMEMBERED_OPTIONS}
    if values["aliases"]:  # An update may run in another folder.
        values["aliases"] = str(Path(values["aliases"]).expanduser().resolve())
    return {name: value for name, value in values.items() if value is not None}
