"""A Tokenizer's work on whole columns. Its rules run once per distinct value, and arrays do the rest."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, compress, count
from operator import eq

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings, starts_of
from datot.text.columns import Texts, text_column, to_numbers, to_strings
from datot.text.piece_memory import GAP_NUMBER, PieceMemory
from datot.text.tokenizer import Tokenizer
from datot.text.words import STOPS


class WordSplitter:
    """A tokenizer's words for columns of texts, or of URLs. A word keeps its number from one column to the next.

    Threads may share one. The numbers then vary from run to run, so nothing may depend on their order.
    """

    def __init__(self, tokenizer: Tokenizer, urls: bool) -> None:
        self._urls = urls
        self._prose = not urls and tokenizer.kind != "whitespace"
        words_of: Callable[[str], list[str]] = tokenizer.words
        if urls:
            from datot.text.urls import piece_words

            words_of = partial(piece_words, tokenizer.japanese)
        self._memory = PieceMemory(words_of)

    @property
    def words(self) -> list[str]:
        return list(self._memory.word_numbers)

    def split(self, column: pa.Array) -> Texts:
        texts = to_strings(column)
        if self._urls:
            from datot.text.url_bulk import scan_column

            texts = scan_column(texts)
        piece_starts, pieces = _cut_after_whitespace(texts)
        encoded = text_column(pieces).dictionary_encode()
        known, firsts, lengths = self._words_in(pc.ascii_rtrim_whitespace(encoded.dictionary))
        if (lengths == 1).all():
            return Texts(piece_starts, to_numbers(encoded.indices, np.int32)).renumbered(known[firsts])
        starts = starts_of(lengths)
        distinct = Texts(starts, known[np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])])
        words = Texts.of(distinct.column().take(encoded.indices))
        return Texts(words.starts[piece_starts], words.numbers)

    def _words_in(self, pieces: pa.Array) -> tuple[Array, Array, Array]:
        """As `PieceMemory.look_up`. Pieces of prose that differ only in case or a final stop are looked up as one."""
        if not self._prose:
            return self._memory.look_up(pieces)
        bare = pc.ascii_rtrim(pieces, characters=STOPS)
        stopped = np.diff(to_strings(bare).starts) < np.diff(to_strings(pieces).starts)
        known, firsts, lengths = self._memory.look_up(pc.ascii_lower(bare))
        return known, firsts, lengths + stopped


def _cut_after_whitespace(texts: Strings) -> tuple[Array, Strings]:
    """Each text's first piece, and all pieces. They keep their whitespace, so only offsets are new, not bytes."""
    cuts = np.empty(len(texts.utf8) + 1, np.bool)
    np.less(texts.utf8 - np.uint8(ord("\t")), 5, out=cuts[1:])  # \t \n \v \f \r
    cuts[1:] |= texts.utf8 == ord(" ")
    cuts[texts.starts] = True
    starts = np.flatnonzero(cuts)
    return np.searchsorted(starts, texts.starts), Strings(starts, texts.utf8)


def pair_keys(firsts: Array, seconds: Array) -> Array:
    return np.asarray(firsts.astype(np.int64) << 32 | seconds)


def _places(strings: Sequence[str], wanted: set[str]) -> dict[str, int]:
    places = compress(count(), map(wanted.__contains__, strings)) if wanted else ()
    return {strings[place]: place for place in places}


def _numbered_terms(words: Sequence[str], terms: list[str]) -> tuple[list[str], Array]:
    """The distinct terms of distinct words that start with GAP, and each word's number among them.

    Most words are their own terms. Only the others go into a dict, since one of a million misses the cache.
    """
    is_own = np.fromiter(map(eq, words, terms), np.bool, len(words))
    own, others = list(compress(words, is_own.tolist())), list(compress(terms, (~is_own).tolist()))
    known = _places(own, set(others))
    added = [term for term in dict.fromkeys(others) if term not in known]
    known.update(zip(added, count(len(own))))
    numbers = np.cumsum(is_own, dtype=np.uint32) - np.uint32(1)
    numbers[~is_own] = np.fromiter(map(known.__getitem__, others), np.uint32, len(others))
    return own + added, numbers


class TokenCoder:
    """The rest of `Tokenizer.tokens`: from numbered words to numbers in `tokens`."""

    def __init__(self, tokenizer: Tokenizer, words: Sequence[str]) -> None:
        self.tokenizer = tokenizer
        self.terms, self.term_of_word = _numbered_terms(words, list(map(tokenizer.term, words)))
        self._learn_phrases()

    def with_phrases(self, phrases: frozenset[str]) -> "TokenCoder":
        """The same as a new coder for the tokenizer with these phrases, but sooner."""
        coder = copy(self)
        coder.tokenizer = replace(self.tokenizer, phrases=phrases)
        coder._learn_phrases()
        return coder

    def _learn_phrases(self) -> None:
        terms, halves = self.terms, [phrase.split(" ") for phrase in self.tokenizer.phrases]
        numbers = _places(terms, set(chain.from_iterable(halves)))
        pairs = sorted((numbers[a], numbers[b]) for a, b in halves if a in numbers and b in numbers)
        self.tokens = terms + [f"{terms[a]} {terms[b]}" for a, b in pairs]
        firsts, seconds = np.array(pairs, np.int64).reshape(-1, 2).T
        self._phrase_keys = pair_keys(firsts, seconds)
        self._opens, self._closes = np.zeros((2, len(terms)), np.bool)
        self._opens[firsts] = self._closes[seconds] = True

    def encode(self, words: Texts) -> Texts:
        terms = words.renumbered(self.term_of_word)
        if len(self._phrase_keys):
            self._join_phrases(terms)
        return terms.without(GAP_NUMBER)

    def _join_phrases(self, terms: Texts) -> None:
        numbers = terms.numbers
        closing = np.append(self._closes.take(numbers), False)
        closing[terms.starts] = False
        places = np.flatnonzero(self._opens.take(numbers) & closing[1:])
        keys = pair_keys(numbers[places], numbers[places + 1])
        phrases = np.searchsorted(self._phrase_keys[:-1], keys)
        found = self._phrase_keys[phrases] == keys
        places, phrases = places[found], phrases[found]
        # Of a chain of overlapping phrases, reading from the left takes the first, the third and so on.
        chain_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
        taken = (places - chain_starts) % 2 == 0
        numbers[places[taken]] = len(self.terms) + phrases[taken]
        numbers[places[taken] + 1] = GAP_NUMBER
