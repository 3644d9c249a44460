"""From a file to a corpus, on one thread, against what people write today.

DATOT_BENCH_SCALE (default 1) shrinks the generated inputs for a trial run.
"""

import gzip
import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import datot
from tools.bench.harness import Figure, data, main, timed

SCALE = float(os.environ.get("DATOT_BENCH_SCALE", "1"))


def gensim_corpus(path: Path) -> tuple[int, int]:
    from gensim.corpora import Dictionary
    from gensim.utils import simple_preprocess

    with gzip.open(path, "rt", encoding="utf-8") as lines:
        texts = [simple_preprocess(json.loads(line)["text"]) for line in lines]
    dictionary = Dictionary()
    bags = [dictionary.doc2bow(text, allow_update=True) for text in texts]  # One pass, its fastest use.
    return len(bags), dictionary.num_pos


def texts() -> Iterator[Figure]:
    for name, path in (("NIPS", "nips/nips.jsonl.gz"), ("State of the Union", "sotu/passages.jsonl.gz")):
        ours, corpus = timed(partial(datot.read, data(path), threads=1), repeats=3)
        theirs, (documents, tokens) = timed(partial(gensim_corpus, data(path)), repeats=3)
        detail = (
            f"datot {ours:.2f} s ({corpus.documents:,} documents, {corpus.tokens:,} tokens after stop words, phrases"
            f" and pruning); gensim {theirs:.2f} s ({documents:,} documents, {tokens:,} tokens, no filter)"
        )
        yield Figure(f"File to corpus against gensim, {name}", theirs / ours, "×", detail, at_least=5)


def table(users: np.ndarray, length: int, words: int) -> pa.Table:
    """A document of `length` words, drawn evenly from `words`, for each of these users."""
    rng = np.random.default_rng(0)
    letters = (np.arange(words)[:, None] // 26 ** np.arange(5) % 26 + ord("a")).astype(np.uint8)
    tokens = pa.array(letters.view("S5").ravel()).cast(pa.string()).take(rng.integers(words, size=len(users) * length))
    documents = pa.ListArray.from_arrays(np.arange(len(users) + 1) * length, tokens)
    names, times = pa.array(users).cast(pa.string()), rng.integers(1990, 2020, len(users))
    return pa.table({"user": names, "year": times, "text": pc.binary_join(documents, " ")})


def shapes() -> Iterator[Figure]:
    made = {
        "a million users of three tokens": lambda n: table(np.arange(n), 3, 5000),
        "one user with half of 10 million tokens": lambda n: table(np.arange(n) % 2000 * (np.arange(n) % 2), 10, 5000),
        "one document of 10 million tokens": lambda n: table(np.arange(1), 10 * n, 5000),
        "a million words": lambda n: table(np.arange(n // 10) % 1000, 100, n),
    }
    for name, make in made.items():
        (small, _), (large, corpus) = (
            timed(partial(datot.read, make(int(size * SCALE)), threads=1), repeats=2) for size in (100_000, 1_000_000)
        )
        detail = f"{small:.2f} s, then {large:.2f} s for {corpus.tokens:,} tokens"
        yield Figure(f"Time for ten times the data: {name}", large / small, "×", detail)


if __name__ == "__main__":
    pa.set_cpu_count(1)
    main(texts, shapes)
