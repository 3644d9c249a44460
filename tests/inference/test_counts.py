import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

from datot.errors import StoreError
from datot.inference.gibbs.state import spare_topics
from datot.inference.randomness import sweep_key, uniforms
from tests.inference.chains import SLICES, Chain, mixed_shard, problem_of, shard_of
from tests.inference.sequential import Sequential


def assert_tables_match_assignments(chain, shard):
    problem, tables = chain.engine.problem, chain.globals.tables
    twin = Sequential([shard], problem)
    twin.assign(*chain.assignments())
    counts = tables.counts.reshape(-1, tables.width)
    assert (counts[: problem.words, : problem.topics] == twin.state.n_wk).all()
    assert (tables.topic_counts[: problem.topics] == twin.state.n_k).all()
    assert counts.min() >= 0
    assert not counts[:, problem.topics :].any()
    # The fit reads every owner's row, stored or rebuilt.
    fit = chain.engine.refit(chain.globals, 1, chain.engine.measure(chain.local))
    assert fit == pytest.approx(twin.log_joint() / problem.tokens, abs=2e-3)


@st.composite
def shards(draw):
    documents, words = [], st.lists(st.integers(0, 30), min_size=1, max_size=40)
    for owner in range(3, 3 + draw(st.integers(1, 8))):
        authors = draw(st.just([owner]) | st.lists(st.integers(0, 2), unique=True))
        documents += [(authors, draw(st.integers(0, SLICES)), draw(words)) for _ in range(draw(st.integers(1, 3)))]
    return shard_of(documents)


@settings(max_examples=60)
@given(shards(), st.sampled_from([1, 2, 16, 17, 300]), st.booleans(), st.sampled_from([1, 4, 16]))
def test_tables_stay_the_counts_of_the_assignments(shard, topics, by_user, rounds):
    chain = Chain(shard, problem_of(shard, topics=topics, by_user=by_user, rounds=rounds, time_weight=0.5))
    for sweep in range(1, 4):
        chain.sweep(sweep)
    assert_tables_match_assignments(chain, shard)

    documents, bylines = chain.engine.read_out(chain.globals, shard, [chain.engine.save(chain.local, 0)])
    lengths = np.diff(shard.token_starts)
    expected, found = np.zeros((2, len(lengths), topics))
    np.add.at(expected, (np.repeat(np.arange(len(lengths)), lengths), chain.assignments()[0]), 1)
    found[np.repeat(np.arange(len(lengths)), np.diff(documents.starts)), documents.columns] = documents.values
    assert (found == expected).all()
    assert bylines.values.sum() == pytest.approx(lengths[np.diff(shard.byline_starts) > 0].sum(), rel=1e-5)


@settings(max_examples=30)
@given(shards(), st.sampled_from([2, 15, 17]), st.booleans(), st.sampled_from([3, 10, 12]))
def test_momentum_and_merging_leave_the_counts_of_the_assignments(shard, topics, by_user, momentum_sweeps):
    start = {"spare_topics": spare_topics(topics), "momentum_sweeps": momentum_sweeps}
    chain = Chain(shard, problem_of(shard, topics=topics, by_user=by_user, time_weight=0.5, **start))
    for sweep in range(1, 12):
        chain.sweep(sweep)
    assert_tables_match_assignments(chain, shard)


def test_a_document_with_a_thousand_authors():
    shard = shard_of([(np.arange(1000), 0, np.arange(3000) % 50), ([7], 1, [1, 2, 3])])
    chain = Chain(shard, problem_of(shard, shared_users=1000, topics=5))
    chain.sweep(1)
    assert_tables_match_assignments(chain, shard)
    assert len(set(chain.assignments()[1])) > 900


def test_counts_stay_exact_where_float32_and_int32_stop_counting():
    shard = mixed_shard()
    chain = Chain(shard, problem_of(shard))
    tables = chain.globals.tables
    cells, totals = tables.counts.reshape(-1, tables.width)[:12, :3], (tables.topic_counts[:3], tables.slice_counts[:3])
    cells += 2**30
    for total in totals:
        total += 12 * 2**30
    before = chain.assignments()[0]
    for sweep in range(1, 6):
        chain.sweep(sweep)
        chain.engine.average(chain.globals)
    assert (chain.assignments()[0] != before).any()
    assert chain.engine.estimate(chain.globals).word_counts == pytest.approx(cells, rel=1e-6)
    cells -= 2**30
    for total in totals:
        total -= 12 * 2**30
    assert_tables_match_assignments(chain, shard)


def test_random_numbers_do_not_repeat_at_far_positions():
    draw = njit(lambda key, position: uniforms(key, position))
    positions = [5 + far for far in (0, 2**24, 2**31, 2**32, 2**40)]
    assert len({draw(sweep_key(seed, sweep), at) for at in positions for seed in (0, 1) for sweep in (0, 1)}) == 20


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved | {"topic": saved["topic"] + 1},
        lambda saved: saved | {"topic": saved["topic"][1:]},
        lambda saved: saved | {"topic": saved["topic"].astype(np.int64)},
        lambda saved: saved | {"seat": saved["seat"] + 3},
        lambda saved: saved | {"seat": saved["seat"] + 60_000},
        lambda saved: {"topic": saved["topic"]},
        lambda saved: saved | {"lead": np.zeros(3, np.int64)},
    ],
)
def test_assignments_that_do_not_fit_never_reach_a_kernel(damage):
    shard = mixed_shard()
    chain = Chain(shard, problem_of(shard))
    damaged = damage(chain.engine.save(chain.local, 0))
    with pytest.raises(StoreError, match="saved assignments"):
        chain.engine.restore(chain.local, 0, damaged)
    with pytest.raises(StoreError, match="saved assignments"):
        chain.engine.read_out(chain.globals, shard, [damaged])
