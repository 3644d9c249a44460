"""Finding the pairs of terms that act as one word, such as "health care"."""

import numpy as np

from datot.arrays import Array
from datot.text.bulk import pair_keys
from datot.text.columns import Texts
from datot.text.piece_memory import GAP_NUMBER

FEWEST_USES = 10
FEWEST_CONTEXTS = 5


def find_phrases(words: Texts, terms: list[str], term_of_word: Array, fewest_uses: int = 0) -> frozenset[str]:
    """The phrases in a sample of texts. A pair must pass three tests, all in exact arithmetic.

    - Its terms attract each other: their normalised pointwise mutual information (Bouma 2009) is above 1/2.
    - It is seldom seen reversed. Words that merely share a subject meet as often in either order.
    - It is seen among varied neighbours, which the pairs of a repeated sentence are not.
    """
    numbers = words.renumbered(term_of_word).numbers
    present = np.append(numbers != GAP_NUMBER, False)
    follows = present.copy()
    follows[words.starts] = False
    places = np.flatnonzero(present[:-1] & follows[1:])
    keys = pair_keys(numbers[places], numbers[places + 1])
    pairs, uses = np.unique(keys, return_counts=True)
    frequent = np.flatnonzero(uses >= max(FEWEST_USES, fewest_uses))
    if not len(frequent):
        return frozenset()

    firsts, seconds = np.divmod(pairs[frequent], 1 << 32)
    counts = np.zeros(len(terms), np.int64)
    np.add.at(counts, numbers, 1)
    # With p = uses / n, the condition log(p / (p_a p_b)) > -log(p) / 2 is p^3 > (p_a p_b)^2.
    together, apart = uses[frequent].astype(np.float64), (counts[firsts] * counts[seconds]).astype(np.float64)
    attract = together * together * together * np.count_nonzero(present) > apart * apart
    reverse, seen = _find(pairs, pair_keys(seconds, firsts))
    chosen = pairs[frequent[attract & (5 * uses[reverse] * seen < together)]]
    if not len(chosen):
        return frozenset()

    opens = np.zeros(len(terms), np.bool)
    opens[chosen >> 32] = True
    candidates = np.flatnonzero(opens[keys >> 32])
    which, seen = _find(chosen, keys[candidates])
    varied = _count_contexts(words, places[candidates[seen]], which[seen]) >= FEWEST_CONTEXTS
    return frozenset(f"{terms[key >> 32]} {terms[key & 0xFFFFFFFF]}" for key in chosen[varied].tolist())


def _find(ordered: Array, keys: Array) -> tuple[Array, Array]:
    places = np.searchsorted(ordered[:-1], keys)
    return places, ordered[places] == keys


def _count_contexts(words: Texts, places: Array, pairs: Array) -> Array:
    """For each pair, the distinct words just before it or just after it, whichever are more."""
    edge = np.zeros(len(words.numbers) + 1, np.bool)
    edge[words.starts] = True
    before = np.where(edge[places], GAP_NUMBER, words.numbers[places - 1])
    after = np.where(edge[places + 2], GAP_NUMBER, words.numbers.take(places + 2, mode="clip"))
    sides = (np.unique(pair_keys(pairs, side), return_counts=True)[0] >> 32 for side in (before, after))
    return np.asarray(np.maximum(*(np.bincount(side) for side in sides)))
