"""Finding the words in a text. Nothing here depends on the corpus, so files can be split before it is known.

Every splitter gives the same words for a text as for its whitespace-separated pieces in turn. The bulk path
relies on that to split each distinct piece only once.
"""

import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

from datot.errors import InputError

# Stands for whatever lay between two words and keeps them from being a phrase: punctuation, a number, a URL.
GAP = ""
LONGEST_WORD = 60
STOPS = ".,;:!?)\"'"  # At the end of a piece, these are a GAP whatever comes before.

_IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[\p{{L}}--[{_IDEOGRAPHIC}]]"
_INNER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_IDEOGRAPHIC}]]"
_ADDRESS = rf"[^\s<>\"{_IDEOGRAPHIC}。、【】「」《》]"
_DOMAIN_END = r"\.(?:com|org|net|edu|gov|io|co\.uk)(?![a-z0-9])"

# Repeats that can fail are bounded, so that the time stays linear in a text with no spaces.
_NOT_PROSE = rf"""(?x)
    (?:https?://|(?<![a-z])(?:[a-z]{{2,10}}://|www\.|mailto:)){_ADDRESS}*
    | (?<!{_INNER})(?:{_INNER}|[._%+\-]){{1,64}}+@(?:{_INNER}|-){{1,63}}+(?:\.(?:{_INNER}|-)++)++
    | (?<![a-z0-9.\-])(?:[a-z0-9\-]{{1,63}}+\.){{1,5}}(?:com|org|net|edu|gov|io|ly|co|be|cn|ru|de|uk)/{_ADDRESS}*
    | {_DOMAIN_END}
    | </?(?:a|b|i|p|br|em|li|ul|div|pre|code|span|strong)/?>"""
_HINT_OF_NOT_PROSE = rf"[/@<]|www\.|{_DOMAIN_END}"
_PARTS = rf"""(?x)
    ([{_IDEOGRAPHIC}]++)
    | ( [a-z](?:\.[a-z](?!{_INNER}))++                    # u.s.a
      | (?:c\+\+|[cf]\#|[2-6][dg])(?!{_INNER})            # c++, 3d
      | (?:[a-z][\-&](?=[a-z]))?{_LETTER}{_INNER}*+(?:['_&·\u200c]{_INNER}++)*+  # e-mail, don't, r&d
      )
    | (?<={_INNER})-(?={_LETTER})()                       # a hyphen parts words as a space does
    | \p{{N}}{_INNER}*+
    | [^\p{{L}}\p{{N}}]"""
_COLOUR = r"\x1b\[[0-9;]*m"  # as a terminal's output has them
_ENTITY = r"&([a-z]{2,8}|#\d{1,7}|#x[0-9a-f]{1,6})(?:;|$)"
# Soft hyphens and the like, Arabic stretching and vowel signs, and the dot that lower-casing İ leaves.
_UNSEEN = r"[[\p{DI}\u0640\u064b-\u0652]--[\u200b\u200c]]|(?<=i)\u0307|™"
_FINAL_SIGMA = r"σ\b"
_HASH = r"(?=.*\d)[0-9a-f]{8,}|(?:\D++\d++){4}.*"
_HAN_OR_KANA = r"(\p{Han}+)|\P{Han}+"
_KANA = r"[\p{Hiragana}\p{Katakana}]"


@cache
def _compiled(pattern: str) -> Any:
    """Compiled on first use, as the import and the patterns take longer than a query."""
    import regex

    return regex.compile(pattern, regex.V1)


def fold(text: str) -> str:
    """One spelling for all cases, widths, ligatures and ways of composing an accent."""
    text = text.lower()
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", _compiled(_UNSEEN).sub("", text).replace("´", "'"))
    text = unicodedata.normalize("NFC", text.casefold()).replace("’", "'").replace("ʼ", "'").replace("‐", "-")
    return _compiled(_FINAL_SIGMA).sub("ς", text) if "σ" in text else text


def has_kana(word: str) -> bool:
    return not word.isascii() and _compiled(_KANA).search(word) is not None


def split_words(text: str, japanese: bool = False) -> list[str]:
    """The folded words of running text, with a GAP wherever something else stood."""
    if text.isascii() and text.isalpha() and 1 < len(text) <= LONGEST_WORD:  # What the bulk path mostly asks.
        return [text.lower()]
    words = []
    for piece in text.split():
        bare = piece.rstrip(STOPS)
        words += _split_piece(bare.lower(), japanese)
        if bare != piece:
            words.append(GAP)
    return words


def _split_piece(piece: str, japanese: bool) -> list[str]:
    if piece.isascii():  # Most pieces need no pattern.
        if piece.isalpha():
            return [piece if 1 < len(piece) <= LONGEST_WORD else GAP]
        if not piece.strip("0123456789$%.,-("):
            return [GAP] if piece else []
        first, _, second = piece.partition("-")
        if first.isalpha() and second.isalpha() and len(piece) <= LONGEST_WORD and len(first) > 1 < len(second):
            return [first, second]
    if "\x1b" in piece:
        piece = _compiled(_COLOUR).sub("", piece)
    if "&" in piece:
        piece = _compiled(_ENTITY).sub(_unescaped, piece)
    piece = fold(piece)
    if _compiled(_HINT_OF_NOT_PROSE).search(piece):
        piece = _compiled(_NOT_PROSE).sub(".", piece)
    words: list[str] = []
    for part in _compiled(_PARTS).finditer(piece):
        if part.lastindex == 1:
            words += _japanese_words(part[0]) if japanese else _chinese_words(part[0])
        elif part.lastindex == 2 and _is_word(part[0]):
            words.append(part[0])
        elif part.lastindex != 3 and (not words or words[-1]):
            words.append(GAP)
    return words


def _unescaped(entity: Any) -> str:
    import html.entities

    known = entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5
    return html.unescape(f"&{entity[1]};") if known else str(entity[0])


def _is_word(word: str) -> bool:
    if len(word) == 1:
        return "가" <= word <= "힣"  # A Korean syllable can be a word.
    return len(word) <= LONGEST_WORD and (word.isalpha() or not _compiled(_HASH).fullmatch(word))


def _chinese_words(run: str) -> list[str]:
    cut = _chinese_segmenter()
    if not _compiled(_KANA).search(run):
        return cut(run)
    words: list[str] = []
    for part in _compiled(_HAN_OR_KANA).finditer(run):
        words += cut(part[0]) if part[1] else [part[0] if _is_word(part[0]) else GAP]
    return words


@cache
def _chinese_segmenter() -> Callable[[str], list[str]]:
    import rjieba

    cut: Callable[[str], list[str]] = rjieba.cut
    return cut


def _japanese_words(run: str) -> list[str]:
    """Nouns, verbs and adjectives in their dictionary forms. The analyser knows particles better than a list."""
    words = []
    for token in japanese_analyser().tokenize(run):
        role, detail, *_ = token.part_of_speech.split(",")
        meaningful = role in ("名詞", "動詞", "形容詞") and detail not in ("非自立", "接尾", "代名詞", "数")
        words.append(token.base_form if meaningful and len(token.base_form) <= LONGEST_WORD else GAP)
    return words


@cache
def japanese_analyser() -> Any:
    try:
        from janome.tokenizer import Tokenizer
    except ImportError:
        raise InputError("Japanese text needs a dictionary: pip install 'datot[japanese]'") from None
    return Tokenizer()
