"""From files to a corpus, against what people write today, and as inputs grow. All on one thread.

DATOT_BENCH_SCALE (default 1) shrinks the generated inputs for a trial run.
"""

import gzip
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import datot
from tools.bench.generated_logs import Site, write_logs
from tools.bench.harness import Figure, data, main, timed

SCALE = float(os.environ.get("DATOT_BENCH_SCALE", "1"))
LOG_BYTES, MEMORY_BYTES = 400e6, 2e9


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


def python_loop(paths: list[Path]) -> tuple[int, int]:
    """The page views and tokens that the usual script finds. It neither prunes words nor groups or stores events."""
    from apachelogs import COMBINED, LogParser

    parser, word = LogParser(COMBINED), re.compile(r"[^\W\d_]{2,}")
    static, robot = re.compile(r"\.(css|js|jpg|png|woff2)$"), re.compile("bot|feed|curl", re.IGNORECASE)
    numbers: dict[str, int] = {}
    events = []
    for path in paths:
        with path.open(encoding="utf-8") as lines:
            for entry in parser.parse_lines(lines):
                if entry.final_status >= 400 or robot.search(entry.headers_in["User-Agent"] or ""):
                    continue
                url = urlsplit(entry.request_line.split()[1])
                if not static.search(url.path):
                    values = [value for key, value in parse_qsl(url.query) if not key.startswith("utm_")]
                    words = word.findall(" ".join([url.hostname or "", unquote(url.path), *values]).lower())
                    tokens = [numbers.setdefault(found, len(numbers)) for found in words]
                    events.append((entry.remote_host, entry.request_time.timestamp(), tokens))
    return len(events), sum(len(tokens) for _, _, tokens in events)


def logs() -> Iterator[Figure]:
    size = LOG_BYTES * SCALE
    with tempfile.TemporaryDirectory() as folder:
        paths = write_logs(Path(folder), size)
        ours, corpus = timed(partial(datot.read, paths, threads=1), repeats=2)
        theirs, (events, tokens) = timed(partial(python_loop, paths))
    stored = sum(map(corpus.store.size, corpus.store.keys()))
    detail = (
        f"{size / 1e6:,.0f} MB: datot {ours:.2f} s ({corpus.documents:,} page views, {corpus.tokens:,} tokens after"
        f" pruning, stored in {stored / 1e6:,.1f} MB); the loop {theirs:.1f} s ({events:,} and {tokens:,})"
    )
    yield Figure("Log to corpus against a loop on apachelogs and urllib", theirs / ours, "×", detail, at_least=10)


def _peak_of_reading(paths: list[Path]) -> tuple[float, float]:
    """Processor seconds and peak resident gigabytes, in a process of its own."""
    code = "import sys, datot; datot.read(sys.argv[1:], threads=1); print(open('/proc/self/status').read())"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    status = subprocess.check_output([sys.executable, "-c", code, *paths], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def memory() -> Iterator[Figure]:
    """Linux only."""
    size = MEMORY_BYTES * SCALE
    for name, site in (("many visitors", Site.for_size(size)), ("one client", Site(users=1))):
        with tempfile.TemporaryDirectory() as folder:
            paths = write_logs(Path(folder), size, site, files=10)
            (short, small), (long, large) = map(_peak_of_reading, (paths[:2], paths))
        detail = f"{small:.2f} GB in {short:.1f} s, then {large:.2f} GB in {long:.1f} s for {size / 1e9:g} GB"
        yield Figure(f"Peak memory for five times the logs: {name}", large / small, "×", detail)


def table(users: np.ndarray, length: int, words: int) -> pa.Table:
    """A document of `length` words, drawn evenly from `words`, for each of these users."""
    rng = np.random.default_rng(0)
    letters = (np.arange(words)[:, None] // 26 ** np.arange(5) % 26 + ord("a")).astype(np.uint8)
    tokens = pa.array(letters.view("S5").ravel()).cast(pa.string()).take(rng.integers(words, size=len(users) * length))
    documents = pa.ListArray.from_arrays(np.arange(len(users) + 1) * length, tokens)
    names, times = pa.array(users).cast(pa.string()), rng.integers(1990, 2020, len(users))
    return pa.table({"user": names, "year": times, "text": pc.binary_join(documents, " ")})


def small_files(folder: Path, count: int, suffix: str) -> Path:
    folder /= f"{count}-{suffix}"
    folder.mkdir()
    for row in table(np.arange(count), 200, 5000).to_pylist():
        content = row["text"] if suffix == "txt" else "user,year,text\n{user},{year},{text}\n".format(**row)
        (folder / f"{row['user']}.{suffix}").write_text(content)
    return folder


def shapes() -> Iterator[Figure]:
    scratch = tempfile.TemporaryDirectory()
    made = {
        "a million users of three tokens": lambda n: table(np.arange(n), 3, 5000),
        "one user with half of 10 million tokens": lambda n: table(np.arange(n) % 2000 * (np.arange(n) % 2), 10, 5000),
        "one document of 10 million tokens": lambda n: table(np.arange(1), 10 * n, 5000),
        "a million words": lambda n: table(np.arange(n // 10) % 1000, 100, n),
        "10,000 text files": lambda n: small_files(Path(scratch.name), n // 100, "txt"),
        "10,000 CSV files": lambda n: small_files(Path(scratch.name), n // 100, "csv"),
    }
    for name, make in made.items():
        (small, _), (large, corpus) = (
            timed(partial(datot.read, make(int(size * SCALE)), threads=1), repeats=2) for size in (100_000, 1_000_000)
        )
        detail = f"{small:.2f} s, then {large:.2f} s for {corpus.tokens:,} tokens"
        yield Figure(f"Time for ten times the data: {name}", large / small, "×", detail)
    scratch.cleanup()


if __name__ == "__main__":
    pa.set_cpu_count(1)
    main(texts, logs, memory, shapes)
