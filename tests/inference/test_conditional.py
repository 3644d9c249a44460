"""The chain of trust: enumeration checks the sequential twin, and the twin checks the kernel."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from numba import njit
from scipy import stats

from datot.inference.compiled import pointers
from datot.inference.gibbs.conditional import JUST_UNDER_ONE, draw_seats, draw_topics, scale_topics
from datot.inference.gibbs.sampling import mix_step
from datot.inference.gibbs.state import LIGHT, OWN, SHARED, TEAM
from tests.inference.chains import Chain, mixed_shard, problem_of, shard_of
from tests.inference.sequential import Sequential


def fits(observed, expected):
    """A chi-squared test, with rare outcomes pooled."""
    observed, expected = np.array(observed, float), np.array(expected)
    rare = expected < 5
    observed, expected = (np.append(each[~rare], each[rare].sum() + 5) for each in (observed, expected))
    return stats.chi2.sf(((observed - expected) ** 2 / expected).sum(), len(expected) - 1) > 1e-3


@pytest.mark.parametrize("by_user", [True, False])
def test_the_sequential_sampler_reaches_the_exact_posterior(by_user):
    shard = shard_of([([0, 1], 0, [0, 1, 0]), ([1], 3, [2, 1])])
    twin = Sequential([shard], problem_of(shard, topics=2, by_user=by_user, author_weights="harmonic"))
    s = twin.state
    s.time_factor[0], s.time_factor[3], s.alpha[:] = (2.0, 0.7), (0.5, 1.2), (0.6, 1.1)
    posterior = {}
    sizes = np.diff(s.byline_starts)[s.document]
    for topics, ranks in product(product(range(2), repeat=5), product(*map(range, sizes))):
        twin.assign(topics, np.array(ranks))
        others = s.weights[s.byline].prod() * s.time_factor[s.slices[s.document], s.topic].prod()
        posterior[s.topic.tobytes() + s.byline.tobytes()] = np.exp(twin.log_joint()) * others
    seen, draws = Counter(), 10_000
    for _ in range(draws):
        for _ in range(6):
            twin.sweep()
        seen[s.topic.tobytes() + s.byline.tobytes()] += 1
    exact = np.array(list(posterior.values()))
    assert fits([seen[state] for state in posterior], draws * exact / exact.sum())


@pytest.mark.parametrize(
    "choices",
    [
        {"topics": 3},
        {"topics": 19, "time_weight": 1.0, "author_weights": "harmonic"},
        {"topics": 50, "time_weight": 0.3, "author_weights": "first-last"},
        {"topics": 19, "time_weight": 1.0, "by_user": False},
    ],
    ids=str,
)
def test_the_kernel_draws_from_the_sequential_samplers_conditional(choices):
    shard = mixed_shard()
    problem = problem_of(shard, rounds=1, **choices)
    chain, twin = Chain(shard, problem), Sequential([shard], problem)
    for sweep in range(1, 6):
        chain.sweep(sweep)
    tokens, tables = chain.local.tokens, chain.globals.tables
    assert set(tokens.block_kind) == ({LIGHT, OWN, SHARED, TEAM} if problem.by_user else {LIGHT, OWN})
    twin.assign(*chain.assignments())
    if problem.time_weight:
        twin.fit_times()

    changing = (tokens.topic, tokens.seat, tokens.own_counts, tables.counts, tables.slice_counts, tables.topic_counts)
    frozen, draws = [array.copy() for array in changing], 8000
    seen = np.zeros((len(shard.words), 3, problem.topics), int)
    for sweep in range(draws):
        chain.engine.reduce(chain.globals, chain.engine.map(chain.local, chain.globals, 10 + sweep, 0, 0), 0)
        topics, ranks = chain.assignments()
        seen[np.arange(len(topics)), ranks, topics] += 1
        for array, saved in zip(changing, frozen, strict=True):
            array[:] = saved

    # A light block's later steps see what its earlier ones drew.
    step = np.searchsorted(tokens.step_starts, chain.layout.position, "right") - 1
    observed, expected = [], []
    for token in np.flatnonzero(np.isin(step, tokens.block_steps)):
        conditional = twin.conditional(token)
        observed += seen[token, : len(conditional)].ravel().tolist()
        expected += (draws * conditional).ravel().tolist()
    assert sum(observed) == pytest.approx(sum(expected))
    assert fits(observed, expected)


@njit(cache=False)
def draw_first_step(tokens, tables, scratch):
    t, g, s = pointers(tokens), pointers(tables), pointers(scratch)
    scale_topics(g, s)
    mix_step(t, g, s, g.counts, 0, 0)
    draw_topics(t, g, s, 0, t.step_starts[1])
    draw_seats(t, g, s, 0, t.step_starts[1])


@pytest.mark.parametrize("topics", [1, 2, 15, 16, 17, 33, 100, 257])
@pytest.mark.parametrize("uniform", [0, JUST_UNDER_ONE])
def test_draws_at_the_ends_of_the_range_stay_among_the_topics_and_authors(topics, uniform):
    shard = shard_of([([0, 1, 2], 0, np.random.default_rng(topics).zipf(1.5, 250) % 60)])
    for prior in (1e-4, 0.1, 1e3):
        chain = Chain(shard, problem_of(shard, topics=topics, rounds=1, alpha=prior, beta=prior, time_weight=1.0))
        scratch = chain.local.scratch[0]
        for sweep in range(1, 5):
            chain.sweep(sweep)
            scratch.uniform[:] = uniform
            draw_first_step(chain.local.tokens, chain.globals.tables, scratch)
            assert set(scratch.new_topic[:250]) <= set(range(topics))  # The padding beyond them has weight zero.
            assert set(scratch.new_seat[:250]) == {0 if uniform == 0 else 2}
