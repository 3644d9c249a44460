"""The M step: Newton-Raphson for a Dirichlet prior, in linear time (Blei, Ng and Jordan, 2003, appendix A.4.2)."""

from typing import NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.exact_math import digamma, log_gamma, total, trigamma

LEARNED_RANGE = (1e-3, 1e3)  # The lower end keeps fixed-point sums of E[ln θ] ≈ -1 / α within int64.
MOST_STEPS, MOST_HALVINGS = 50, 30
SETTLED = 1e-2  # Convergence is quadratic, so after a relative step this small about its square remains.


class MeanLogs(NamedTuple):
    """E[ln p] by cell, averaged over rows drawn from one Dirichlet. Each cell stands for `copies` columns."""

    cells: Array
    copies: int = 1

    def _with_mass(self, prior: Array) -> Array:
        return np.append(prior, total(prior) * self.copies)

    def bound(self, prior: Array) -> float:
        """The part of a row's bound that depends on the prior."""
        logs = log_gamma(self._with_mass(prior))
        return float(logs[-1] + self.copies * total(prior * self.cells - logs[:-1]))

    def _newton_step(self, prior: Array) -> Array:
        """The Hessian is a diagonal plus a constant, so Sherman and Morrison's formula inverts it."""
        first, second = digamma(self._with_mass(prior)), trigamma(self._with_mass(prior))
        gradient, diagonal = first[-1] - first[:-1] + self.cells, second[:-1]
        shift = total(gradient / diagonal) / (1 / (self.copies * second[-1]) - total(1 / diagonal))
        return np.asarray((gradient + shift) / diagonal)

    def best_prior(self, prior: Array) -> Array:
        """Climb from a prior, halving each step until the prior stays positive and the bound does not fall."""
        if len(prior) * self.copies == 1:  # One column has probability 1 under any prior.
            return prior
        bound = self.bound(prior)
        for _ in range(MOST_STEPS):
            step = self._newton_step(prior)
            for _ in range(MOST_HALVINGS):
                candidate: Array = np.clip(prior + step, *LEARNED_RANGE)
                if (prior + step > 0).all() and (reached := self.bound(candidate)) >= bound:
                    break
                step = step / 2
            else:
                return prior
            if (np.abs(candidate - prior) <= SETTLED * prior).all():
                return candidate
            prior, bound = candidate, reached
        return prior


def negative_divergence(counts: Array, prior: Array) -> tuple[float, Array]:
    """Over rows of counts, the sums of -KL(Dir(prior + counts) ‖ Dir(prior)) and of E[ln p]."""
    if not len(counts):
        return 0.0, np.zeros_like(prior)
    posterior = prior + counts
    logs = digamma(posterior) - digamma(total(posterior))[:, None]
    cells = total(log_gamma(posterior) - log_gamma(prior) - counts * logs)
    return float(total(cells - log_gamma(total(posterior)) + log_gamma(total(prior)))), total(logs, 0)
