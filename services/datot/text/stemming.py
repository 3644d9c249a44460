"""Snowball stems, and the readable words that stand for them."""

import threading
from collections import Counter
from collections.abc import Mapping

from datot.errors import InputError

MOST_FORMS = 200_000
_this_thread = threading.local()  # A Snowball stemmer must not be shared between threads.


def stem(word: str, language: str) -> str:
    stemmers = vars(_this_thread)
    if language not in stemmers:
        import Stemmer

        try:
            stemmers[language] = Stemmer.Stemmer(language, 0)
        except KeyError:
            raise InputError(f"there is no stemmer for the language {language!r}: leave out --stem") from None
    return stemmers[language].stemWord(word) or word


def readable_forms(counts: Mapping[str, int], language: str) -> dict[str, str]:
    """Each stem's most frequent word, so that topics show "economy" and not "economi"."""
    forms: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for word in sorted(counts, key=lambda word: (-counts[word], len(word), word)):
        root = stem(word, language)
        forms.setdefault(root, word)
        totals[root] += counts[word]
    return {root: forms[root] for root, _ in totals.most_common(MOST_FORMS) if forms[root] != root}
