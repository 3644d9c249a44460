"""Single samples of the paper's model, and our default model in the same form.

`datot.fit` starts with spare topics and momentum, averages late sweeps, smooths profiles and spreads a year's tokens
across the year. The paper does none of these, so this drives the same sampler directly.
"""

from dataclasses import asdict, dataclass, replace

import numpy as np

import datot
from datot.arrays import Array
from datot.corpus.corpus import Corpus
from datot.inference.time_curves import fit_betas
from datot.model.ranking import owners
from datot.options import Options
from datot.training.defaults import resolve
from datot.training.fit import plan_fit
from datot.training.threads import ThreadWorkers
from tools.bench.corpora import Split
from tools.bench.remembered import remembered

ALPHA, BETA = 0.5, 0.1
YEARS = np.arange(1987, 2000)
POSITIONS, WIDTHS = np.linspace(0.01, 0.99, len(YEARS)), np.zeros(len(YEARS))
SWEEPS_APART = 10


@dataclass(frozen=True)
class Sample:
    phi: Array  # [K, V]
    theta: Array  # [authors, K], in the order of `authors_of`
    author_counts: Array  # [authors, K]
    year_counts: Array  # [years, K]

    @property
    def psi(self) -> Array:
        return fit_betas(self.year_counts, POSITIONS, WIDTHS)


def authors_of(split: Split) -> list[str]:
    return sorted({author for byline in split.authors for author in byline})


class _Chain(ThreadWorkers):
    def sample(self, corpus: Corpus, author_of_byline: Array) -> Sample:
        """Equations 4 and 5, from the present assignments alone."""
        engine, local, state = self._engine, self._share.local, self._globals
        state = replace(state, averaged=np.array(0), slice_sums=np.zeros_like(state.slice_sums))
        engine.average(state)
        estimate, first = engine.estimate(state), 0
        counts = np.zeros((author_of_byline.max() + 1, engine.problem.topics))
        for index in range(len(corpus.shard_tokens)):
            _, bylines = engine.read_out(state, corpus.shard(index), [engine.save(local, index)])
            np.add.at(counts, (author_of_byline[first + owners(bylines.starts)], bylines.columns), bylines.values)
            first += len(bylines.starts) - 1
        phi, theta = _normalised(estimate.word_counts.T + BETA), _normalised(counts + ALPHA)
        return Sample(phi, theta, counts, estimate.slice_counts[:-1])


def paper_samples(split: Split, model: str, topics: int, sweeps: int, count: int) -> list[Sample]:
    """From one chain of `atot` or `at` with the paper's settings, ending with its last sweep."""
    corpus, sampled = split.corpus, range(sweeps, 0, -SWEEPS_APART)[:count]
    options = Options(model=model, topics=topics, alpha=ALPHA, beta=BETA, time_weight=float(model == "atot"))
    options = resolve(options, corpus)
    plan = plan_fit(corpus, options)
    problem = replace(plan.problem, slice_positions=tuple(POSITIONS), slice_widths=tuple(WIDTHS))
    problem = replace(problem, spare_topics=0, momentum_sweeps=0)
    author_of_byline = np.searchsorted(authors_of(split), [author for byline in split.authors for author in byline])
    samples = []
    with _Chain(replace(plan, problem=problem), corpus, options.threads) as chain:
        chain.start(None)
        for sweep in range(1, sweeps + 1):
            chain.sweep(sweep, measure=False)
            if sweep in sampled:
                samples.append(chain.sample(corpus, author_of_byline))
    return samples


def last_sample(split: Split, topics: int, sweeps: int) -> Sample:
    name = f"paper {split.corpus.documents} {topics} {sweeps}"
    return Sample(**remembered(name, lambda: asdict(paper_samples(split, "atot", topics, sweeps, 1)[0])))


def default_model(split: Split, topics: int) -> Sample:
    """Every option but the number of topics is left to `datot.fit`."""

    def fitted() -> dict[str, Array]:
        model = datot.fit(split.corpus, topics=topics, progress=False)
        order, stored = np.argsort(list(model.users)), model.stored
        counts = stored.users.counts(order)
        return asdict(Sample(model.topic_words, model.user_topics[order], counts, stored.slice_counts[:-1]))

    return Sample(**remembered(f"paper {split.corpus.documents} {topics} defaults", fitted))


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)
