"""When training measures, stops and averages. All of it follows from sweep numbers and fits, never the clock."""

from dataclasses import dataclass, field

MEASURE_EVERY = 10
AVERAGED_SHARE = 0.3
MOST_AVERAGED = 50  # sweeps, for the corpus-wide tables
MOST_SAMPLES = 8  # sweeps, for documents and users, which cost a copy of the assignments each
LEAST_BURN_IN, MOST_BURN_IN = 60, 600
SETTLED_GAIN = 0.01  # nats a token, over the last third of the sweeps so far
LEAST_CLIMB, MOST_CLIMB = 20, 300  # sweeps of variational EM


@dataclass
class Schedule:
    total: int | None  # None until the fit settles
    done: int = 0
    history: list[tuple[int, float]] = field(default_factory=list)  # (sweep, fit)
    climbing: bool = False  # In variational EM the fit only rises, so the last sweep alone is the result.

    @property
    def finished(self) -> bool:
        return self.done == self.total

    def measures(self, sweep: int) -> bool:
        return self.climbing or sweep % MEASURE_EVERY == 0 or sweep in (1, self.total)

    def record(self, sweep: int, fit: float | None) -> None:
        self.done = sweep
        if fit is None:
            return
        self.history.append((sweep, fit))
        if self.climbing:
            if self.total is None and sweep >= LEAST_CLIMB and (self._gain <= SETTLED_GAIN or sweep >= MOST_CLIMB):
                self.total = sweep
        elif self.total is None and sweep >= LEAST_BURN_IN and (self._gain <= SETTLED_GAIN or sweep >= MOST_BURN_IN):
            self.total = _total_after(sweep)

    @property
    def expected_total(self) -> int:
        """The total, or a guess at it: gains fall about in inverse proportion to the sweeps done."""
        if self.total:
            return self.total
        if self.climbing:
            return min(max(3 * LEAST_CLIMB, self.done * 5 // 4), MOST_CLIMB)
        if self.done < LEAST_BURN_IN:
            return _total_after(MOST_BURN_IN // 2)
        return _total_after(min(max(self.history[-1][0] * self._gain / SETTLED_GAIN, self.done + 1), MOST_BURN_IN))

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
        window = 1 if self.climbing else max(int(self.total * AVERAGED_SHARE), 1)
        return range(self.total, self.total - window, -max(window // most, 1))[:most][::-1]

    @property
    def _gain(self) -> float:
        now, fit = self.history[-1]
        return fit - next(earlier for sweep, earlier in reversed(self.history) if 3 * sweep <= 2 * now)


def _total_after(burn_in: float) -> int:
    return int(burn_in / (1 - AVERAGED_SHARE))
