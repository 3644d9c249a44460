"""The Gibbs engine's globals: the tables, which a tally of the assignments gives back, and the parameters."""

from dataclasses import dataclass

import numpy as np

from datot.arrays import Array, Arrays
from datot.errors import StoreError
from datot.inference.engine import Problem
from datot.inference.gibbs.state import Tables, row_width


@dataclass
class GibbsGlobals:
    tables: Tables
    alpha: Array  # float64[K], with the spare topics
    beta: Array  # float64[1]
    lead: Array  # uint16, as Tables.counts; empty unless the next sweep has momentum
    word_sums: Array  # over the averaged sweeps; empty until the first
    slice_sums: Array
    averaged: Array  # int64[]


def first_parameters(problem: Problem) -> Arrays:
    """The problem's own priors, with no sweep averaged yet."""
    return {
        "alpha": np.full(problem.topics + problem.spare_topics, problem.alpha),
        "beta": np.array([problem.beta]),
        "lead": np.zeros(0, np.uint16),
        "word_sums": np.zeros(0, np.uint32),
        "slice_sums": np.zeros((len(problem.slice_positions) + 1) * row_width(problem.topics), np.int64),
        "averaged": np.array(0),
    }


def check_parameters(saved: Arrays, problem: Problem) -> None:
    fresh, width = first_parameters(problem), row_width(problem.topics)
    shapes = {name: [array.shape] for name, array in fresh.items()}
    shapes["alpha"].append((problem.topics,))
    shapes["lead"].append(((problem.words + problem.shared_users) * width,))
    shapes["word_sums"] = [(problem.words * width * bool(np.any(saved.get("averaged"))),)]
    if saved.keys() != fresh.keys() or any(array.shape not in shapes[name] for name, array in saved.items()):
        raise StoreError("the saved parameters do not fit this corpus")
