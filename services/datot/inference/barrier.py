"""A meeting point for threads whose waits are far shorter than the system takes to wake a sleeper."""

from threading import BrokenBarrierError, Condition
from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import kernel, peek, pointers, take_ticket
from datot.inference.lanes import aligned_zeros

SPINS = 200_000  # Some tens of microseconds. On a busy machine they are wasted.


class _Arrivals(NamedTuple):
    total: Array  # int64[1]: it only grows
    threads: int


@kernel
def _arrive(arrivals: _Arrivals, spins: int) -> int:
    """Zero if everyone comes within the spins. If not, the total that will show that they have."""
    a = pointers(arrivals)
    everyone: int = (take_ticket(a.total, 0) // a.threads + 1) * a.threads
    for _ in range(spins + 1):
        if peek(a.total, 0) >= everyone:
            return 0
    return everyone


class Barrier:
    def __init__(self, threads: int, spin: bool) -> None:
        """Spin only when each thread has a core of its own."""
        self._arrivals = _Arrivals(aligned_zeros(1, np.int64), threads)
        self._spins = SPINS * spin
        self._woken, self._sleepers, self._broken = Condition(), 0, False

    def wait(self) -> None:
        if self._arrivals.threads == 1:
            return
        if everyone := _arrive(self._arrivals, self._spins):
            with self._woken:
                self._sleepers += 1
                self._woken.wait_for(lambda: self._broken or self._arrivals.total[0] >= everyone)
                self._sleepers -= 1
        elif self._sleepers:
            self._wake()
        if self._broken:
            raise BrokenBarrierError

    def abort(self) -> None:
        self._broken = True
        self._wake()

    def _wake(self) -> None:
        with self._woken:
            self._woken.notify_all()
