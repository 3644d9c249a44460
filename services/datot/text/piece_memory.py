"""Remembering the words of pieces, so that Python splits each distinct piece only once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings
from datot.text.columns import Texts, text_column, to_column, to_mask, to_numbers, to_strings
from datot.text.hashing import UNMISTAKABLE_BYTES, hashes_of
from datot.text.words import GAP

GAP_NUMBER = 0
MOST_BYTES = 64 << 20
BYTES_A_WORD = 64  # if that is more: half of what the words take anyway. Or a large vocabulary is split over and over.


def numbering(first: Sequence[str] = (GAP,)) -> defaultdict[str, int]:
    """Numbers strings in the order in which they are looked up, after some distinct ones that start with GAP."""
    return defaultdict(count(len(first)).__next__, zip(first, count()))


class PieceMemory:
    """Pieces are found by their sorted hashes: a dict of a million misses the cache, and holds the GIL meanwhile.

    The spelling is compared too, so a collision costs only a second splitting.
    """

    _pieces: Strings
    _words: Texts
    _hashes: Array
    _numbers: Array  # of the piece with each hash

    def __init__(self, words_of: Callable[[str], list[str]]) -> None:
        self.word_numbers = numbering()
        self._words_of = words_of
        self._lock = threading.Lock()
        self._forget()

    def look_up(self, pieces: pa.Array) -> tuple[Array, Array, Array]:
        """An array of word numbers, where in it each piece's words start, and how many they are. A GAP follows them."""
        hashes = hashes_of(to_strings(pieces))
        order = np.argsort(hashes)
        numbers = np.empty(len(pieces), np.int64)
        is_new = np.empty(len(pieces), np.bool)
        with self._lock:
            held = self._pieces.utf8.nbytes + self._words.numbers.nbytes + 4 * self._hashes.nbytes
            if held > max(MOST_BYTES, BYTES_A_WORD * len(self.word_numbers)):
                self._forget()
            places = np.searchsorted(self._hashes, ascending := hashes[order])
            numbers[order], is_new[order] = self._numbers[places], self._hashes[places] != ascending
            is_new |= self._spelt_otherwise(pieces, numbers, ~is_new)
            if len(new := np.flatnonzero(is_new)):
                encoded = pieces.take(to_column(new)).dictionary_encode()
                numbers[new] = to_numbers(encoded.indices, np.int32) + np.int64(len(self._pieces))
                self._add(encoded.dictionary)
                filed = np.flatnonzero(is_new[order])
                filed = filed[np.diff(numbers[order[filed]], prepend=-1) != 0]
                self._hashes = np.insert(self._hashes, places[filed], ascending[filed])
                self._numbers = np.insert(self._numbers, places[filed], numbers[order[filed]])
            words = self._words
        firsts = words.starts[numbers]
        return words.numbers, firsts, words.starts[numbers + 1] - firsts - 1

    def _spelt_otherwise(self, pieces: pa.Array, numbers: Array, hashed_alike: Array) -> Array:
        """Which pieces differ from the remembered ones with these numbers. Only long ones need be fetched."""
        lengths, starts = np.diff(to_strings(pieces).starts), self._pieces.starts
        differ = lengths != starts[1:][numbers] - starts[numbers]
        long = np.flatnonzero(hashed_alike & (lengths > UNMISTAKABLE_BYTES))
        remembered = text_column(self._pieces).take(to_column(numbers[long]))
        differ[long] = to_mask(pc.not_equal(remembered, pieces.take(to_column(long))))
        return np.asarray(differ)

    def _add(self, pieces: pa.Array) -> None:
        words: list[str] = []
        ends = []
        for some in map(self._words_of, pieces.to_pylist()):
            words += some
            words.append(GAP)
            ends.append(len(words))
        self._words = Texts(
            np.append(self._words.starts, np.array(ends) + len(self._words.numbers)),
            np.append(self._words.numbers, np.fromiter(map(self.word_numbers.__getitem__, words), np.uint32)),
        )
        self._pieces = to_strings(pa.concat_arrays([text_column(self._pieces), pieces]))

    def _forget(self) -> None:
        """All but the empty piece, filed under the last hash so that every search ends at some piece."""
        self._pieces = Strings.of([""])
        self._words = Texts(np.arange(2), np.full(1, GAP_NUMBER, np.uint32))
        self._hashes = np.full(1, 2**64 - 1, np.uint64)
        self._numbers = np.zeros(1, np.int64)
