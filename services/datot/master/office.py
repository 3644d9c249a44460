"""What the parts of one master share."""

import threading
from dataclasses import dataclass

from datot.master.book import Book
from datot.master.leadership import Leadership
from datot.master.limits import Limits
from datot.master.roster import Roster


@dataclass(frozen=True)
class Office:
    book: Book
    roster: Roster
    leadership: Leadership
    limits: Limits
    inputs: list[str]  # the locations that jobs may read
    models: list[str]  # and those that they may write
    stopping: threading.Event

    @property
    def state(self) -> str:
        return str(self.book.state)

    def readable_by(self, job: str) -> list[str]:
        return [*self.inputs, str(self.book.uploads(job))]
