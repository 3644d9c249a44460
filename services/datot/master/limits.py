"""How long the master waits, and how often it tries."""

from dataclasses import dataclass
from typing import Any

from datot.options import Checked, option

_SECONDS: dict[str, Any] = {"bounds": (0.1, 1e6), "metavar": "SECONDS"}


@dataclass(frozen=True, kw_only=True)
class Limits(Checked):
    patience: float = option("a worker or master that is silent this long is lost (default: 30)", float, 30, **_SECONDS)
    stall: float = option("start again if all of a job's workers idle this long (default: 300)", float, 300, **_SECONDS)
    wait: float = option(
        "fail a job after this long with no workers or no store (default: 600)", float, 600, **_SECONDS
    )
    tries: int = option("fail a job after N faults with no progress (default: 8)", int, 8, bounds=(1, 1e6), metavar="N")
    upload_limit: float = option(
        "the most that a job may upload (default: 10)", float, 10, bounds=(0, 1e6), metavar="GB"
    )

    @property
    def tick(self) -> float:
        """Seconds between looks at the workers and at the store."""
        return min(1.0, self.patience / 5)
