"""The tokenizer that a model stores."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Tokenizer:
    kind: str = "whitespace"

    def tokens(self, text: str) -> list[str]:
        return text.split()

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(**saved)
