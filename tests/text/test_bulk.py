"""A column gives the tokens that a stored tokenizer gives for each of its values."""

import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datot.arrays import Strings
from datot.text import hashing, piece_memory
from datot.text.bulk import TokenCoder, WordSplitter
from datot.text.languages import stop_words_of
from datot.text.tokenizer import Tokenizer

PHRASES = frozenset({"health care", "care health", "care care", "北京 旅游"})
TOKENIZERS = [
    Tokenizer("whitespace"),
    Tokenizer("words", ("en",), stop_words_of("en"), phrases=PHRASES),
    Tokenizer("words", ("fr",), stop_words_of("fr"), stem=True, forms={"car": "care"}, phrases=PHRASES),
]
PROSE = ["health", " Care ", "care ", "the", "北京", "旅游", "ΟΔΟΣ", "İ", "&amp", "'s", "l'", "http://", "12"]
PROSE += list(" \n\t\x1c\x85\u00a0\u3000.,;)-'@/\u0301\u00ad")
URL = ["http://", "cars", "Toyota", "мир", "%D0%BC", "%D0", "%40", "%25", "\\x", "token", "xn--", ".co.uk", "a1B2", "9"]
URL += list("///??&&==%#@:;.-_+[ \t\r\x0b\u00a0")


def columns(fragments):
    return st.lists(st.lists(st.sampled_from(fragments) | st.text(max_size=2), max_size=16).map("".join), max_size=8)


def in_bulk(tokenizer, texts, urls=False):
    splitter = WordSplitter(tokenizer, urls)
    column = pa.array(["before", *texts], pa.large_string())
    halves = [splitter.split(column[1:3]), splitter.split(column[3:])]
    coder = TokenCoder(tokenizer, splitter.words)
    return [[coder.tokens[n] for n in text] for half in halves for text in coder.encode(half).column().to_pylist()]


def stored(tokenizer):
    return Tokenizer.from_json(json.loads(json.dumps(tokenizer.to_json())))


@pytest.mark.parametrize("tokenizer", TOKENIZERS, ids=["whitespace", "phrases", "stems"])
@settings(max_examples=120)
@given(columns(PROSE))
def test_texts(tokenizer, texts):
    assert in_bulk(tokenizer, texts) == list(map(stored(tokenizer).tokens, texts))


@settings(max_examples=250)
@given(columns(URL))
def test_urls(urls):
    """The scanner runs unchecked when compiled, and checked here: one that left its buffers would raise."""
    tokenizer = Tokenizer("urls", ("en",), stop_words_of("en"))
    assert in_bulk(tokenizer, urls, urls=True) == list(map(stored(tokenizer).url_tokens, urls))


def test_forgetting_pieces_keeps_the_words_numbers(monkeypatch):
    monkeypatch.setattr(piece_memory, "MOST_BYTES", 1)
    monkeypatch.setattr(piece_memory, "BYTES_A_WORD", 0)
    texts = ["cats, dogs", "mice", "dogs and cats."]
    assert in_bulk(TOKENIZERS[1], texts) == [["cats", "dogs"], ["mice"], ["dogs", "cats"]]


@pytest.mark.parametrize(("words_of", "times"), [(lambda piece: [piece], 1), (lambda piece: ["same"], 2)])
def test_memory_grows_with_the_words_and_not_with_pieces_that_add_none(monkeypatch, words_of, times):
    monkeypatch.setattr(piece_memory, "MOST_BYTES", 1)
    split, pieces = [], pa.array([f"word{number}" for number in range(1000)], pa.large_string())
    memory = piece_memory.PieceMemory(lambda piece: split.append(piece) or words_of(piece))
    for _ in range(2):
        memory.look_up(pieces)
    assert len(split) == times * len(pieces)


@pytest.mark.parametrize("lengths", [(1, 2, 3), (9, 9, 20)])
def test_a_remembered_piece_is_not_taken_for_another_with_its_hash(monkeypatch, lengths):
    monkeypatch.setattr(piece_memory, "hashes_of", lambda strings: np.ones(len(strings), np.uint64))
    texts = [letter * length for letter, length in zip("abc", lengths, strict=True)] * 2
    assert in_bulk(TOKENIZERS[0], texts) == [[text] for text in texts]


@given(st.binary(min_size=1, max_size=hashing.UNMISTAKABLE_BYTES))
def test_a_short_pieces_hash_gives_its_bytes_back(piece):
    [number] = hashing.hashes_of(Strings(np.array([0, len(piece)]), np.frombuffer(piece, np.uint8))).tolist()
    for _ in range(2):
        number = (number ^ number >> 32) * pow(0x9E3779B97F4A7C15, -1, 2**64) % 2**64
    number ^= int(hashing.scrambled(np.array([len(piece)]))[0])
    assert number.to_bytes(8, "little").endswith(piece)


def test_pieces_with_one_hash_stay_apart():
    texts = ["x" * 300 + end for end in "ababc"]
    assert in_bulk(TOKENIZERS[0], texts) == [[text] for text in texts]
