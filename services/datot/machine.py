"""What this process may use of the machine."""

import math
import os
import resource
from pathlib import Path

_CPU_LIMIT = Path("/sys/fs/cgroup/cpu.max")
_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_cores() -> int:
    """The cores that it may run on, or its container's CPU limit if that is lower."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if limit := _numbers(_CPU_LIMIT):
        quota, period = limit
        return min(cores, math.ceil(quota / period))
    return cores


def memory_bytes() -> int:
    """The machine's memory, or its container's limit or a `ulimit` if that is lower."""
    caps = {resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)}
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *_numbers(_MEMORY_LIMIT), *caps - {resource.RLIM_INFINITY}])


def _numbers(limit: Path) -> list[int]:
    fields = limit.read_text().split() if limit.exists() else []
    return [] if "max" in fields else [int(field) for field in fields]
