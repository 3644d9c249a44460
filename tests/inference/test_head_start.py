"""Momentum and the merging of spare topics, each against a plain version."""

from itertools import combinations

import numpy as np
import pytest

from datot.errors import StoreError
from datot.inference.gibbs import momentum
from datot.inference.gibbs.merging import merge_spares, overlaps
from datot.inference.gibbs.state import row_width, spare_topics
from tests.inference.chains import Chain, mixed_shard, problem_of, shard_of


def stored_rows(chain):
    return np.concatenate([chain.globals.tables.counts, chain.local.tokens.own_counts])


def test_a_sweep_sees_the_counts_and_what_they_last_gained(monkeypatch):
    monkeypatch.setattr(momentum, "PART_CELLS", 40)
    shard = mixed_shard()
    chain = Chain(shard, problem_of(shard, momentum_sweeps=4))
    tables, gains = chain.globals.tables, []
    tables.counts[0] += 2**16 - 2  # The low bits wrap around.
    tables.topic_counts[0] += 2**16 - 2
    earlier = stored_rows(chain)
    for sweep in range(1, 7):
        now = stored_rows(chain)
        with chain.engine.sweeping(chain.local, chain.globals, sweep):
            gained = stored_rows(chain) - now
            assert (tables.topic_counts == tables.counts.reshape(-1, tables.width)[:12].sum(axis=0)).all()
            for round in range(4):
                chain.engine.reduce(chain.globals, chain.engine.map(chain.local, chain.globals, sweep, round, 0), 0)
        assert (gained == np.maximum(now - earlier, 0) * (sweep <= 4)).all()
        earlier = now
        gains.append(gained.any())
    assert gains == [False, True, True, True, False, False]
    assert chain.engine.save(chain.local, 0).keys() == {"topic", "seat"}


def ward(one, other):
    """How much χ² falls, between words and topics, if two topics with no other beside them are merged."""
    if not (one.any() and other.any()):
        return 0
    both = (one + other)[one + other > 0]
    gaps = (one / one.sum() - other / other.sum())[one + other > 0]
    return (one.sum() * other.sum() / both.sum()) ** 2 * (gaps**2 / both).sum()


def test_the_cost_of_a_merge_is_wards():
    counts = np.random.default_rng(0).poisson(0.7, (200, 32)).astype(np.int32) ** 3
    totals = counts.sum(axis=0)
    costs = totals[:, None] * totals / (totals[:, None] + totals) - overlaps(counts, 0, 32)
    for i, j in combinations(range(32), 2):
        assert costs[i, j] == pytest.approx(ward(counts[:, i], counts[:, j]), rel=1e-3)


@pytest.mark.parametrize("topics", [2, 5, 16])
@pytest.mark.parametrize("seed", range(3))
def test_the_cheapest_pair_is_merged_each_time(topics, seed):
    random = np.random.default_rng(seed)
    shard = shard_of([([], 0, random.zipf(1.3, 300) % 80) for _ in range(20)])
    chain = Chain(shard, problem_of(shard, topics=topics, by_user=False, spare_topics=spare_topics(topics)))
    chain.sweep(1)
    groups = [chain.assignments()[0] == topic for topic in range(topics + spare_topics(topics))]
    while len(groups) > topics:
        words = [np.bincount(shard.words[group], minlength=80) for group in groups]
        i, j = min(combinations(range(len(groups)), 2), key=lambda pair: ward(words[pair[0]], words[pair[1]]))
        groups[i] |= groups.pop(j)
    merge_spares(chain.globals, chain.local, topics)
    found = [chain.assignments()[0] == topic for topic in range(topics)]
    assert {group.tobytes() for group in found} == {group.tobytes() for group in groups}


def test_spare_topics_fit_in_a_row():
    assert all(topics + spare_topics(topics) <= row_width(topics) for topics in range(1, 10_001))
    assert all(12 * spare_topics(topics) >= topics for topics in range(2, 501))


@pytest.mark.parametrize("name", ["alpha", "lead", "word_sums"])
def test_parameters_of_another_size_never_reach_a_kernel(name):
    shard = mixed_shard()
    chain = Chain(shard, problem_of(shard, spare_topics=2, momentum_sweeps=5))
    chain.sweep(1)
    saved = chain.engine.parameters(chain.globals)
    with pytest.raises(StoreError, match="saved parameters"):
        chain.engine.start(chain.engine.tally(chain.local), saved | {name: np.resize(saved[name], 4)})
