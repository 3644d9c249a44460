"""Step 2 of preparing a corpus: from the words of all sources to one tokenizer and one vocabulary."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array, Strings, starts_of
from datot.corpus.buckets import Buckets
from datot.corpus.counting import Tally
from datot.corpus.lexicon import fit_lexicon
from datot.errors import InputError
from datot.options import TextOptions
from datot.text.bulk import TokenCoder
from datot.text.columns import Texts, text_column, to_column, to_numbers, to_strings
from datot.text.phrases import find_phrases
from datot.text.tokenizer import Tokenizer

PRUNED = 0xFFFFFFFF
SAMPLE_WORDS = 2_500_000
PASSAGE_TOKENS = 50
FEWEST_PASSAGES = 100
MOST_PRUNED_SHARE = 0.25  # of the tokens, by either default rule for texts
MANY_USERS = 100
SEVERAL_USERS = 3
_WINDOW = 4096


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    words: Strings
    counts: Array
    coder: TokenCoder
    word_of_token: Array  # for each of the coder's tokens, its number in `words`, or PRUNED
    slot_tokens: Array  # the tokens in each slot, before pruning
    notices: list[str]
    everywhere: list[str]  # the words left out for being in most documents
    min_users: int  # that a word needed


def merge_vocabulary(
    buckets: Buckets, tokenizer: Tokenizer, options: TextOptions, count: Callable[[TokenCoder], Tally]
) -> Vocabulary:
    """`count` adds up `count_tokens` over all buckets, wherever it has that done."""
    notices: list[str] = []
    if tokenizer.kind != "whitespace":
        tokenizer, notices = fit_lexicon(tokenizer, buckets.words, buckets.counts, options)
    coder = TokenCoder(tokenizer, buckets.words)
    sample = _sample(buckets) if tokenizer.kind == "words" else None
    if sample is not None and options.phrases is not False:
        coder = coder.with_phrases(find_phrases(sample, coder.terms, coder.term_of_word, options.min_count or 0))
    tally = count(coder)
    if tally.reloads:
        notices.append(f"Requests left out as a user's many returns to one page: {tally.reloads:,}")

    kept = _frequent(tally.uses, tokenizer.kind, options.min_count, notices)
    everywhere, min_users = np.zeros(0, np.int64), users_needed(tally.users, options.min_users)
    if tokenizer.kind == "urls":
        kept &= public_words(tally.token_users, kept, min_users, notices)
        everywhere = _in_most_events(tally, kept)
    elif sample is not None:
        everywhere = _in_most_passages(coder.encode(sample), tally.uses * kept)
    left_out = sorted(coder.tokens[token] for token in everywhere)
    if left_out:
        kept[everywhere] = False
        names = ", ".join(left_out)
        notices.append(f"Words left out for being in most {'URLs' if sample is None else 'passages'}: {names}")

    words, order, word_of_token = numbered(coder.tokens, tally.uses, kept)
    tokenizer = coder.tokenizer
    if (
        tokenizer.kind == "urls" and tokenizer.forms
    ):  # The model stores the forms, so they must not keep a private word.
        public = set(words)
        tokenizer = replace(tokenizer, forms={stem: form for stem, form in tokenizer.forms.items() if form in public})
    counts = tally.uses[order]
    return Vocabulary(tokenizer, words, counts, coder, word_of_token, tally.slot_tokens, notices, left_out, min_users)


def numbered(tokens: list[str], uses: Array, kept: Array) -> tuple[Strings, Array, Array]:
    """The kept tokens, most frequent first and ties by spelling; their numbers; and each token's place or PRUNED."""
    # Arrow sorts and gathers packed bytes, where a million Python strings would each miss the cache.
    chosen, words = np.flatnonzero(kept), text_column(Strings.of(compress(tokens, kept.tolist())))
    table = pa.RecordBatch.from_arrays([to_column(uses[chosen]), words], names=["uses", "words"])
    ranking = pc.sort_indices(table, sort_keys=[("uses", "descending"), ("words", "ascending")])
    order = chosen[to_numbers(ranking, np.uint64)]
    word_of_token = np.full(len(kept), PRUNED, np.uint32)
    word_of_token[order] = np.arange(len(order))
    return to_strings(words.take(ranking)), order, word_of_token


def users_needed(users: int, min_users: int | None) -> int:
    return min_users or (SEVERAL_USERS if users >= MANY_USERS else 1)


def _frequent(uses: Array, kind: str, min_count: int | None, notices: list[str]) -> Array:
    if not uses.any() and kind == "urls":
        raise InputError("no words are left: the URLs hold only numbers, ids and parts such as index.php")
    if not uses.any():
        raise InputError(
            "no words are left: the text holds only stop words, numbers, addresses and single letters."
            " Name another column with --text or --url, or keep everything with --tokenizer whitespace"
        )
    min_count = min_count or default_min_count(uses, kind)
    kept = uses >= min_count
    if not kept.any():
        raise InputError(f"no word is used {min_count:,} times: lower --min-count to {uses.max():,} or less")
    if rare := np.count_nonzero(uses) - np.count_nonzero(kept):
        notices.append(f"Rare words left out (used fewer than {min_count:,} times): {rare:,}")
    return kept


def public_words(token_users: Array, kept: Array, min_users: int, notices: list[str]) -> Array:
    """The words that enough users have for them to name nobody. No share of the tokens outweighs this rule."""
    public: Array = kept & (np.maximum(token_users, 1) >= min_users)
    if not public.any():
        raise InputError(f"no word is in the URLs of {min_users:,} users: if they are not private, lower --min-users")
    if private := np.count_nonzero(kept) - np.count_nonzero(public):
        notices.append(f"Words left out as private (used by fewer than {min_users:,} users): {private:,}")
    return public


def _in_most_events(tally: Tally, kept: Array) -> Array:
    """A site's own name and the like. A popular interest differs from them in having users who lack it."""
    most = tally.events / 2 if tally.events >= FEWEST_PASSAGES else max(0.9 * tally.events, 9)
    found = np.flatnonzero(kept & (tally.token_events > most) & (3 * tally.token_users >= 2 * tally.users))
    enough_left = np.count_nonzero(kept) - len(found) >= 2 and tally.uses[found].sum() <= 0.9 * tally.uses[kept].sum()
    return found if enough_left else found[:0]


def _sample(buckets: Buckets) -> Texts:
    """Evenly spaced windows of the corpus's words, or all of a small corpus. A window's edge starts a new text."""
    stride = _WINDOW * max(1, -(-int(buckets.counts.sum()) // SAMPLE_WORDS))
    numbers, firsts, position = [np.zeros(0, np.uint32)], [np.zeros(0, np.bool)], 0
    for rows in buckets.read():
        words = Texts.of(rows["words"])
        size = len(words.numbers)
        first = np.zeros(size + 1, np.bool)
        first[words.starts[:-1]] = True
        if stride > _WINDOW:
            first[-position % stride :: stride] = True
        for start in range(-(position % stride), size, stride):
            window = slice(max(0, start), max(0, min(size, start + _WINDOW)))
            numbers.append(words.numbers[window].copy())
            firsts.append(first[window].copy())
        position += size
    return Texts(np.flatnonzero(np.concatenate([*firsts, [True]])), np.concatenate(numbers))


def default_min_count(counts: Array, kind: str) -> int:
    """A threshold that grows with the corpus, but spares a corpus that is mostly rare words."""
    if kind == "whitespace":
        return 1
    total = int(counts.sum())
    threshold = 1 if total < 2_000 else 2 if total < 50_000 else 3 if total < 500_000 else max(5, total // 10_000_000)
    while counts[counts < threshold].sum() > MOST_PRUNED_SHARE * total:
        threshold -= 1
    return threshold


def _in_most_passages(tokens: Texts, uses: Array) -> Array:
    """The tokens in more than half of all passages. By whole books or users, every common word would be one."""
    lengths = np.diff(tokens.starts)
    first_passages = starts_of(-(-lengths // PASSAGE_TOKENS))
    passages = int(first_passages[-1])
    if passages < FEWEST_PASSAGES:
        return np.zeros(0, np.int64)
    found = []
    for token in np.flatnonzero(2 * np.bincount(tokens.numbers) > passages).tolist():
        places = np.flatnonzero(tokens.numbers == token)
        texts = np.searchsorted(tokens.starts, places, side="right") - 1
        in_passages = first_passages[texts] + (places - tokens.starts[texts]) // PASSAGE_TOKENS
        if uses[token] and 2 * (1 + np.count_nonzero(np.diff(in_passages))) > passages:
            found.append(token)
    return np.array(found if uses[found].sum() <= MOST_PRUNED_SHARE * uses.sum() else [], np.int64)
