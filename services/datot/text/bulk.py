"""A Tokenizer's work on whole columns. Its rules run once per distinct value, and arrays do the rest."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings, starts_of
from datot.text.columns import Texts, text_column, to_numbers, to_strings
from datot.text.tokenizer import Tokenizer
from datot.text.words import GAP, STOPS

GAP_NUMBER = 0
_MOST_REMEMBERED = 3_000_000  # words of pieces, each piece counting one more


def numbering(first: Sequence[str] = (GAP,)) -> defaultdict[str, int]:
    """Numbers strings in the order in which they are looked up, after some distinct ones that start with GAP."""
    return defaultdict(count(len(first)).__next__, zip(first, count()))


class WordSplitter:
    """A tokenizer's words for columns of texts, or of URLs. A word keeps its number from one column to the next.

    Threads may share one. The numbers then vary from run to run, so nothing may depend on their order.
    """

    def __init__(self, tokenizer: Tokenizer, urls: bool) -> None:
        self._urls = urls
        self._prose = not urls and tokenizer.kind != "whitespace"
        self._words_of: Callable[[str], list[str]] = tokenizer.words
        if urls:
            from datot.text.urls import piece_words

            self._words_of = partial(piece_words, japanese=tokenizer.japanese)
        self._word_numbers = numbering()
        self._lock = threading.Lock()
        self._forget_pieces()

    @property
    def words(self) -> list[str]:
        return list(self._word_numbers)

    def split(self, column: pa.Array) -> Texts:
        texts = to_strings(column)
        if self._urls:
            from datot.text.url_bulk import scan_column

            texts = scan_column(texts)
        piece_starts, pieces = _cut_after_whitespace(texts)
        encoded = text_column(pieces).dictionary_encode()
        known, firsts, lengths = self._words_in(pc.ascii_rtrim_whitespace(encoded.dictionary))
        occurrences = to_numbers(encoded.indices, np.int32)
        if (lengths == 1).all():
            return Texts(piece_starts, known[firsts].take(occurrences))
        lengths = lengths.take(occurrences)
        word_starts = starts_of(lengths)
        places = np.repeat(firsts.take(occurrences) - word_starts[:-1], lengths)
        places += np.arange(len(places))
        return Texts(word_starts[piece_starts], known.take(places))

    def _words_in(self, pieces: pa.Array) -> tuple[Array, Array, Array]:
        """An array of words, where in it each piece's words start, and how many they are."""
        if not self._prose:
            return self._look_up(pieces)
        bare = pc.ascii_rtrim(pieces, characters=STOPS)
        stopped = np.diff(to_strings(bare).starts) < np.diff(to_strings(pieces).starts)
        encoded = pc.ascii_lower(bare).dictionary_encode()
        known, firsts, lengths = self._look_up(encoded.dictionary)
        occurrences = to_numbers(encoded.indices, np.int32)
        return known, firsts[occurrences], lengths[occurrences] + stopped

    def _look_up(self, distinct: pa.Array) -> tuple[Array, Array, Array]:
        pieces = distinct.to_pylist()
        with self._lock:
            if len(self._known.numbers) > _MOST_REMEMBERED:
                self._forget_pieces()
            remembered = len(self._piece_numbers)
            numbers = np.fromiter(map(self._piece_numbers.__getitem__, pieces), np.int64, len(pieces))
            unseen = np.flatnonzero(numbers >= remembered)
            words: list[str] = []
            ends = []
            for index in unseen[np.unique(numbers[unseen], return_index=True)[1]].tolist():
                words += self._words_of(pieces[index])
                words.append(GAP)  # Taken only where a stop follows the piece.
                ends.append(len(words))
            known = self._known = Texts(
                np.append(self._known.starts, np.array(ends, np.int64) + len(self._known.numbers)),
                np.append(self._known.numbers, np.fromiter(map(self._word_numbers.__getitem__, words), np.uint32)),
            )
        firsts = known.starts[numbers]
        return known.numbers, firsts, known.starts[numbers + 1] - firsts - 1

    def _forget_pieces(self) -> None:
        self._piece_numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._known: Texts = Texts(np.zeros(1, np.int64), np.zeros(0, np.uint32))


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


class TokenCoder:
    """The rest of `Tokenizer.tokens`: from numbered words to numbers in `tokens`."""

    def __init__(self, tokenizer: Tokenizer, words: Sequence[str]) -> None:
        numbers = numbering()
        self.tokenizer = tokenizer
        self.term_of_word = np.fromiter(map(numbers.__getitem__, map(tokenizer.term, words)), np.uint32, len(words))
        self.terms = list(numbers)
        self._learn_phrases(numbers)

    def with_phrases(self, phrases: frozenset[str]) -> "TokenCoder":
        """The same as a new coder for the tokenizer with these phrases, but sooner."""
        coder = copy(self)
        coder.tokenizer = replace(self.tokenizer, phrases=phrases)
        parts = set(chain.from_iterable(phrase.split(" ") for phrase in phrases))
        coder._learn_phrases({term: number for number, term in enumerate(self.terms) if term in parts})
        return coder

    def _learn_phrases(self, numbers: Mapping[str, int]) -> None:
        terms, phrases = self.terms, self.tokenizer.phrases
        halves = (phrase.split(" ") for phrase in phrases)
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
