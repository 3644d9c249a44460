"""From rounds measured on one machine to clusters that were never run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tools.bench.harness import Figure

CELLS, ROUNDS = 200_000 * 112, 4  # 200,000 words, and 100 topics in rows of whole vectors
BITMAP = 1 / 8  # bytes a cell, whatever has changed
MOST_VALUE_BYTES = 1.4  # for a cell: a byte for each, and eight more for one in twenty
CLUSTERS = [  # tokens, mappers, cores of each, reducers
    (1e9, 2, 16, 1),
    (1e9, 12, 30, 1),
    (1e9, 12, 30, 4),
    (10e9, 6, 30, 2),
    (10e9, 12, 30, 4),
    (50e9, 12, 30, 1),
    (50e9, 12, 30, 4),
    (50e9, 360, 1, 4),
    (50e9, 360, 1, 32),
]


class Round(NamedTuple):
    mappers: int
    received: float  # bytes, by the reducer
    sent: float
    seconds: float  # of the reducer's CPU
    mapper_bytes: float  # of memory


def calculate(rounds: Sequence[Round], tokens: int, cells: int, token_seconds: float) -> Iterator[Figure]:
    """A round is taken as sampling, then adding, then receiving, with no overlap and no slow mapper."""
    mappers, received, sent, seconds, memory = np.array(rounds).T
    densities = tokens / ROUNDS / cells / np.append(mappers, 1)
    values = np.append(received / mappers, sent[0] / mappers[0]) / cells - BITMAP
    growth = np.polyfit(np.log(densities), np.log(values), 1)
    byte_seconds = seconds[-1] / (received + sent)[-1]
    token_bytes, fixed = np.polyfit(tokens / mappers, memory, 1)
    fixed += 5 * (CELLS - cells)  # The counts, and a round's changes.

    def message(tokens: float) -> float:
        return CELLS * (BITMAP + min(np.exp(np.polyval(growth, np.log(tokens / ROUNDS / CELLS))), MOST_VALUE_BYTES))

    detail = f"{1e9 * token_seconds:.0f} ns to sample a token; a mapper holds {fixed / 1e6:.0f} MB and "
    yield Figure("The reducer's CPU", 1e9 * byte_seconds, " ns a byte", f"{detail}{token_bytes:.1f} bytes a token")
    for total, count, cores, reducers in CLUSTERS:
        sampling, each = total / ROUNDS * token_seconds / (count * cores), message(total / count) + message(total)
        adding, receiving = count * each * byte_seconds / reducers, each * byte_seconds
        whole = sampling + adding + receiving
        what = f"Calculated: {total / 1e9:g} billion tokens, {count} mappers of {cores} cores, {reducers} reducers"
        detail = f"{ROUNDS * whole:.1f} s a sweep; {count * each / 1e9:.2f} GB a round; "
        detail += f"{(fixed + token_bytes * total / count) / 1e9:.1f} GB a mapper"
        yield Figure(what, 100 * sampling / whole, "% sampling", detail)
