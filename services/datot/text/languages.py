"""Which languages a corpus is in, and their stop words."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from datot.errors import InputError
from datot.text.words import fold

MOST_LANGUAGES = 4
_ENGLISH = Path(__file__).parent / "stop_words" / "en.txt"


def named_languages(names: str) -> tuple[str, ...]:
    """The codes in a value of --language, such as "de", "pt-BR", "zh,en" or "none"."""
    codes = [name.strip().lower().replace("_", "-").partition("-")[0] for name in names.split(",")]
    if codes == ["none"]:
        return ()
    for code in codes:
        if code not in _known_languages():
            raise InputError(f"language must be none or among {', '.join(_known_languages())}, not {code!r}")
    return tuple(dict.fromkeys(codes))


def detect_languages(common: Mapping[str, int], total: int, assumed: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The languages whose stop words explain most of a corpus, from its commonest words' counts.

    Related languages share stop words, so each further language must explain words that the others leave.
    Text with hardly any stop words, such as keywords, is taken for English.
    """
    found = list(assumed)
    left = {word: count for word, count in common.items() if not any(word in stop_words_of(code) for code in found)}
    while len(found) < MOST_LANGUAGES:
        hits = {code: stop_words_of(code).intersection(left) for code in _known_languages()}
        uses = {code: sum(left[word] for word in words) for code, words in hits.items()}
        best = max(uses, key=lambda code: (uses[code], code == "en"))
        fewest_words, least_share = (10, 0.02) if found else (3, 0.05)
        if len(hits[best]) < fewest_words or uses[best] < least_share * total:
            break
        found.append(best)
        left = {word: count for word, count in left.items() if word not in hits[best]}
    return tuple(found) or ("en",)


@cache
def stop_words_of(language: str) -> frozenset[str]:
    """The Stopwords ISO list. Its English one would drop "computer", so that is ours."""
    import stopwordsiso

    if language == "en":
        return frozenset(_ENGLISH.read_text("utf-8").partition("\n")[2].split())  # The first line is a comment.
    return frozenset(fold("\n".join(stopwordsiso.stopwords(language))).split("\n"))


@cache
def _known_languages() -> list[str]:
    import stopwordsiso

    return sorted(stopwordsiso.langs())
