"""Every option of reading and training, declared once for the command line, Python and jobs."""

import math
from dataclasses import dataclass, field, fields
from datetime import timedelta
from numbers import Integral, Real
from typing import Any

from datot.errors import InputError

MAX_TOPICS = 10_000
HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class Option:
    """What an option accepts: a value of `kind` within `bounds`, or one of the words in `choices`."""

    help: str
    kind: type | None = None
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] = (-math.inf, math.inf)
    metavar: str | None = None
    bare: Any = None  # what the flag means with no value

    def checked(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and (self.kind is str or value in self.choices):
            return value
        if self.kind is str and hasattr(value, "__fspath__"):
            return str(value)
        if self.kind is bool and isinstance(value, bool):
            return value
        low, high = self.bounds
        if self.kind in (int, float) and not isinstance(value, bool):
            number: Any = value
            if isinstance(value, Integral if self.kind is int else Real) and low <= number <= high:
                return self.kind(number)
        by_kind: dict[type | None, list[str]] = {
            int: [f"a whole number from {low:,.0f} to {high:,.0f}"],
            float: [f"a number from {low:g} to {high:g}"],
            str: ["text"],
            bool: ["True", "False"],
            None: [],
        }
        raise InputError(f"{name} must be {' or '.join([*by_kind[self.kind], *self.choices])}, not {value!r}")


def option(help: str, kind: type | None = None, default: Any = None, **rules: Any) -> Any:
    """A dataclass field that is an option. A default of None means: choose from the data."""
    return field(default=default, metadata={"option": Option(help, kind, **rules)})


@dataclass(frozen=True, kw_only=True)
class Checked:
    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            value = declared.default if value is None else declared.metadata["option"].checked(declared.name, value)
            object.__setattr__(self, declared.name, value)


@dataclass(frozen=True, kw_only=True)
class SourceOptions(Checked):
    """How files and frames become events."""

    user: str | None = option("the column of authors or visitors", str, metavar="COL")
    time: str | None = option("the column of times", str, metavar="COL")
    text: str | None = option("the column of text", str, metavar="COL")
    url: str | None = option("the column of URLs, to learn from them and not from text", str, metavar="COL")
    id: str | None = option("the column of documents' ids", str, metavar="COL")
    date_order: str | None = option(
        "how to read 03/04/21 (default: as the column shows)", choices=("dmy", "mdy", "ymd")
    )
    numeric_time: str | None = option(
        "what a number in the time column is (default: by its size)", choices=("year", "epoch", "spreadsheet", "number")
    )
    author_separator: str | None = option("what parts co-authors in a cell, or none", str, metavar="TEXT")
    aliases: str | None = option("a file with rows of alias,name, to merge spellings of a name", str, metavar="FILE")
    encoding: str | None = option("of text files, such as cp1252 (default: detect)", str, metavar="NAME")
    separator: str | None = option("between a table's fields: a character, or tab (default: detect)", str, metavar="C")
    sheet: str | None = option("of a workbook (default: the one with the best header)", str, metavar="NAME")
    log_format: str | None = option("an nginx or Apache format string (default: detect)", str, metavar="FORMAT")
    keep: str | None = option("requests to keep, with commas: static, failed, robots or all", str, metavar="KINDS")

    def __post_init__(self) -> None:
        if isinstance(self.keep, list | tuple | set):
            object.__setattr__(self, "keep", ",".join(sorted(map(str, self.keep))))
        super().__post_init__()
        if self.keep and not set(self.keep.replace(",", " ").split()) <= {"static", "failed", "robots", "all"}:
            raise InputError(f"keep must list static, failed, robots or all, not {self.keep!r}")
        if self.separator not in (None, "tab", "\\t", "\t", *(chr(code) for code in range(32, 127) if code != 34)):
            raise InputError(f"separator must be one ASCII character or tab, not {self.separator!r}")
        try:
            "".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise InputError(f"{self.encoding!r} is not an encoding; try utf-8, cp1252 or utf-16") from None


@dataclass(frozen=True, kw_only=True)
class TextOptions(Checked):
    """How text becomes tokens."""

    tokenizer: str = option(
        "whitespace splits and applies no stop words or other filter", default="words", choices=("words", "whitespace")
    )
    min_count: int | None = option("drop words used fewer times", int, bounds=(1, 1e9), metavar="N")
    min_users: int | None = option(
        "drop URL words that fewer users have (default: 3 if there are 100 users)", int, bounds=(1, 1e9), metavar="N"
    )
    language: str | None = option("whose stop words to drop: en, zh,en or none (default: detect)", str, metavar="CODE")
    stop_words: str | None = option("more words to drop: a file, or a list with commas", str, metavar="WORDS")
    stem: bool = option("count a word's inflections as one word", bool, False)
    phrases: bool | None = option('join frequent pairs such as "health care" (default: on)', bool)

    def __post_init__(self) -> None:
        for name in ("language", "stop_words"):
            words = getattr(self, name)
            if isinstance(words, list | tuple | set | frozenset):
                object.__setattr__(self, name, ",".join(map(str, words)) + "," * (name == "stop_words"))
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class ReadOptions(TextOptions, SourceOptions):
    """The options of `datot.read`."""


@dataclass(frozen=True, kw_only=True)
class UpdateOptions(SourceOptions):
    """The options of `datot.update`. Those of reading replace the model's own, in later updates too."""

    min_count: int | None = option("leave out new words used fewer times", int, bounds=(1, 1e9), metavar="N")
    min_users: int | None = option("drop URL words that fewer users have", int, bounds=(1, 1e9), metavar="N")
    window: str | None = option("keep only this long before the latest time: 12h, 30d, 2y", str, metavar="LENGTH")
    sweeps: int | None = option("run exactly N (default: by the share of new data)", int, bounds=(1, 1e6), metavar="N")
    threads: int | None = option("default: all available cores", int, bounds=(1, 1024), metavar="T")

    def __post_init__(self) -> None:
        window: Any = self.window
        if isinstance(window, timedelta | Real):
            length = f"{window.total_seconds()}s" if isinstance(window, timedelta) else str(window)
            object.__setattr__(self, "window", length)
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class HoldoutOptions(Checked):
    """Which documents `datot.fit` keeps back to evaluate on."""

    holdout: float | str | None = option(
        "leave this share of the documents out of the model, and evaluate on them (with no number: 0.1)",
        float,
        choices=("random", "time"),
        bounds=(1e-6, 0.9),
        metavar="SHARE|random|time",
        bare=HELD_OUT_SHARE,
    )
    holdout_by: str | None = option(
        "random (the default), or time for the latest documents", choices=("random", "time")
    )

    def __post_init__(self) -> None:
        holdout: Any = self.holdout
        if isinstance(holdout, bool):
            object.__setattr__(self, "holdout", HELD_OUT_SHARE if holdout else None)
        super().__post_init__()
        if isinstance(self.holdout, str) and self.holdout_by not in (None, self.holdout):
            raise InputError(f"holdout is {self.holdout} and holdout_by is {self.holdout_by}: give one of them")


@dataclass(frozen=True, kw_only=True)
class Options(Checked):
    """The options of `datot.fit`."""

    topics: int | None = option("how many topics (default: to suit the data)", int, bounds=(1, MAX_TOPICS), metavar="K")
    model: str | None = option("default: chosen from the data's users and times", choices=("atot", "at", "tot", "lda"))
    engine: str = option(
        "Gibbs sampling, or variational EM for lda and for at without co-authors (default: gibbs)",
        default="gibbs",
        choices=("gibbs", "variational"),
    )
    sweeps: int | None = option("run exactly N (default: until the fit settles)", int, bounds=(1, 1e6), metavar="N")
    seed: int = option("one seed gives one model (default: 0)", int, 0, bounds=(0, 2**32 - 1), metavar="S")
    threads: int | None = option("default: all available cores", int, bounds=(1, 1024), metavar="T")
    alpha: float | str | None = option(
        "the prior of topic mixtures: a fixed value, or learn", float, choices=("learn",), bounds=(1e-4, 1e4)
    )
    beta: float | str | None = option(
        "the prior of topics' words: a fixed value, or learn", float, choices=("learn",), bounds=(1e-6, 1e4)
    )
    time_weight: float | None = option(
        "the power of the time factor; 1 is the paper's model", float, bounds=(0, 1), metavar="W"
    )
    author_weights: str = option(
        "how co-authors share a document: equally, by 1/position, or with the first and last counting double",
        default="equal",
        choices=("equal", "harmonic", "first-last"),
    )
