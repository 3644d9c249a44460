"""The tokenizer that a model stores: text to *words*, each word to a *term*, and terms to *tokens*."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from datot.text.stemming import stem
from datot.text.words import GAP, split_words

_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)$")
_ELISION = re.compile(r"^(?:[cdjlmnst]|\w*qu|un|\w{1,3}ll|quest)'")
_ELIDING_LANGUAGES = frozenset({"ca", "fr", "it"})


@dataclass(frozen=True)
class Tokenizer:
    """Holds its stop words and phrases itself, so that a newer word list cannot change a saved model's answers."""

    kind: str = "words"  # or "whitespace", or "urls" for a corpus that was read from URLs
    languages: tuple[str, ...] = ()  # the main one first
    stop_words: frozenset[str] = field(default=frozenset(), repr=False)
    stem: bool = False
    forms: Mapping[str, str] = field(default_factory=dict, repr=False)  # how a stem is shown
    phrases: frozenset[str] = field(default=frozenset(), repr=False)  # two terms and a space

    def tokens(self, text: str) -> list[str]:
        """The tokens of one text, whether or not a vocabulary has them."""
        return self._tokens(self.words(text))

    def url_tokens(self, url: str) -> list[str]:
        """The tokens of one URL, or of a path with its query."""
        from datot.text.urls import split_url

        return self._tokens(split_url(url, self.japanese))

    @property
    def japanese(self) -> bool:
        return "ja" in self.languages

    def words(self, text: str) -> list[str]:
        return text.split() if self.kind == "whitespace" else split_words(text, self.japanese)

    def _tokens(self, words: list[str]) -> list[str]:
        tokens: list[str] = []
        unpaired = GAP
        for term in map(self.term, words):
            if unpaired and (phrase := f"{unpaired} {term}") in self.phrases:
                tokens[-1:] = [phrase]
                unpaired = GAP
            else:
                unpaired = term
                if term:
                    tokens.append(term)
        return tokens

    def term(self, word: str) -> str:
        """What a word counts as: GAP for a stop word, and otherwise itself or its stem's usual form."""
        if "'" in word and self.kind != "whitespace" and word not in self.stop_words:
            word = self._without_clitics(word)
        if word in self.stop_words:
            return GAP
        if self.stem and word:
            word = stem(word, self.languages[0])
            return self.forms.get(word, word)
        return word

    def _without_clitics(self, word: str) -> str:
        word = _CLITIC.sub("", word)
        if not _ELIDING_LANGUAGES.isdisjoint(self.languages):
            word = _ELISION.sub("", word)
        if "tr" in self.languages:  # Turkish sets a name's endings off with an apostrophe.
            word = word.partition("'")[0]
        return word if len(word) > 1 else GAP

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "languages": list(self.languages),
            "stop_words": sorted(self.stop_words),
            "stem": self.stem,
            "forms": dict(sorted(self.forms.items())),
            "phrases": sorted(self.phrases),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(
            kind=saved["kind"],
            languages=tuple(saved["languages"]),
            stop_words=frozenset(saved["stop_words"]),
            stem=saved["stem"],
            forms=saved["forms"],
            phrases=frozenset(saved["phrases"]),
        )
