"""How well `attribute` tells when a text was written, and by whom."""

import numpy as np

from datot.arrays import Array
from datot.corpus.time_axis import TimeAxis
from datot.model.answers.neighbours import Evidence
from datot.model.evaluation.documents import UNKNOWN, Documents
from datot.model.stored import Stored

MOST_RIVALS = 2_500
DAY = 86_400
UNITS = {"years": 365.25 * DAY, "days": DAY, "hours": 3_600, "minutes": 60}


def dating_errors(model: Stored, documents: Documents, counts: Array) -> tuple[float, float, str]:
    """The mean distance from the true period to the guessed one, the same to the median period, and their unit.

    `counts` are the tokens of each period and topic.
    """
    axis = model.require_axis()
    logs = (Evidence(model, *bag).period_log_posteriors(counts) for bag in documents.bags())
    guesses = [_median(np.exp(each - each.max())) for each in logs]
    unit, length = _unit(axis)
    centres = (axis.edges[:-1] + axis.edges[1:]) / 2 / length
    truths, usual = centres[axis.slice_of(documents.times)], centres[_median(counts.sum(axis=1))]
    return float(np.abs(centres[guesses] - truths).mean()), float(np.abs(usual - truths).mean()), unit


def author_ranks(model: Stored, documents: Documents) -> tuple[float, float]:
    """The mean rank, from 1, of each document's best-placed author: by `attribute`, and by how much users write.

    Among many users, ranks are estimated from a sample of rivals.
    """
    table = model.users
    rivals = np.sort(np.random.default_rng(0).choice(len(table), min(len(table), MOST_RIVALS), False))
    rival_counts = np.concatenate([table.counts(some) for some in table.batches(rivals)])
    rival_tokens, ranks = table.tokens(rivals), []
    for bag, authors in zip(documents.bags(), np.split(documents.users, documents.byline_starts[1:-1]), strict=True):
        known, evidence = np.unique(authors[authors != UNKNOWN]), Evidence(model, *bag)
        others = ~np.isin(rivals, known)
        stands_for = (len(table) - len(known)) / max(int(others.sum()), 1)
        by_model = _ahead(evidence.log_posteriors(rival_counts)[others], evidence.log_posteriors(table.counts(known)))
        by_output = _ahead(rival_tokens[others], table.tokens(known))
        ranks.append((1 + stands_for * by_model, 1 + stands_for * by_output))
    model_rank, baseline_rank = np.mean(ranks, axis=0).tolist()
    return model_rank, baseline_rank


def _ahead(rivals: Array, authors: Array) -> float:
    """How many rivals score above the best author. A tie counts half."""
    tied = np.isclose(rivals, authors.max(), rtol=1e-12, atol=0)
    return float(np.where(tied, 0.5, rivals > authors.max()).sum())


def _median(weights: Array) -> int:
    return int(np.searchsorted(np.cumsum(weights), weights.sum() / 2))


def _unit(axis: TimeAxis) -> tuple[str, float]:
    if axis.kind == "number":
        return "", 1
    span = axis.edges[-1] - axis.edges[0]
    unit = next((unit for unit, length in UNITS.items() if span >= 8 * length or axis.kind == "year"), "minutes")
    return unit, UNITS[unit]
