"""A Tokenizer's work on whole columns. Its rules run once per distinct value, and arrays do the rest."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np
import pyarrow as pa

from datot.arrays import Array, Strings, starts_of
from datot.text.columns import Texts, text_column, to_numbers, to_strings
from datot.text.tokenizer import Tokenizer
from datot.text.words import GAP

GAP_NUMBER = 0
_MOST_REMEMBERED = 1_000_000  # pieces, and words in them


def numbering() -> defaultdict[str, int]:
    """Numbers strings in the order in which they are looked up, after GAP."""
    return defaultdict(count(GAP_NUMBER + 1).__next__, {GAP: GAP_NUMBER})


class WordSplitter:
    """`Tokenizer.words` for columns. A word keeps its number from one column to the next."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._word_numbers = numbering()
        self._forget_pieces()

    @property
    def words(self) -> list[str]:
        return list(self._word_numbers)

    def split(self, column: pa.Array) -> Texts:
        piece_starts, pieces = _cut_after_whitespace(to_strings(column))
        encoded = text_column(pieces).dictionary_encode()
        firsts, lengths = self._look_up(encoded.dictionary.to_pylist())
        occurrences = to_numbers(encoded.indices, np.int32)
        if (lengths == 1).all():
            return Texts(piece_starts, self._known.numbers[firsts].take(occurrences))
        lengths = lengths.take(occurrences)
        word_starts = starts_of(lengths)
        places = np.repeat(firsts.take(occurrences) - word_starts[:-1], lengths)
        places += np.arange(len(places))
        return Texts(word_starts[piece_starts], self._known.numbers.take(places))

    def _look_up(self, pieces: list[str]) -> tuple[Array, Array]:
        """Where each of these distinct pieces' words start among the known ones, and how many there are."""
        if len(self._piece_numbers) + len(self._known.numbers) > _MOST_REMEMBERED:
            self._forget_pieces()
        known = len(self._piece_numbers)
        numbers = np.fromiter(map(self._piece_numbers.__getitem__, pieces), np.int64, len(pieces))
        words: list[str] = []
        ends = []
        for index in np.flatnonzero(numbers >= known).tolist():
            words += self._tokenizer.words(pieces[index])
            ends.append(len(words))
        self._known = Texts(
            np.append(self._known.starts, np.array(ends, np.int64) + len(self._known.numbers)),
            np.append(self._known.numbers, np.fromiter(map(self._word_numbers.__getitem__, words), np.uint32)),
        )
        firsts = self._known.starts[numbers]
        return firsts, self._known.starts[numbers + 1] - firsts

    def _forget_pieces(self) -> None:
        self._piece_numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self._known = Texts(np.zeros(1, np.int64), np.zeros(0, np.uint32))


def _cut_after_whitespace(texts: Strings) -> tuple[Array, Strings]:
    """Each text's first piece, and all pieces. They keep their whitespace, so only offsets are new, not bytes."""
    cuts = np.empty(len(texts.utf8) + 1, np.bool)
    np.less(texts.utf8 - np.uint8(ord("\t")), 5, out=cuts[1:])  # \t \n \v \f \r
    cuts[1:] |= texts.utf8 == ord(" ")
    cuts[texts.starts] = True
    starts = np.flatnonzero(cuts)
    return np.searchsorted(starts, texts.starts), Strings(starts, texts.utf8)


def number_terms(tokenizer: Tokenizer, words: Sequence[str]) -> tuple[list[str], Array]:
    """`Tokenizer.term` for a list of words: the distinct terms, and each word's number among them."""
    numbers = numbering()
    of_word = np.fromiter(map(numbers.__getitem__, map(tokenizer.term, words)), np.uint32, len(words))
    return list(numbers), of_word


def pair_keys(firsts: Array, seconds: Array) -> Array:
    return np.asarray(firsts.astype(np.int64) << 32 | seconds)


class TokenCoder:
    """The rest of `Tokenizer.tokens`: from numbered words to numbers in `tokens`."""

    def __init__(self, terms: list[str], term_of_word: Array, phrases: frozenset[str]) -> None:
        self._term_of_word = term_of_word
        self._first_phrase = len(terms)
        parts = set(chain.from_iterable(phrase.split(" ") for phrase in phrases))
        numbers = {term: number for number, term in enumerate(terms) if term in parts}
        halves = (phrase.split(" ") for phrase in phrases)
        pairs = sorted((numbers[a], numbers[b]) for a, b in halves if a in numbers and b in numbers)
        self.tokens = terms + [f"{terms[a]} {terms[b]}" for a, b in pairs]
        firsts, seconds = np.array(pairs, np.int64).reshape(-1, 2).T
        self._phrase_keys = pair_keys(firsts, seconds)
        self._opens, self._closes = np.zeros((2, len(terms)), np.bool)
        self._opens[firsts] = self._closes[seconds] = True

    def encode(self, words: Texts) -> Texts:
        terms = words.renumbered(self._term_of_word)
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
        numbers[places[taken]] = self._first_phrase + phrases[taken]
        numbers[places[taken] + 1] = GAP_NUMBER
