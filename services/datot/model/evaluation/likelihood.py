"""How well a model predicts a document from its authors alone."""

import math

import numpy as np

from datot.arrays import Array
from datot.model.evaluation.documents import UNKNOWN, Documents
from datot.model.ranking import owners
from datot.model.stored import Stored

CELLS_AT_ONCE = 1 << 20
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


def log_densities(psi: Array, positions: Array) -> Array:
    """log Beta(t; ψ_k) as [positions, K]."""
    (a, b), t = psi.T, positions[:, None]
    return np.asarray((a - 1) * np.log(t) + (b - 1) * np.log1p(-t) + _log_gamma(a + b) - _log_gamma(a) - _log_gamma(b))


def author_perplexity(model: Stored, documents: Documents, *, with_times: bool = False) -> float:
    """The perplexity of p(w | authors) = Σ_k θ_k φ_kw, where θ is the mean of the authors' profiles.

    `with_times` makes it equation 9, of p(w, t | authors) = Σ_k θ_k φ_kw Beta(t; ψ_k).
    """
    total, step = 0.0, CELLS_AT_ONCE // model.topics
    for some in documents.batches(step):
        mixtures, document = _mixtures(model, some), owners(some.token_starts)
        if with_times:
            axis = model.require_axis()
            logs = log_densities(model.psi, axis.positions[axis.slice_of(some.times)])
            highest = logs.max(axis=1)  # A narrow Beta underflows far from its peak.
            mixtures *= np.exp(logs - highest[:, None])
            total += highest @ some.lengths
        for first in range(0, len(document), step):  # One document may be a book.
            part = slice(first, first + step)
            chances = np.einsum("ik,ik->i", model.word_probabilities(some.words[part]), mixtures[document[part]])
            total += np.log(chances).sum()
    return math.exp(min(-total / len(documents.words), 700))  # Beyond that, a float overflows.


def _mixtures(model: Stored, documents: Documents) -> Array:
    """An author whom the model lacks has the population's profile."""
    known = documents.users != UNKNOWN
    users, bylines = np.unique(documents.users[known], return_inverse=True)
    counts = np.zeros((len(known), model.topics))
    counts[known] = np.concatenate([model.users.counts(some) for some in model.users.batches(users)])[bylines]
    starts = documents.byline_starts
    return np.asarray(np.add.reduceat(model.profiles(counts), starts[:-1]) / np.diff(starts)[:, None])
