"""Choosing a corpus's languages, stop words and stems, from the options and from the text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from datot.arrays import Array
from datot.corpus.reading.streams import as_utf8
from datot.corpus.reading.tally import Tally
from datot.errors import InputError
from datot.options import TextOptions
from datot.text.columns import to_strings
from datot.text.languages import detect_languages, named_languages, stop_words_of
from datot.text.piece_memory import GAP_NUMBER
from datot.text.stemming import readable_forms
from datot.text.tokenizer import Tokenizer
from datot.text.words import GAP, fold, has_kana, japanese_analyser

OPENING_BYTES = 1 << 20
JAPANESE_SHARE = 0.1
MOST_STOP_WORD_BYTES = 16 << 20
_COMMON_WORDS = 1000
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # Thai, Lao, Burmese, Khmer


def first_tokenizer(
    events: Iterator[pa.RecordBatch], content: str, options: TextOptions
) -> tuple[Tokenizer, Iterator[pa.RecordBatch]]:
    """A tokenizer that can split words, and the events again. Only Japanese must be known this early."""
    _check_options(content, options)
    if options.tokenizer == "whitespace":
        return Tokenizer("whitespace", stop_words=frozenset(_own_stop_words(options.stop_words))), events
    stop_words = frozenset(map(fold, _own_stop_words(options.stop_words)))
    if options.language is not None:
        languages = named_languages(options.language)
    elif content == "url":
        languages = ()
    else:
        opening, events = _opening(events)
        kana = np.count_nonzero((opening[:-1] == 0xE3) & (opening[1:] >= 0x81) & (opening[1:] <= 0x83))
        languages = ("ja",) if 3 * kana > JAPANESE_SHARE * len(opening) and kana >= 10 else ()
    if "ja" in languages:
        japanese_analyser()
    return Tokenizer("urls" if content == "url" else "words", languages, stop_words), events


def _check_options(content: str, options: TextOptions) -> None:
    if content != "url" and options.min_users:
        raise InputError("--min-users is for URLs; for text, use --min-count")
    if content == "url" and options.phrases:
        raise InputError("--phrases is for text, and cannot be used with URLs")
    if options.tokenizer == "whitespace":
        if content == "url":
            raise InputError(
                "--tokenizer whitespace would put whole URLs in the model, with any passwords in them."
                " If that is what you want, name their column with --text"
            )
        for name in ("language", "stem", "phrases"):
            if getattr(options, name):
                raise InputError(f"--tokenizer whitespace only splits, so it cannot be used with --{name}")


def fit_lexicon(
    tokenizer: Tokenizer, words: list[str], counts: Array, options: TextOptions
) -> tuple[Tokenizer, list[str]]:
    """The first tokenizer with the corpus's stop words and stems, and notices about them."""
    total = int(counts.sum() - counts[GAP_NUMBER])
    languages, notices, urls = tokenizer.languages, [], tokenizer.kind == "urls"
    if options.language is None:
        least = max(1, np.sort(counts)[-_COMMON_WORDS:][0])
        common = {words[i]: int(counts[i]) for i in np.flatnonzero(counts >= least).tolist() if i != GAP_NUMBER}
        detected = [code for code in detect_languages(common, total, ("en",) if urls else ()) if code != "ja"]
        languages = (*languages, *(code for code in detected if not (languages and code == "zh"))) or ("en",)
        notices.append(f"Stop words: {', '.join(languages)} (choose others with --language)")
    in_ascii = np.fromiter(map(str.isascii, words), np.bool, len(words))
    foreign = [(words[i], int(counts[i])) for i in np.flatnonzero(~in_ascii).tolist()]
    if options.language is None and "ja" not in languages and not urls:
        kana = sum(count for word, count in foreign if has_kana(word))
        if kana > max(JAPANESE_SHARE * total, 10):
            raise InputError(
                "much of the text is Japanese, though its beginning is not: pass --language ja,"
                " which needs 'datot[japanese]', or name its main language"
            )
    if sum(count for word, count in foreign if len(word) > 15 and _UNSPACED_SCRIPTS.match(word)) > 0.1 * total:
        notices.append("Thai, Lao, Khmer and Burmese are split only at spaces: put spaces between their words first")

    stop_words = tokenizer.stop_words.union(*map(stop_words_of, languages))
    tokenizer = replace(tokenizer, languages=languages, stop_words=stop_words)
    if options.stem:
        if not languages:
            raise InputError("--stem needs a language, so it cannot be used with --language none")
        uses: Counter[str] = Counter()
        for word, count in zip(words, counts.tolist(), strict=True):
            uses[tokenizer.term(word)] += count
        del uses[GAP]
        tokenizer = replace(tokenizer, stem=True, forms=readable_forms(uses, languages[0]))
    return tokenizer, notices


def _opening(events: Iterator[pa.RecordBatch]) -> tuple[Array, Iterator[pa.RecordBatch]]:
    seen, texts, size = [], [np.zeros(0, np.uint8)], 0
    while size < OPENING_BYTES and (batch := next(events, None)) is not None:
        seen.append(batch)
        texts.append(to_strings(batch["text"]).utf8[: OPENING_BYTES - size])
        size += len(texts[-1])
    return np.concatenate(texts), chain(seen, events)


def names_a_file(stop_words: str) -> bool:
    """A value of --stop-words is a list with commas, or else a file if it names one or looks like it."""
    looks_like_one = re.fullmatch(r"[^,]*(/[^,]*|\.(txt|csv|tsv))", stop_words)
    return bool(looks_like_one) or ("," not in stop_words and Path(stop_words).is_file())


def _own_stop_words(given: str | None) -> list[str]:
    text = given or ""
    path = Path(text)
    try:
        if names_a_file(text):
            with path.expanduser().open("rb") as file:
                data = file.read(MOST_STOP_WORD_BYTES + 1)
            if len(data) > MOST_STOP_WORD_BYTES:
                raise InputError(f"{path} is too large for a list of stop words ({MOST_STOP_WORD_BYTES >> 20} MB)")
            text = b"".join(as_utf8([data], None, Tally())).decode()
            text = re.sub(r"(?m)^\s*?#(\s.*)?$", "", text)
    except OSError as error:
        raise InputError(f"cannot read the stop words in {path}: {error}") from error
    return re.findall(r'[^\s,;"，、\ufeff]+', text)
