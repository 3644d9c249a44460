"""A meeting point for threads whose waits are far shorter than the system takes to wake a sleeper."""

import time
from threading import BrokenBarrierError
from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import kernel, peek, pointers, take_ticket
from datot.inference.lanes import aligned_zeros

SPINS = 1_000_000  # A few tenths of a millisecond.
NAP_SECONDS = 1e-4


class _Arrivals(NamedTuple):
    total: Array  # int64[1]: it only grows
    threads: int
    spins: int


@kernel
def _meet(arrivals: _Arrivals, everyone: int) -> int:
    """Zero once everyone has come. If that takes long, the total that will show it, to call again with."""
    a = pointers(arrivals)
    if everyone == 0:
        everyone = (take_ticket(a.total, 0) // a.threads + 1) * a.threads
    for _ in range(a.spins):
        if peek(a.total, 0) >= everyone:
            return 0
    return everyone


class Barrier:
    def __init__(self, threads: int, spin: bool) -> None:
        """Spin only when each thread has a core of its own."""
        self._arrivals = _Arrivals(aligned_zeros(1, np.int64), threads, SPINS if spin else 1)
        self._broken = False

    def wait(self) -> None:
        everyone = 0
        while self._arrivals.threads > 1 and (everyone := _meet(self._arrivals, everyone)):
            if self._broken:
                raise BrokenBarrierError
            time.sleep(NAP_SECONDS)

    def abort(self) -> None:
        self._broken = True
