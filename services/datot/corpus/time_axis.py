"""The slices into which a corpus's time is cut."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from datot.arrays import Array

# A Beta density can be infinite at 0 and 1, so the axis keeps clear of both.
MARGIN = 0.01


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """T consecutive periods. Slice t runs from `edges[t]` up to, but not including, `edges[t + 1]`.

    Positions and widths feed the sampler, so they use only + - * /, which round alike on every processor.
    """

    kind: str  # "calendar" and "year" count seconds since 1970 in UTC; "number" is the data's own scale
    unit: str  # "year", "week", "15 minutes"; for numbers, the width of a slice
    edges: Array  # float64[T + 1]
    labels: list[str]  # [T]
    first: float  # the earliest and latest times in the data, strays aside
    last: float

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<TimeAxis: {self.labels[0]} to {self.labels[-1]} in {len(self)} slices, by {self.unit}>"

    def slice_of(self, times: ArrayLike) -> Array:
        """Each time's slice. Times beyond the axis go to its nearest end, and NaN gives T."""
        times = np.asarray(times, np.float64)
        slices = np.searchsorted(self.edges[1:-1], times, side="right")
        return np.where(np.isnan(times), len(self), slices).astype(np.uint16)

    def position(self, times: ArrayLike) -> Array:
        """Times on the scale of the topics' Beta distributions: the axis runs from 0.01 to 0.99."""
        share = (np.asarray(times, np.float64) - self.edges[0]) / (self.edges[-1] - self.edges[0])
        return np.asarray(MARGIN + (1 - 2 * MARGIN) * np.clip(share, 0, 1))

    @property
    def positions(self) -> Array:
        """The position of each slice's centre."""
        edges = self.position(self.edges)
        return np.asarray((edges[:-1] + edges[1:]) / 2)

    @property
    def widths(self) -> Array:
        """The width of each slice, on the scale of positions."""
        return np.diff(self.position(self.edges))

    def format(self, time: float) -> str:
        """A time as people write it: 1999, 2016-06-24, 2016-06-24T03:48:00Z or 2.5."""
        if self.kind == "number":
            return format_number(time)
        moment = np.datetime64(int(time // 1), "s")
        if self.kind == "year":
            return str(moment.astype("datetime64[Y]"))
        return f"{moment}Z".removesuffix("T00:00:00Z")

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "edges": self.edges.tolist()}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        edges = np.array(saved["edges"], np.float64)
        if edges.shape != (len(saved["labels"]) + 1,) or len(edges) < 2 or not (np.diff(edges) > 0).all():
            raise ValueError("the time slices are not consecutive periods")
        return cls(saved["kind"], saved["unit"], edges, saved["labels"], saved["first"], saved["last"])


def format_number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
