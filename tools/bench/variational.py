"""Variational EM against scikit-learn and gensim: how much sooner it reaches their held-out perplexity.

All get the same tokens, topics, fixed priors and cores. A peer's time is its training call, on input already in its
own format. Ours is a whole `datot.fit`, publishing included, with the fewest sweeps that score at least as well.
DATOT_BENCH_PASSES lowers the peers' passes, for a quick trial.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from threadpoolctl import threadpool_limits

import datot
from datot.machine import available_cores
from datot.text.tokenizer import Tokenizer
from tools.bench import corpora, peers
from tools.bench.corpora import Split
from tools.bench.harness import Figure, main, timed

PASSES = int(os.environ.get("DATOT_BENCH_PASSES", "10"))  # scikit-learn's default
MOST_SWEEPS = 40
CORES = available_cores()


def _race(name: str, split: Split, topics: int, alpha: float, beta: float) -> Iterator[Figure]:
    options = {"engine": "variational", "model": "lda", "topics": topics, "alpha": alpha, "beta": beta}
    fit = partial(datot.fit, split.corpus, threads=CORES, progress=False, **options)

    @cache
    def reached(sweeps: int) -> float:
        return split.perplexity(fit(sweeps=sweeps).topic_words)

    for peer, train in (
        ("scikit-learn", peers.scikit_learn_lda),
        ("gensim LdaMulticore" if CORES > 1 else "gensim", peers.gensim_lda),
    ):
        with threadpool_limits(1):  # The peers' processes already fill the cores.
            peer_seconds, topic_words = train(split, topics, PASSES, (alpha, beta), cores=CORES)
        target = split.perplexity(topic_words)
        sweeps = next((n for n in range(1, MOST_SWEEPS) if reached(n) <= target), MOST_SWEEPS)
        seconds, _ = timed(partial(fit, sweeps=sweeps), repeats=3)
        yield Figure(
            f"Variational EM reaches the perplexity of {peer}, {name}, K = {topics}, {CORES} cores",
            peer_seconds / seconds if reached(sweeps) <= target else 0,
            "× sooner",
            f"{reached(sweeps):.0f} after {sweeps} sweeps in {seconds:.2f} s; "
            f"the peer {target:.0f} after {PASSES} passes in {peer_seconds:.1f} s",
            at_least=10,
        )


def nips() -> Iterator[Figure]:
    return _race("NIPS", corpora.nips(), topics=100, alpha=0.5, beta=0.1)


def links() -> Iterator[Figure]:
    """A user's URL tokens are one document, and every twentieth user is held out."""
    tokenizer, tokens = Tokenizer("urls"), defaultdict(list)
    for row in corpora.rows_of("hn-links/links.csv.gz"):
        tokens[row["user"]] += tokenizer.url_tokens(row["url"])
    users = [{"text": " ".join(words)} for words in tokens.values() if words]
    return _race("hn-links", corpora.every_nth(users, 20, tokenizer="whitespace", min_count=5), 50, alpha=0.1, beta=0.1)


if __name__ == "__main__":
    main(nips, links)
