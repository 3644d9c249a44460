"""The special functions, the priors and the time curves."""

import numpy as np
import pytest
from scipy import special, stats

from datot.inference import exact_math
from datot.inference.gibbs.priors import ALPHA_RANGE, BIN_COUNTS, BINS, Counts, bin_of
from datot.inference.time_curves import fit_betas, time_factors
from tests.inference.sequential import dirichlet_multinomial

POSITIONS, WIDTHS = (np.arange(20) + 0.5) / 20, np.full(20, 1 / 20)


@pytest.mark.parametrize(
    ("ours", "reference"),
    [(exact_math.log, np.log), (exact_math.digamma, special.digamma), (exact_math.log_gamma, special.gammaln)],
)
def test_special_functions_agree_with_scipy(ours, reference):
    x = np.geomspace(1e-7, 1e12, 2000)
    assert ours(x) == pytest.approx(reference(x), rel=1e-10, abs=1e-10)


def test_exp_agrees_with_numpy():
    x = np.linspace(-80, 80, 2000)
    assert exact_math.exp(x) == pytest.approx(np.exp(x), rel=1e-12)


def test_a_bin_stands_for_its_counts():
    counts = np.unique(np.geomspace(1, 2**39 - 1, 3000).astype(int))
    assert BIN_COUNTS[[bin_of.py_func(count) for count in counts]] == pytest.approx(counts, rel=0.004)


def counts_of(table):
    cells = np.stack([np.bincount(column, minlength=BINS) for column in table.T], axis=1)
    return Counts.of(cells, *np.unique(table.sum(axis=1), return_counts=True))


def test_a_planted_prior_is_recovered_and_empty_users_change_nothing():
    random, planted = np.random.default_rng(0), np.array([0.05, 0.3, 1.0, 2.0])
    table = random.multinomial(random.integers(1, 60, 20_000), random.dirichlet(planted, 20_000))
    counts, padded = counts_of(table), counts_of(np.vstack([table, np.zeros_like(table)]))
    alpha = np.ones(4)
    for _ in range(20):
        before, alpha = alpha, counts.improve(alpha, ALPHA_RANGE)
        assert counts.log_likelihood(alpha) >= counts.log_likelihood(before) - 1e-6
        assert (padded.improve(before, ALPHA_RANGE) == alpha).all()
    assert alpha == pytest.approx(planted, rel=0.05)
    assert counts.log_likelihood(alpha) == pytest.approx(dirichlet_multinomial(table, alpha))


def test_the_prior_of_an_unused_topic_stays_positive():
    alpha = counts_of(np.array([[5, 0, 1], [2, 0, 7]])).improve(np.ones(3), ALPHA_RANGE)
    assert alpha[1] == ALPHA_RANGE[0]


@pytest.mark.parametrize("planted", [(2, 8), (8, 2), (1, 1), (0.7, 0.7)])
def test_a_planted_beta_is_recovered_the_right_way_round(planted):
    counts = 1e6 * np.diff(stats.beta.cdf(np.linspace(0, 1, 21), *planted))
    assert fit_betas(counts[:, None], POSITIONS, WIDTHS)[0] == pytest.approx(planted, rel=0.05)


@pytest.mark.parametrize("tokens", [1, 1e3, 1e12])
@pytest.mark.parametrize(
    ("slices", "occupied"),
    [(1, [0]), (2, [0]), (2, [0, 1]), (400, [0]), (400, [200]), (400, [399]), (400, [0, 399]), (400, [])],
    ids=["one time", "one of two", "two times", "first", "middle", "last", "U-shaped", "empty"],
)
def test_degenerate_topics_have_finite_positive_betas_and_factors(slices, occupied, tokens):
    counts, positions = np.zeros((slices, 2)), (np.arange(slices) + 0.5) / slices
    counts[occupied, 0], counts[:, 1] = tokens, 100
    psi = fit_betas(counts, positions, np.full(slices, 1 / slices))
    for values in (psi, time_factors(psi, positions, 1.0).astype(np.float32)):
        assert np.isfinite(values).all()
        assert (values > 0).all()


def test_time_factors_are_tempered_densities():
    psi = np.array([[2.0, 5.0], [0.6, 0.9], [7.0, 1.5]])
    densities = stats.beta.pdf(POSITIONS[:, None], *psi.T) ** 0.3
    assert time_factors(psi, POSITIONS, 0.3) == pytest.approx(densities / densities.max(axis=1, keepdims=True))
