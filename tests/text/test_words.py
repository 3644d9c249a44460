import subprocess
import sys

import pytest

from datot.errors import InputError
from datot.text import words
from datot.text.languages import named_languages, stop_words_of
from datot.text.tokenizer import Tokenizer

ENGLISH = Tokenizer("words", ("en",), stop_words_of("en"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Nation's health-care costs, in 1999!", "nation health care costs"),
        ("Don’t e-mail R&D about C++, C#, 3D or the U.S.A.", "e-mail r&d c++ c# 3d u.s.a"),
        ("see https://example.com/a?b=c or write to jo.doe@example.org today", "see write today"),
        ("commit 9f86d081884c7d65 fixes x86 and mp3", "commit fixes x86 mp3"),
        ("fish &amp; chips<br>caf&eacute; rock&roll", "fish chips café rock&roll"),
        ("CAFE\u0301 ｃａｆé ﬁsh hy\u00adphen Straße", "café café fish hyphen strasse"),
        ("Москва — столица", "москва столица"),
        ("ΟΔΟΣ οδος", "οδος οδος"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("اللُّغَة العربية", "اللغة العربية"),
        ("한국어 책", "한국어 책"),
        ("我喜欢北京和Python编程", "我 喜欢 北京 和 python 编程"),
        ("\x1b[1;32mCafé\x1b[0m prices", "café prices"),
        ("x" * 61, ""),
    ],
)
def test_tokens(text, expected):
    assert ENGLISH.tokens(text) == expected.split()


def test_whitespace_only_splits():
    assert Tokenizer("whitespace").tokens(" The a 12\u00a0x's, \n") == ["The", "a", "12", "x's,"]


def test_english_stop_words_spare_subjects():
    assert not stop_words_of("en") & {"computer", "system", "information", "research", "web", "ai", "state", "work"}


def test_french_elision():
    assert Tokenizer("words", ("fr",), stop_words_of("fr")).tokens("L'économie d’Europe") == ["économie", "europe"]


def test_a_phrase_crosses_neither_punctuation_nor_stop_words():
    tokenizer = Tokenizer("words", ("en",), stop_words_of("en"), phrases=frozenset({"health care", "care home"}))
    assert tokenizer.tokens("Health care home") == ["health care", "home"]
    assert tokenizer.tokens("health. Care, health and care") == ["health", "care"] * 2


def test_japanese_gives_dictionary_forms():
    pytest.importorskip("janome")
    assert Tokenizer("words", ("ja",)).tokens("東京で寿司を食べました") == ["東京", "寿司", "食べる"]


def test_japanese_without_its_dictionary_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "janome.tokenizer", None)
    with pytest.raises(InputError, match=r"datot\[japanese\]"):
        words.japanese_analyser.__wrapped__()


def test_language_names():
    assert named_languages("pt-BR, EN") == ("pt", "en")
    assert named_languages("none") == ()
    with pytest.raises(InputError, match="klingon"):
        named_languages("klingon")


def test_one_text_or_url_needs_no_heavy_library():
    program = """
import sys
from datot.text.tokenizer import Tokenizer
assert Tokenizer().tokens("Plain words.") == ["plain", "words"]
assert not {"regex", "numpy"} & sys.modules.keys()
assert Tokenizer().url_tokens("http://cars.example.com/é/toyota") == ["cars", "example", "toyota"]
assert not {"pyarrow", "numba"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
