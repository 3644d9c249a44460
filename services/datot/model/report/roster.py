"""The users whom a report mentions. All else refers to them by number, so this alone decides who is named."""

import re
from collections.abc import Iterable
from typing import Any

from datot.model.report.values import shown

WITHHELD = "[name]"


class Roster:
    def __init__(self, named: bool, noun: str) -> None:
        self.named, self.noun = named, noun
        self._numbers: dict[str, int] = {}
        self.bytes = 0  # about what the names will take

    def number(self, user: str) -> int:
        if user not in self._numbers:
            self._numbers[user] = len(self._numbers)
            self.bytes += len(shown(user).encode()) + 16
        return self._numbers[user]

    def names(self) -> list[str]:
        if self.named:
            return list(map(shown, self._numbers))
        return [f"{self.noun.title()} {number + 1}" for number in self._numbers.values()]

    def withhold_from(self, topics: list[dict[str, Any]], others: Iterable[str]) -> None:
        """A path such as /home/ann turns a visitor's name into a word, and /home/ann.lee into two of one topic."""
        names = {user.casefold() for user in (*self._numbers, *others)}
        spellings = {frozenset(re.findall(r"[^\W_]+", name.partition("@")[0])) for name in names}
        for topic in topics:
            rows, label = (*topic["words"], *topic["distinctive"]), topic["label"].split(", ")
            words = {word.casefold() for word in (*label, *(row[0] for row in rows))}
            secret = (names & words).union(*filter(words.issuperset, spellings))
            topic["label"] = ", ".join(_masked(word, secret) for word in label)
            for row in rows:
                row[0] = _masked(row[0], secret)


def _masked(word: str, secret: set[str]) -> str:
    return WITHHELD if word.casefold() in secret else word
