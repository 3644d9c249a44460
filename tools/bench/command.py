"""Whole processes: `datot train` against a tomotopy script, and how time and memory grow with the corpus."""

import compileall
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import datot
from datot.inference.gibbs.state import row_width
from datot.store import Store
from tools.bench import corpora
from tools.bench.harness import Figure, main, timed

TOMOTOPY_SCRIPT = """
import gzip, json, sys, tomotopy
model = tomotopy.LDAModel(k=100, alpha=0.5, eta=0.1, seed=0)
model.optim_interval = 0
for line in gzip.open(sys.argv[1], "rt"):
    model.add_doc(json.loads(line)["text"].split())
model.train(100, workers=1)
model.save(sys.argv[2])
"""
FIT_SCRIPT = """
import sys, time, datot
from datot.corpus.corpus import Corpus
from datot.store import Store
corpus = Corpus.open(Store(sys.argv[1]))
began = time.perf_counter()
datot.fit(corpus, model="atot", topics=100, sweeps=20, threads=1)
print(time.perf_counter() - began, next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


def run(*arguments: object, **environment: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | environment, stderr=subprocess.DEVNULL, text=True)


def train() -> Iterator[Figure]:
    import tomotopy

    compileall.compile_dir(Path(datot.__file__).parent, quiet=1)  # As pip does on installing.
    split = corpora.nips()
    with tempfile.TemporaryDirectory() as scratch:
        papers, theirs, ours = (Path(scratch, name) for name in ("nips.jsonl.gz", "peer.bin", "model"))
        papers.write_bytes(gzip.compress("".join(json.dumps(row) + "\n" for row in corpora.nips_rows()[0]).encode()))
        peer_seconds, _ = timed(lambda: run("-c", TOMOTOPY_SCRIPT, papers, theirs))
        flags = "--tokenizer whitespace --model lda --topics 100 --alpha 0.5 --beta 0.1 --sweeps 100 --threads 1"
        command = ("-m", "datot", "train", papers, "--out", ours, *flags.split())
        cold, warm = (timed(lambda: run(*command, NUMBA_CACHE_DIR=f"{scratch}/kernels"))[0] for _ in range(2))
        peer = tomotopy.LDAModel.load(str(theirs))
        columns = {word: column for column, word in enumerate(peer.used_vocabs)}
        peer_words = np.array([peer.get_topic_word_dist(k) for k in range(peer.k)])
        goal = split.perplexity(peer_words[:, [columns[word] for word in split.corpus.vocabulary]])
        detail = f"{split.perplexity(datot.load(ours).topic_words):.0f} in {warm:.2f} s against {goal:.0f}"
    yield Figure("`datot train`, 100 sweeps", peer_seconds / warm, "× as fast", f"{detail} in {peer_seconds:.1f} s", 3)
    yield Figure("The same with nothing compiled", peer_seconds / cold, "× as fast", f"{cold:.1f} s")


def growth() -> Iterator[Figure]:
    for name, length in (("250-token documents", 250), ("five-token events", 5)):
        measured = []
        for tokens in (3_000_000, 30_000_000):
            corpus = datot.read(corpora.generated_table(tokens // length, length, 20_000), tokenizer="whitespace")
            stored = corpus.copy_to(Store.temporary())
            if not measured:
                run("-c", FIT_SCRIPT, stored.store)  # Fills the kernels' cache.
            seconds, kibibytes = map(float, run("-c", FIT_SCRIPT, stored.store).split())
            user_table = 4 * row_width(100) * corpus.users * (length >= row_width(100))  # Light users have no row.
            measured.append((tokens, seconds, 1024 * kibibytes - user_table))
        (few, short, small), (many, long, large) = measured
        detail = f"peaks of {small / 1e6:.0f} and {large / 1e6:.0f} MB at 3 and 30 million tokens"
        yield Figure(f"Memory, {name}", (large - small) / (many - few), " bytes a token", detail, at_most=12)
        yield Figure(f"Ten times the {name}", long / short, "× the time", f"{short:.1f} and {long:.1f} s", at_most=11)


if __name__ == "__main__":
    main(train, growth)
