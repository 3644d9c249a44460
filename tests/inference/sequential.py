"""The slow, obvious twin of the Gibbs engine: one token at a time, weighing every pair of owner and topic."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import special, stats


class State(NamedTuple):
    word: np.ndarray
    document: np.ndarray
    topic: np.ndarray
    byline: np.ndarray  # each token's entry in owners
    byline_starts: np.ndarray
    owners: np.ndarray
    weights: np.ndarray
    slices: np.ndarray
    n_wk: np.ndarray
    n_ak: np.ndarray
    n_k: np.ndarray
    n_a: np.ndarray
    alpha: np.ndarray
    beta: np.ndarray
    time_factor: np.ndarray


@njit(cache=True, error_model="numpy", forceinline=True, _nrt=False)
def count(s, token, change):
    owner, topic = s.owners[s.byline[token]], s.topic[token]
    s.n_wk[s.word[token], topic] += change
    s.n_ak[owner, topic] += change
    s.n_k[topic] += change
    s.n_a[owner] += change


@njit(cache=True, error_model="numpy", forceinline=True, _nrt=False)
def weigh(s, token, weights):
    """Fill weights[author, topic] for a token that is out of the counts, and return how many authors there are."""
    d, w, alpha_sum, beta = s.document[token], s.word[token], s.alpha.sum(), s.beta[0]
    first, authors = s.byline_starts[d], s.byline_starts[d + 1] - s.byline_starts[d]
    for i in range(authors):
        a = s.owners[first + i]
        share, time, smoothing = s.weights[first + i] / (s.n_a[a] + alpha_sum), s.slices[d], len(s.n_wk) * beta
        for k in range(len(s.alpha)):
            word = (s.n_wk[w, k] + beta) / (s.n_k[k] + smoothing)
            weights[i, k] = word * share * (s.n_ak[a, k] + s.alpha[k]) * s.time_factor[time, k]
    return authors


@njit(cache=True, error_model="numpy", _nrt=False)
def sweep(s, uniforms, weights, flat):
    for token in range(len(s.word)):
        count(s, token, -1)
        cells = weigh(s, token, weights) * len(s.alpha)
        rest, cell = uniforms[token] * flat[:cells].sum(), 0
        while cell < cells - 1 and rest >= flat[cell]:
            rest, cell = rest - flat[cell], cell + 1
        s.byline[token], s.topic[token] = s.byline_starts[s.document[token]] + cell // len(s.alpha), cell % len(s.alpha)
        count(s, token, 1)


def author_weights(scheme, size):
    if scheme == "harmonic":
        return [1 / (rank + 1) for rank in range(size)]
    return [2 if scheme == "first-last" and rank in (0, size - 1) else 1 for rank in range(size)]


class Sequential:
    def __init__(self, shards, problem):
        self.problem, self.random = problem, np.random.default_rng(problem.seed)
        teams, names = [], {}
        for index, shard in enumerate(shards):
            for d in range(len(shard.slices)):
                authors = shard.authors[shard.byline_starts[d] : shard.byline_starts[d + 1]] if problem.by_user else []
                keys = [a if a < problem.shared_users else (index, a) for a in authors] or [(index, "document", d)]
                teams.append([names.setdefault(key, len(names)) for key in keys])
        sizes = np.array([len(team) for team in teams])
        document = np.repeat(np.arange(len(teams)), np.concatenate([np.diff(shard.token_starts) for shard in shards]))
        self.state = State(
            word=np.concatenate([shard.words for shard in shards]).astype(int),
            document=document,
            topic=np.zeros(len(document), int),
            byline=np.zeros(len(document), int),
            byline_starts=np.append(0, np.cumsum(sizes)),
            owners=np.concatenate(teams),
            weights=np.concatenate([author_weights(problem.author_weights, size) for size in sizes]).astype(float),
            slices=np.concatenate([shard.slices for shard in shards]).astype(int),
            n_wk=np.zeros((problem.words, problem.topics)),
            n_ak=np.zeros((len(names), problem.topics)),
            n_k=np.zeros(problem.topics),
            n_a=np.zeros(len(names)),
            alpha=np.full(problem.topics, problem.alpha),
            beta=np.array([problem.beta]),
            time_factor=np.ones((len(problem.slice_positions) + 1, problem.topics)),
        )
        self._weights = np.zeros((sizes.max(), problem.topics))
        self.assign(self.random.integers(problem.topics, size=len(document)), self.random.integers(sizes[document]))

    def assign(self, topics, ranks):
        s = self.state
        s.topic[:], s.byline[:] = topics, s.byline_starts[s.document] + ranks
        for table, rows in ((s.n_wk, s.word), (s.n_ak, s.owners[s.byline])):
            table[:] = 0
            np.add.at(table, (rows, s.topic), 1)
        s.n_k[:], s.n_a[:] = s.n_wk.sum(axis=0), s.n_ak.sum(axis=1)

    def conditional(self, token):
        """p(author, topic) for one token, given all the others."""
        count.py_func(self.state, token, -1)
        weights = self._weights[: weigh.py_func(self.state, token, self._weights)]
        count.py_func(self.state, token, 1)
        return weights / weights.sum()

    def sweep(self):
        sweep(self.state, self.random.random(len(self.state.word)), self._weights, self._weights.ravel())

    def fit_times(self):
        """The method of moments, on tokens spread evenly across their slices and two more across all time."""
        s, problem = self.state, self.problem
        cells = s.slices[s.document] * problem.topics + s.topic
        counts = np.bincount(cells, minlength=s.time_factor.size).reshape(s.time_factor.shape)
        counts[-1] = 2
        t, width = np.append(problem.slice_positions, 0.5), np.append(problem.slice_widths, 1)
        mean = t @ counts / counts.sum(axis=0)
        variance = (t**2 + width**2 / 12) @ counts / counts.sum(axis=0) - mean**2
        size = mean * (1 - mean) / variance - 1
        s.time_factor[:-1] = stats.beta.pdf(t[:-1, None], mean * size, (1 - mean) * size) ** problem.time_weight

    def learn_alpha(self):
        s = self.state
        rows, topics = np.nonzero(s.n_ak)
        for _ in range(10):
            cells = special.digamma(s.n_ak[rows, topics] + s.alpha[topics]) - special.digamma(s.alpha)[topics]
            totals = special.digamma(s.n_a + s.alpha.sum()) - special.digamma(s.alpha.sum())
            s.alpha[:] = np.maximum(s.alpha * np.bincount(topics, cells, len(s.alpha)) / totals.sum(), 1e-4)

    def learn_beta(self):
        s, words = self.state, self.problem.words
        used = s.n_wk[s.n_wk > 0]
        for _ in range(10):
            cells = special.digamma(used + s.beta) - special.digamma(s.beta)
            totals = special.digamma(s.n_k + words * s.beta) - special.digamma(words * s.beta)
            s.beta[:] *= cells.sum() / (words * totals.sum())

    def log_joint(self):
        s = self.state
        return dirichlet_multinomial(s.n_ak, s.alpha) + dirichlet_multinomial(s.n_wk.T, np.repeat(s.beta, len(s.n_wk)))


def dirichlet_multinomial(counts, prior):
    cells = special.gammaln(counts + prior) - special.gammaln(prior)
    return cells.sum() - (special.gammaln(counts.sum(axis=1) + prior.sum()) - special.gammaln(prior.sum())).sum()
