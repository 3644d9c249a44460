"""The Gibbs sampler against tomotopy and gensim, each on one thread."""

import os
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import count
from statistics import median
from typing import Any
from unittest.mock import patch

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import datot
from datot.options import Options
from datot.training.defaults import resolve
from datot.training.engines import ENGINES
from datot.training.fit import plan_fit
from datot.training.threads import ThreadWorkers
from tools.bench import corpora, peers
from tools.bench.corpora import Split
from tools.bench.harness import Figure, main, timed

PRIORS = {"alpha": 0.5, "beta": 0.1}
PEER_SWEEPS = 100
WARM_SWEEPS, TIMED_SWEEPS = 30, 20
LADDER = (4, 6, 8, 10, 12, 16, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 80, 90, 100, 120, 150)


def sooner(what: str, split: Split, peer: peers.Trained, at_least: float | None, **options: Any) -> Figure:
    """Time the shortest whole fit, publishing included, that scores as well as the peer."""
    goal = split.perplexity(peer.topic_words)
    datot.fit(split.corpus, threads=1, sweeps=1, progress=False, **options)  # Loads the kernels.

    @cache
    def fitted(sweeps: int) -> tuple[float, float]:
        seconds, model = timed(lambda: datot.fit(split.corpus, threads=1, sweeps=sweeps, progress=False, **options))
        return seconds, split.perplexity(model.topic_words)

    sweeps = LADDER[bisect_left(LADDER[:-1], True, key=lambda sweeps: fitted(sweeps)[1] <= goal)]
    seconds, perplexity = fitted(sweeps)
    detail = f"{perplexity:.0f} in {seconds:.2f} s ({sweeps} sweeps) against {goal:.0f} in {peer.seconds:.1f} s"
    return Figure(what, peer.seconds / seconds * (perplexity <= goal), "× sooner", detail, at_least)


def against_tomotopy(what: str, split: Split, topics: int, at_least: float, alpha: float = 0.5) -> Figure:
    peer = peers.tomotopy_lda(split, topics, PEER_SWEEPS, (alpha, PRIORS["beta"]))
    return sooner(what, split, peer, at_least, model="lda", topics=topics, alpha=alpha, beta=PRIORS["beta"])


class Chain:
    """A chain on NIPS with K = 100, past its first sweeps, in which most tokens move."""

    def __init__(self, stack: ExitStack, model: str, threads: int = 1) -> None:
        corpus, self._numbers = corpora.nips().corpus, count(1)
        plan = plan_fit(corpus, resolve(Options(model=model, topics=100, **PRIORS), corpus))
        self._workers = stack.enter_context(ThreadWorkers(plan, corpus, threads))
        self._workers.start(None)
        self.sweep(WARM_SWEEPS)

    def sweep(self, times: int = 1) -> None:
        for _ in range(times):
            self._workers.sweep(next(self._numbers), measure=False)


def in_turns(*sweepers: Any) -> list[float]:
    """Each one's median seconds. Taking turns gives them all the same machine."""
    turns = [[timed(sweep)[0] for sweep in sweepers] for _ in range(TIMED_SWEEPS)]
    return [median(seconds) for seconds in zip(*turns, strict=True)]


def sweep() -> Iterator[Figure]:
    split = corpora.nips()
    model = peers.tomotopy_model(split.documents, 100, (PRIORS["alpha"], PRIORS["beta"]))
    model.train(WARM_SWEEPS, workers=1)
    with ExitStack() as stack:
        sweepers = (lambda: model.train(1, workers=1), Chain(stack, "lda").sweep, Chain(stack, "atot").sweep)
        peer, lda, atot = (1e9 * seconds / split.corpus.tokens for seconds in in_turns(*sweepers))
    yield Figure("An `lda` sweep", peer / lda, "× as fast", f"{lda:.1f} against {peer:.1f} ns a token", at_least=4)
    yield Figure("An `atot` sweep", peer / atot, "× as fast as tomotopy's LDA", f"{atot:.1f} ns a token", at_least=4)


def nips() -> Iterator[Figure]:
    split, options = corpora.nips(), {"model": "lda", "topics": 100, **PRIORS}
    peer = peers.tomotopy_lda(split, 100, PEER_SWEEPS, (PRIORS["alpha"], PRIORS["beta"]))
    yield sooner("NIPS, K = 100", split, peer, 10, **options)
    gibbs = ENGINES["gibbs"]
    with patch.dict(ENGINES, gibbs=replace(gibbs, pace=replace(gibbs.pace, averaged_share=0))):
        yield sooner("The same from the last sweep alone", split, peer, None, **options)


def authors() -> Iterator[Figure]:
    peer = peers.gensim_author_topic(corpora.nips(), 100, 5, (PRIORS["alpha"], PRIORS["beta"]))
    yield sooner("`atot` against gensim's AuthorTopicModel", corpora.nips(), peer, 20, topics=100, **PRIORS)


def shapes() -> Iterator[Figure]:
    yield against_tomotopy("NIPS, K = 20", corpora.nips(), 20, 4)
    yield against_tomotopy("Hacker News titles, K = 100", corpora.hacker_news_titles(), 100, 4, alpha=0.1)
    yield against_tomotopy("200,000 generated words, K = 100", corpora.many_words(), 100, 4)


def many_topics() -> Iterator[Figure]:
    yield against_tomotopy("NIPS, K = 1000", corpora.nips(), 1000, 4, alpha=0.05)


def avx2() -> Iterator[Figure]:
    narrow = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2", "TOMOTOPY_ISA": "avx2"}
    if narrow.items() <= os.environ.items():
        import tomotopy

        yield against_tomotopy(f"NIPS, K = 100, both held to {tomotopy.isa.upper()}", corpora.nips(), 100, 4)
        return
    with tempfile.TemporaryDirectory() as kernels:
        environment = os.environ | narrow | {"NUMBA_CACHE_DIR": kernels}
        table = subprocess.check_output([sys.executable, "-m", __spec__.name, "avx2"], env=environment, text=True)
    print(table.splitlines()[-1], flush=True)


def threads() -> Iterator[Figure]:
    for model in ("lda", "atot"):
        with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
            pair, together = [Chain(stack, model), Chain(stack, model)], Chain(stack, model, threads=2)
            apart, shared = in_turns(
                lambda: list(pool.map(lambda chain: chain.sweep(3), pair)),  # noqa: B023
                lambda: together.sweep(6),  # noqa: B023
            )
        detail = f"six sweeps in {shared:.3f} s against {apart:.3f} s"
        yield Figure(f"Two threads, `{model}`", 100 * apart / shared, "% of two independent runs", detail, at_least=90)


if __name__ == "__main__":
    main(sweep, nips, authors, shapes, many_topics, avx2, threads)
