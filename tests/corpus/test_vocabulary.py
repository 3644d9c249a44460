import random

import pytest

from datot.errors import InputError
from tests.corpus.sources import WORDS, documents, of_texts

GERMAN = "Der Hund und die Katze sind nicht in dem Haus, weil sie mit einem Ball auf der Wiese spielen. "
ENGLISH = "The dog and the cat are not in this house, because they have been playing with a ball on our lawn. "


def filler(rng, words):
    return " ".join(rng.choices(WORDS[:400], k=words))


@pytest.mark.parametrize(
    ("texts", "languages", "kept", "dropped"),
    [
        ([ENGLISH], ("en",), "dog", "because"),
        ([GERMAN], ("de",), "hund", "weil"),
        ([GERMAN, GERMAN, ENGLISH], ("de", "en"), "lawn", "because"),
        (["Собака и кошка не в доме, потому что они играют на траве"], ("ru",), "кошка", "потому"),
        (["我们的狗和他的猫都在北京，因为这是一个城市"], ("zh",), "北京", "的"),
        (["die cast metal toys", "ale pub pie", "war art era"], ("en",), "die", "the"),
    ],
)
def test_stop_words_follow_the_language(texts, languages, kept, dropped):
    corpus = of_texts(texts)
    assert corpus.tokenizer.languages == languages
    assert kept in corpus.vocabulary
    assert dropped not in corpus.vocabulary


def test_japanese_is_recognised():
    pytest.importorskip("janome")
    assert "食べる" in of_texts(["わたしは東京でおいしい寿司を食べました。"]).vocabulary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_own_stop_words(tmp_path, encoding):
    path = tmp_path / "stop.txt"
    path.write_bytes("Café\r\n# dogs\r\nCATS\r\n".encode(encoding))
    for given in (path, "café,cats", ["Café", "cats"]):
        assert list(of_texts(["café cats dogs"], stop_words=given).vocabulary) == ["dogs"]


def test_stems_are_shown_as_their_commonest_word():
    corpus = of_texts(["economy economy economies taxes"], stem=True)
    assert dict(zip(corpus.vocabulary, corpus.word_counts, strict=True)) == {"economy": 3, "taxes": 1}
    assert corpus.tokenizer.tokens("Taxed economies") == ["taxes", "economy"]


def test_phrases_are_found_but_not_in_boilerplate_or_by_chance():
    rng = random.Random(0)
    texts = [f"{filler(rng, 20)} health care {filler(rng, 20)}. Click unsubscribe link." for _ in range(40)]
    assert of_texts(texts).tokenizer.phrases == {"health care"}
    assert not of_texts(texts, phrases=False).tokenizer.phrases


def test_rare_and_ubiquitous_words_go():
    rng = random.Random(0)
    texts = [f"{filler(rng, 20)}. Newsletter" for _ in range(200)] + ["zebra"]
    corpus = of_texts(texts)
    assert not {"newsletter", "zebra"} & set(corpus.vocabulary)
    assert corpus.documents == 200
    assert "zebra" in of_texts(texts, min_count=1).vocabulary
    assert {"Newsletter", "zebra"} <= set(of_texts(texts, tokenizer="whitespace").vocabulary)


def test_a_word_in_every_book_is_not_ubiquitous():
    rng = random.Random(0)
    assert "war" in of_texts([", war, ".join(filler(rng, 200) for _ in range(10)) for _ in range(5)]).vocabulary


@pytest.mark.parametrize("texts", [["cats"], ["cats dogs"] * 500, WORDS], ids=["one", "all-alike", "all-rare"])
def test_pruning_never_empties_a_corpus(texts):
    assert of_texts(texts).documents == len(texts)


def test_an_excerpt_is_one_short_line():
    assert documents(of_texts(["Cats\nand\x1bdogs " + "é" * 500]))["0"].excerpt == "Cats and dogs " + "é" * 146


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("the 12 a", {}, "no words are left"),
        ("cats cats", {"min_count": 3}, "lower --min-count to 2"),
        ("cats", {"tokenizer": "whitespace", "stem": True}, "only splits"),
        ("cats", {"language": "none", "stem": True}, "needs a language"),
        ("cats", {"language": "zh", "stem": True}, "no stemmer"),
        ("cats", {"stop_words": "missing.txt"}, "cannot read the stop words"),
        ("cats", {"min_users": 2}, "is for URLs"),
    ],
)
def test_refusals(text, options, message):
    with pytest.raises(InputError, match=message):
        of_texts([text], **options)


def test_ties_are_in_the_order_of_code_points():
    tied = ["\U00020000", "\uff5a", "é", "ab", "a", "Z"]
    assert list(of_texts([" ".join(tied), "most most"], tokenizer="whitespace").vocabulary) == ["most", *sorted(tied)]
