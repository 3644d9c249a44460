"""What every format's reader is given, and what it yields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from datot.arrays import Array
from datot.corpus.reading.cells import from_arrow, from_values, select
from datot.corpus.reading.columns import Columns, choose
from datot.corpus.reading.tally import Tally
from datot.options import SourceOptions

BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Rows:
    """Rows of one source, with the cells of each role as text without nulls."""

    cells: dict[str, pa.Array]
    lines: Array

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, mask: Array) -> "Rows":
        if mask.all():
            return self
        return Rows({role: select(column, mask) for role, column in self.cells.items()}, self.lines[mask])


@dataclass
class Reading:
    """The state of reading one source."""

    name: str
    options: SourceOptions
    tally: Tally = field(default_factory=Tally)
    columns: Columns = field(default_factory=dict)
    unit: str = "line"  # what `Rows.lines` counts
    damage: str = ""  # what is wrong with a row that holds UNDECODABLE, once any may

    def choose(self, names: Sequence[str]) -> Columns:
        self.columns = choose(names, self.options, self.name)
        return self.columns

    def reject(self, line: int, cause: str) -> None:
        self.tally.reject(f"{self.name} {self.unit}".strip(), line, cause)

    def rows_of(self, column_named: Callable[[str], Any], lines: Sequence[int] | Array) -> Rows:
        """The chosen columns, each given as an Arrow array or as a list of Python values."""
        cells = {}
        for role, name in self.columns.items():
            column = column_named(name)
            if isinstance(column, list) and bytes in map(type, column):
                self.damage = "it has bytes that are not UTF-8"
            cells[role] = (from_values if isinstance(column, list) else from_arrow)(column, role == "user")
        return Rows(cells, np.asarray(lines, np.int64))
