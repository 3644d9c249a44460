from collections import namedtuple

import numpy as np
import pytest
from numba import njit
from scipy import special as reference
from scipy.sparse import csr_matrix

import datot
from datot.inference import exact_math
from datot.inference.compiled import pointers
from datot.inference.lanes import LANES, load, store
from datot.inference.variational import special
from datot.inference.variational.engine import Effort
from datot.inference.variational.priors import LEARNED_RANGE, MeanLogs
from tests.variational import naive
from tests.variational.driving import Run

JITTER = 1e-5  # Nats a token, from float32 and light owners' forgotten counts. It shows only past convergence.
Columns = namedtuple("Columns", "x prior logs exps digammas terms")


def assert_climbs(corpus, **options):
    gains = np.diff(Run(corpus, **options).sweep(80).bounds)
    assert gains.min() > -JITTER
    assert (gains[np.cumsum(gains[::-1])[::-1] > 10 * JITTER] > 0).all()


def test_special_functions_match_scipy():
    @njit
    def evaluate(arrays):
        x, prior, logs, exps, digammas, terms = pointers(arrays)
        for i in range(0, len(arrays.x), LANES):
            store(logs, i, special.log(load(x, i)))
            store(exps, i, special.exp(load(logs, i)))
            store(digammas, i, special.digamma(load(x, i)))
            empty = special.dirichlet_term(load(x, i) - load(x, i), load(prior, i))
            store(terms, i, special.dirichlet_term(load(x, i), load(prior, i)) - empty)

    x, prior = np.geomspace(1e-6, 1e8, 1600, dtype=np.float32), np.tile(np.float32([1e-4, 0.01, 0.5, 7]), 400)
    found = Columns(x, prior, *np.zeros((4, len(x)), np.float32))
    evaluate(found)
    x, prior = x.astype(float), prior.astype(float)
    terms = reference.gammaln(prior + x) - x * reference.digamma(prior + x) + x - reference.gammaln(prior)
    np.testing.assert_allclose(found.logs, np.log(x), rtol=3e-7, atol=2e-7)
    np.testing.assert_allclose(found.exps, np.exp(found.logs.astype(float)), rtol=4e-7)
    np.testing.assert_allclose(found.digammas, reference.digamma(x), rtol=5e-7, atol=1e-6)
    np.testing.assert_allclose(found.terms, terms, rtol=1e-6, atol=5e-6)
    np.testing.assert_allclose(exact_math.trigamma(x), reference.polygamma(1, x), rtol=1e-10)


@pytest.mark.parametrize(
    ("name", "model", "topics", "sweeps"),
    [("small", "lda", 4, 4), ("small", "at", 1, 2), ("small", "at", 37, 1), ("sharded", "at", 6, 3)],
)
def test_sweeps_match_the_naive_twin(request, name, model, topics, sweeps):
    corpus = request.getfixturevalue(name)
    run = Run(corpus, Effort(warm_steps=3, fresh_steps=0, settled=-1), model=model, topics=topics, alpha=0.3, beta=0.1)
    owners, lambdas = naive.owners_of(corpus, model == "at"), run.lambdas
    gammas = {key: np.full(topics, 0.3) for key in owners}
    for _ in range(sweeps):
        lambdas, by_slice, bound = naive.sweep(owners, gammas, lambdas, 0.3, 0.1, 3, len(corpus.time_axis) + 1)
        run.sweep()
        np.testing.assert_allclose(run.lambdas, lambdas, rtol=2e-4)
        np.testing.assert_allclose(run.estimate.slice_counts, by_slice, rtol=2e-4)
        assert run.bounds[-1] == pytest.approx(bound / corpus.tokens, abs=1e-5)
        for key, (words, _) in owners.items():
            if 4 * len(words) < LANES:  # A light owner forgets its small counts.
                gammas[key][gammas[key] < 0.3 + 0.25] = 0.3


def test_lambda_agrees_with_scikit_learn(small):
    decomposition = pytest.importorskip("sklearn.decomposition")
    # With α = 1 a document has one best γ, so it does not matter where each tool starts its E step.
    run = Run(small, Effort(5000, 5000, 1e-7), model="at", topics=4, alpha=1.0, beta=0.1)
    owners = naive.owners_of(small, by_user=True).values()
    counts = csr_matrix([np.bincount(words, minlength=len(small.vocabulary)) for words, _ in owners], dtype=float)

    class SameStart(decomposition.LatentDirichletAllocation):
        def _init_latent_vars(self, *args, **keywords):
            super()._init_latent_vars(*args, **keywords)
            self.components_, self.exp_dirichlet_component_ = run.lambdas, np.exp(naive.mean_logs(run.lambdas))

    settings = {"max_iter": 12, "mean_change_tol": 1e-8, "max_doc_update_iter": 5000, "random_state": 0}
    theirs = SameStart(4, doc_topic_prior=1.0, topic_word_prior=0.1, **settings).fit(counts).components_
    np.testing.assert_allclose(run.sweep(12).lambdas, theirs, rtol=2e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "at", "topics": 4},
        {"model": "lda", "topics": 50},
        {"model": "at", "topics": 300},
        {"model": "lda", "topics": 40, "alpha": 0.2, "beta": 0.1},
        {"model": "lda", "topics": 40, "alpha": 1.0, "beta": 0.01},
        {"model": "at", "topics": 20, "alpha": 1e-4, "beta": 1e-6},
    ],
)
def test_the_bound_never_falls(small, options):
    assert_climbs(small, **options)


def test_the_bound_never_falls_with_shared_users(sharded):
    assert_climbs(sharded, topics=8)


def test_a_planted_alpha_is_recovered(draw):
    alpha = np.array([0.1, 0.25, 0.5, 1.0])
    corpus = datot.read(draw([200] * 1500, alpha, words=400, length=200), tokenizer="whitespace")
    np.testing.assert_allclose(np.sort(Run(corpus, topics=4).sweep(100).estimate.alpha), alpha, rtol=0.2)


@pytest.mark.parametrize("start", [1e-3, 0.3, 900.0])
def test_newton_finds_the_prior_from_far_away(start):
    alpha = np.array([0.01, 0.2, 3.0, 40.0])
    np.testing.assert_allclose(MeanLogs(naive.mean_logs(alpha)).best_prior(np.full(4, start)), alpha, rtol=1e-3)
    symmetric = MeanLogs(naive.mean_logs(np.full(5000, 0.02))[:1], copies=5000)
    np.testing.assert_allclose(symmetric.best_prior(np.array([start])), 0.02, rtol=1e-3)


def test_newton_stays_in_range_when_the_best_prior_is_infinite():
    found = MeanLogs(np.log(np.full(4, 0.25))).best_prior(np.ones(4))
    np.testing.assert_allclose(found, LEARNED_RANGE[1])
