"""How many mapper pods a master on Kubernetes asks for."""

from dataclasses import dataclass

from datot.options import Checked, option


@dataclass(frozen=True, kw_only=True)
class Scale(Checked):
    job_mappers: int = option("for a job that names no number (default: 1)", int, 1, bounds=(1, 1000), metavar="P")
    max_mappers: int = option("whatever a job asks for (default: 16)", int, 16, bounds=(1, 1000), metavar="P")
    idle_mappers: int = option("between jobs (default: 0)", int, 0, bounds=(0, 1000), metavar="P")

    def replicas(self, wanted: int | None) -> int:
        """`wanted` is as for `Fleet.want`."""
        return min(self.idle_mappers if wanted == 0 else wanted or self.job_mappers, self.max_mappers)
