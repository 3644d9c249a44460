"""When training measures, stops and averages. All of it follows from sweep numbers and fits, never the clock."""

import json
from dataclasses import dataclass, field, replace
from typing import Self

MOST_AVERAGED = 50  # sweeps, for the corpus-wide tables
MOST_SAMPLES = 8  # sweeps, for documents and users, which cost a copy of the assignments each


@dataclass(frozen=True)
class Pace:
    """An engine's stopping rule. Burn-in ends when the fit settles, and the sweeps after it are averaged."""

    measure_every: int
    least_burn_in: int
    most_burn_in: int
    settled_gain: float  # nats a token, over the last third of the sweeps so far
    averaged_share: float  # of all sweeps; the last one always counts

    def total_after(self, burn_in: float) -> int:
        return int(burn_in / (1 - self.averaged_share))


@dataclass
class Schedule:
    pace: Pace
    total: int | None  # None until the fit settles
    done: int = 0
    history: list[tuple[int, float]] = field(default_factory=list)  # (sweep, fit)

    @property
    def finished(self) -> bool:
        return self.done == self.total

    def progress(self) -> str:
        return json.dumps({"total": self.total, "done": self.done, "history": self.history})

    def resumed(self, progress: str | bytes) -> Self:
        saved = json.loads(progress)
        history = [(sweep, fit) for sweep, fit in saved["history"]]
        return replace(self, total=saved["total"], done=saved["done"], history=history)

    def measures(self, sweep: int) -> bool:
        return sweep % self.pace.measure_every == 0 or sweep in (1, self.total)

    def record(self, sweep: int, fit: float | None) -> None:
        self.done, pace = sweep, self.pace
        if fit is None:
            return
        self.history.append((sweep, fit))
        if self.total is None and sweep >= pace.least_burn_in:  # noqa: SIM102
            if self._gain <= pace.settled_gain or sweep >= pace.most_burn_in:
                self.total = pace.total_after(sweep)

    @property
    def expected_total(self) -> int:
        """The total, or a guess at it: gains fall about in inverse proportion to the sweeps done."""
        if self.total:
            return self.total
        pace = self.pace
        if self.done < pace.least_burn_in:
            return pace.total_after(min(2 * pace.least_burn_in, pace.most_burn_in))
        settling = self.history[-1][0] * self._gain / pace.settled_gain
        return pace.total_after(min(max(settling, self.done + 1), pace.most_burn_in))

    @property
    def averaged_sweeps(self) -> range:
        return self._spread(MOST_AVERAGED)

    @property
    def sampled_sweeps(self) -> range:
        return self._spread(MOST_SAMPLES)

    def _spread(self, most: int) -> range:
        """At most this many evenly spaced late sweeps, ending with the last."""
        if self.total is None:
            return range(0)
        window = max(int(self.total * self.pace.averaged_share), 1)
        return range(self.total, self.total - window, -max(window // most, 1))[:most][::-1]

    @property
    def _gain(self) -> float:
        now, fit = self.history[-1]
        return fit - next(earlier for sweep, earlier in reversed(self.history) if 3 * sweep <= 2 * now)
