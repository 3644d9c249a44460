"""What a corpus remembers of its making, so that it can be revised later."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from datot.options import SourceOptions, TextOptions

# The rest of the text options live on in the tokenizer.
REMEMBERED_OPTIONS = (*(declared.name for declared in fields(SourceOptions)), "min_count", "min_users")


@dataclass(frozen=True)
class Ledger:
    reading: dict[str, Any] = field(default_factory=dict)  # the reading options that are not left to the data
    marks: list[str] = field(default_factory=list)  # of the inputs: see datot.corpus.repeats
    everywhere: list[str] = field(default_factory=list)  # words left out for being in most documents
    salt: str = ""
    forgotten: list[str] = field(default_factory=list)  # users, as `seal` gives them

    def seal(self, user: str) -> str:
        """A hash of a user's id. The salt keeps it from being looked up in a table, or matched with another model's."""
        name = user.encode(errors="surrogatepass")
        return hashlib.blake2b(name, digest_size=16, key=bytes.fromhex(self.salt)).hexdigest()

    def has_forgotten(self, user: str) -> bool:
        return self.seal(user) in self._forgotten

    @cached_property
    def _forgotten(self) -> frozenset[str]:
        return frozenset(self.forgotten)

    def forgetting(self, users: Iterable[str]) -> Self:
        salted = replace(self, salt=self.salt or secrets.token_hex(16))
        return replace(salted, forgotten=sorted({*self.forgotten, *map(salted.seal, users)}))


def remembered(options: TextOptions | SourceOptions) -> dict[str, Any]:
    values = {name: getattr(options, name, None) for name in REMEMBERED_OPTIONS}
    if values["aliases"]:  # An update may run in another folder.
        values["aliases"] = str(Path(values["aliases"]).expanduser().resolve())
    return {name: value for name, value in values.items() if value is not None}
