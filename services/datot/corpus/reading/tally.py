"""What reading a source found. Sources are read apart, maybe by different processes, and their tallies added up."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self, SupportsInt

from datot.corpus.reading.limits import MAX_BAD_SHARE
from datot.errors import InputError

EMPTY = "Empty rows skipped"
CUT = "Cut last lines skipped"
SHOWN = 5
FEW_ADDRESSES = 5


@dataclass
class Tally:
    events: int = 0
    bad: int = 0
    left_out: dict[str, int] = field(default_factory=dict)  # readable requests, by the reason
    counts: dict[str, int] = field(default_factory=dict)  # whatever else is worth a number, by its notice
    problems: list[tuple[str, int, str]] = field(default_factory=list)  # the first few: place, line, cause
    remarks: list[str] = field(default_factory=list)
    contents: dict[str, str] = field(default_factory=dict)  # "text" or "url", and the first source that holds it
    time_kinds: dict[str, str] = field(default_factory=dict)  # likewise
    settled: dict[str, list[str]] = field(default_factory=dict)  # the values that the data gave to an option
    addresses: dict[str, int] = field(default_factory=dict)  # the busiest, with lower bounds of their events

    def count(self, notice: str, number: SupportsInt = 1) -> None:
        _add(self.counts, {notice: int(number)})

    def leave_out(self, reason: str, number: SupportsInt) -> None:
        _add(self.left_out, {reason: int(number)})

    def remark(self, notice: str) -> None:
        if notice not in self.remarks:
            self.remarks.append(notice)

    def reject(self, place: str, line: int, cause: str) -> None:
        """Count an unreadable row of this tally's one source."""
        self.bad += 1
        if len(self.problems) < SHOWN or line < self.problems[-1][1]:
            self.problems = sorted([*self.problems, (place, int(line), cause)], key=lambda found: found[1])[:SHOWN]

    def count_addresses(self, events: dict[str, int]) -> None:
        _add(self.addresses, events)
        self.addresses = dict(Counter(self.addresses).most_common(20 * FEW_ADDRESSES))

    def add(self, later: "Tally") -> None:
        """Take in the tally of the next source."""
        self.events += later.events
        self.bad += later.bad
        _add(self.left_out, later.left_out)
        _add(self.counts, later.counts)
        self.problems = [*self.problems, *later.problems][:SHOWN]
        self.remarks = list(dict.fromkeys([*self.remarks, *later.remarks]))
        self.contents = later.contents | self.contents
        self.time_kinds = later.time_kinds | self.time_kinds
        for option, values in later.settled.items():
            self.settled[option] = sorted({*self.settled.get(option, []), *values})
        self.count_addresses(later.addresses)

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        return cls(**{**saved, "problems": [tuple(problem) for problem in saved["problems"]]})

    @property
    def rows(self) -> int:
        """All but the empty ones."""
        return self.events + self.bad + sum(self.left_out.values())

    @property
    def content(self) -> str:
        if len(self.contents) > 1:
            raise InputError(
                f"{self.contents['text']} holds text and {self.contents['url']} holds URLs, "
                "and one model cannot learn from both; read them apart, or name the column with --url"
            )
        return next(iter(self.contents), "text")

    @property
    def time_kind(self) -> str | None:
        kinds = [kind for kind in ("calendar", "year", "number") if kind in self.time_kinds]
        if len(kinds) > 1 and "number" in kinds:
            raise InputError(
                f"the times in {self.time_kinds['number']} are plain numbers and those in "
                f"{self.time_kinds[kinds[0]]} are dates; say what numbers mean with --numeric-time"
            )
        return kinds[0] if kinds else None

    def check(self, may_be_empty: bool = False) -> None:
        """Refuse an input that is too damaged, has nothing usable, or whose sources do not go together."""
        if self.bad > MAX_BAD_SHARE * self.rows:
            raise InputError(
                f"{self.bad:,} of {self.rows:,} rows are unreadable, more than {MAX_BAD_SHARE:.0%}:{self._shown()}"
            )
        if not self.events and not may_be_empty:
            raise InputError("\n".join(["the input holds nothing usable: no row has a text or a URL", *self.notices()]))
        _ = self.content, self.time_kind

    def notices(self) -> list[str]:
        notices = [*self.remarks, *(f"{notice}: {number:,}" for notice, number in self.counts.items())]
        if self.left_out:
            reasons = ", ".join(f"{number:,} {reason}" for reason, number in sorted(self.left_out.items()))
            notices.append(f"Requests left out (--keep takes them in): {reasons}")
        if self.bad:
            notices.append(f"Unreadable rows skipped: {self.bad:,}{self._shown()}")
        busiest = sorted(self.addresses.values(), reverse=True)[:FEW_ADDRESSES]
        if 2 * sum(busiest) > self.events:
            notices.append(
                f"A few addresses carry most of the traffic: {sum(busiest) / self.events:.0%} comes from "
                f"{len(busiest)}. If they are proxies, name the visitor's field, as in --user X-Forwarded-For"
            )
        return notices

    def _shown(self) -> str:
        return "".join(f"\n  {place} {line}: {cause}" for place, line, cause in self.problems)


def _add(totals: dict[str, int], numbers: dict[str, int]) -> None:
    for key, number in numbers.items():
        if number:
            totals[key] = totals.get(key, 0) + number
