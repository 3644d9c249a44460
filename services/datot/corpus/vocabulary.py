"""Step 2 of preparing a corpus: from the words of all sources to one tokenizer and one vocabulary."""

from dataclasses import dataclass, replace

import numpy as np

from datot.arrays import Array, Strings, starts_of
from datot.corpus.buckets import BUCKETS, SLOTS, Buckets, slots_of
from datot.corpus.lexicon import fit_lexicon
from datot.errors import InputError
from datot.options import TextOptions
from datot.text.bulk import TokenCoder, number_terms
from datot.text.columns import Texts
from datot.text.phrases import find_phrases
from datot.text.tokenizer import Tokenizer

PRUNED = 0xFFFFFFFF
SAMPLE_WORDS = 2_500_000
PASSAGE_TOKENS = 50
FEWEST_PASSAGES = 100
MOST_PRUNED_SHARE = 0.25  # of the tokens, by either default rule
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


def merge_vocabulary(buckets: Buckets, tokenizer: Tokenizer, options: TextOptions) -> Vocabulary:
    filtering = tokenizer.kind == "words"
    notices: list[str] = []
    if filtering:
        tokenizer, notices = fit_lexicon(tokenizer, buckets.words, buckets.counts, options)
    terms, term_of_word = number_terms(tokenizer, buckets.words)
    sample = _sample(buckets) if filtering else None
    if sample is not None and options.phrases is not False:
        tokenizer = replace(tokenizer, phrases=find_phrases(sample, terms, term_of_word, options.min_count or 0))
    coder = TokenCoder(terms, term_of_word, tokenizer.phrases)
    counts, slot_tokens = count_tokens(buckets, coder)
    if not counts.any():
        raise InputError(
            "no words are left: the text holds only stop words, numbers, addresses and single letters."
            " Name another column with --text, or keep everything with --tokenizer whitespace"
        )

    min_count = options.min_count or (_default_min_count(counts) if filtering else 1)
    kept = counts >= min_count
    if not kept.any():
        raise InputError(f"no word is used {min_count:,} times: lower --min-count to {counts.max():,} or less")
    if rare := np.count_nonzero(counts) - np.count_nonzero(kept):
        notices.append(f"Rare words left out (used fewer than {min_count:,} times): {rare:,}")
    if sample is not None:
        everywhere = [token for token in _ubiquitous(coder.encode(sample)) if kept[token]]
        if everywhere and counts[everywhere].sum() <= MOST_PRUNED_SHARE * counts[kept].sum():
            kept[everywhere] = False
            names = ", ".join(sorted(coder.tokens[token] for token in everywhere))
            notices.append(f"Words left out for being in most passages: {names}")

    order = np.array(sorted(np.flatnonzero(kept).tolist(), key=coder.tokens.__getitem__))
    order = order[np.argsort(-counts[order], kind="stable")]
    word_of_token = np.full(len(counts), PRUNED, np.uint32)
    word_of_token[order] = np.arange(len(order))
    words = Strings.of(map(coder.tokens.__getitem__, order.tolist()))
    return Vocabulary(tokenizer, words, counts[order], coder, word_of_token, slot_tokens, notices)


def count_tokens(buckets: Buckets, coder: TokenCoder, share: range = range(BUCKETS)) -> tuple[Array, Array]:
    """How often some buckets use each token, and how many tokens each slot has. The results for shares add up."""
    counts, slot_tokens = np.zeros(len(coder.tokens), np.int64), np.zeros(SLOTS, np.int64)
    for rows in buckets.read(share):
        tokens = coder.encode(Texts.of(rows["words"]))
        np.add.at(counts, tokens.numbers, 1)
        np.add.at(slot_tokens, slots_of(rows), np.diff(tokens.starts))
    return counts, slot_tokens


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


def _default_min_count(counts: Array) -> int:
    """A threshold that grows with the corpus, but spares a corpus that is mostly rare words."""
    total = int(counts.sum())
    threshold = 1 if total < 2_000 else 2 if total < 50_000 else 3 if total < 500_000 else max(5, total // 10_000_000)
    while counts[counts < threshold].sum() > MOST_PRUNED_SHARE * total:
        threshold -= 1
    return threshold


def _ubiquitous(tokens: Texts) -> list[int]:
    """The tokens in more than half of all passages. By whole books or users, every common word would be one."""
    lengths = np.diff(tokens.starts)
    first_passages = starts_of(-(-lengths // PASSAGE_TOKENS))
    passages = int(first_passages[-1])
    if passages < FEWEST_PASSAGES:
        return []
    found = []
    for token in np.flatnonzero(2 * np.bincount(tokens.numbers) > passages).tolist():
        places = np.flatnonzero(tokens.numbers == token)
        texts = np.searchsorted(tokens.starts, places, side="right") - 1
        in_passages = first_passages[texts] + (places - tokens.starts[texts]) // PASSAGE_TOKENS
        if 2 * (1 + np.count_nonzero(np.diff(in_passages))) > passages:
            found.append(token)
    return found
