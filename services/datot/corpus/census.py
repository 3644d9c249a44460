"""A revised corpus's vocabulary: the earlier words that are still used, and the new ones that pass the same rules."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from datot.arrays import Array
from datot.corpus.buckets import SLOTS, owners_of, slots_of
from datot.corpus.corpus import Corpus
from datot.corpus.visits import distinct, distinct_uses, signed
from datot.corpus.vocabulary import (
    MANY_USERS,
    SEVERAL_USERS,
    Vocabulary,
    default_min_count,
    numbered,
    public_words,
    users_needed,
)
from datot.errors import InputError
from datot.options import TextOptions
from datot.text.bulk import TokenCoder
from datot.text.columns import Texts
from datot.text.stemming import readable_forms, stem
from datot.text.tokenizer import Tokenizer
from datot.text.words import GAP


class Census:
    """Counts rows whose words are numbers in `tokens`: the earlier vocabulary, and then the coder's other tokens."""

    def __init__(self, earlier: Corpus, words: list[str], counts: Array, options: TextOptions) -> None:
        """`words` and their `counts` are those of the new events, as they were split."""
        self._earlier, self._options = earlier, options
        numbers = {word: number for number, word in enumerate(earlier.vocabulary)}
        self.coder = TokenCoder(_with_new_stems(earlier.tokenizer, numbers, words, counts), words)
        self.of_coded = np.array([numbers.setdefault(token, len(numbers)) for token in self.coder.tokens], np.uint32)
        self.tokens = list(numbers)
        self._barred = [numbers[word] for word in earlier.ledger.everywhere if word in numbers]
        self._uses, self._slot_tokens = np.zeros(len(numbers), np.int64), np.zeros(SLOTS, np.int64)
        # Users are counted only as far as the rules ask, so the memory follows the vocabulary and not the corpus.
        self._enough = options.min_users or SEVERAL_USERS
        self._token_users = np.zeros(len(numbers), np.int64)
        self._users = self._user_uses = np.zeros(0, np.uint64)

    def add(self, rows: pa.RecordBatch) -> None:
        tokens = Texts.of(rows["words"])
        self._uses += np.bincount(tokens.numbers, minlength=len(self._uses))
        np.add.at(self._slot_tokens, slots_of(rows), np.diff(tokens.starts))
        if self._earlier.from_urls:
            known = signed(rows)
            self._count_users(tokens.of_texts(known), owners_of(rows)[known])

    def vocabulary(self) -> tuple[Vocabulary, Array]:
        """The vocabulary, and the number in `tokens` of each of its words."""
        earlier, uses, notices = self._earlier, self._uses, []
        new = np.arange(len(uses)) >= len(earlier.vocabulary)
        uses[self._barred] = 0
        min_count = self._options.min_count or default_min_count(uses, earlier.tokenizer.kind)
        kept = uses >= np.where(new, min_count, 1)
        if not kept.any():
            raise InputError("no document with a word would be left, so the model stays as it is")
        if rare := np.count_nonzero(uses) - np.count_nonzero(kept):
            notices.append(f"Rare new words left out (used fewer than {min_count:,} times): {rare:,}")
        min_users = users_needed(len(self._users), self._options.min_users)
        if earlier.from_urls:
            kept &= public_words(self._token_users, kept, min_users, notices)
        for change, chosen in (("New words", kept & new), ("Words no longer kept", ~kept & ~new)):
            if chosen.any():
                notices.append(f"{change}: {np.count_nonzero(chosen):,}")
        words, order, word_of_token = numbered(self.tokens, uses, kept)
        vocabulary = Vocabulary(
            tokenizer=_confined(self.coder.tokenizer, {*words, *earlier.ledger.everywhere}),
            words=words,
            counts=uses[order],
            coder=self.coder,
            word_of_token=word_of_token,
            slot_tokens=self._slot_tokens,
            notices=notices,
            everywhere=earlier.ledger.everywhere,
            min_users=min_users,
        )
        return vocabulary, order

    def _count_users(self, tokens: Texts, owners: Array) -> None:
        if len(self._users) < MANY_USERS:
            self._users = distinct(np.append(self._users, owners))
        short = self._token_users < self._enough
        doubtful = np.flatnonzero(short[tokens.numbers])
        tokens = Texts(np.searchsorted(doubtful, tokens.starts), tokens.numbers[doubtful])
        uses = distinct(np.append(self._user_uses, distinct_uses(tokens, owners)))
        words = uses.astype(np.uint32)
        self._token_users[short] = np.bincount(words, minlength=len(short))[short]
        self._user_uses = uses[self._token_users[words] < self._enough]


def _with_new_stems(tokenizer: Tokenizer, vocabulary: dict[str, int], words: list[str], counts: Array) -> Tokenizer:
    """Give readable forms to new stems. Those that the corpus has keep theirs."""
    if not tokenizer.stem:
        return tokenizer
    plain, language = replace(tokenizer, stem=False), tokenizer.languages[0]
    uses: Counter[str] = Counter()
    for word, count in zip(words, counts.tolist(), strict=True):
        uses[plain.term(word)] += count
    del uses[GAP]
    taken = {stem(term, language) for token in vocabulary for term in token.split(" ")}
    forms = {root: form for root, form in readable_forms(uses, language).items() if root not in taken}
    return replace(tokenizer, forms=forms | dict(tokenizer.forms))


def _confined(tokenizer: Tokenizer, words: set[str]) -> Tokenizer:
    """The model stores its tokenizer, which must not keep a word that has gone."""
    terms = {term for word in words for term in word.split(" ")} if tokenizer.forms else set()
    forms = {root: form for root, form in tokenizer.forms.items() if form in terms}
    return replace(tokenizer, forms=forms, phrases=tokenizer.phrases & words)
