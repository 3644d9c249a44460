"""The users whom a report mentions. All else refers to them by number, so this alone decides who is named."""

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

    def withhold_from(self, topics: list[dict[str, Any]]) -> None:
        """A path such as /home/ann turns a visitor's name into a word."""
        names = {user.casefold() for user in self._numbers}

        def masked(word: str) -> str:
            return WITHHELD if word.casefold() in names else word

        for topic in topics:
            topic["label"] = ", ".join(map(masked, topic["label"].split(", ")))
            for row in (*topic["words"], *topic["distinctive"]):
                row[0] = masked(row[0])
