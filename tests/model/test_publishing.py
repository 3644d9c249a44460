"""Publishing's kernels against obvious twins, and its memory."""

import tracemalloc
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datot.arrays import SparseRows, Strings, starts_of
from datot.model.kernels.documents import LEADING_TOPICS, checksums, leading_topics
from datot.model.kernels.records import encode
from datot.model.records import UNITS, Grid
from datot.model.segments import TYPICAL_DOCUMENTS, most_typical
from datot.model.stored import WHOLE_SHARE
from tools.bench.generated_model import generate_model


def sparse(rows):
    cells = [cell for row in rows for cell in sorted(row.items())]
    columns, values = np.uint16([column for column, _ in cells]), np.float32([value for _, value in cells])
    return SparseRows(starts_of(np.array(list(map(len, rows)), int)), columns, values)


@settings(deadline=None)
@given(st.sampled_from([1, 3, 200, 10_000]), st.sampled_from([1, 2, 301]), st.data())
def test_records_hold_the_sums_of_their_rows(topics, slices, data):
    counts = st.integers(1, 2**24).map(lambda units: units / UNITS) | st.just(2.0**33)
    row = st.dictionaries(st.integers(0, topics - 1), counts, max_size=5)
    bylines = data.draw(st.lists(st.tuples(st.integers(0, 4), st.integers(0, slices - 1), row), max_size=12))
    expected, totals = Counter(), Counter()
    for user, period, cells in bylines:
        expected.update({(user, period, topic): count for topic, count in (cells | {topics: 1}).items()})
        totals.update({(user, topic): count for topic, count in cells.items()})

    grid, (users, periods) = Grid(topics, slices), np.array([byline[:2] for byline in bylines], int).reshape(-1, 2).T
    encoded = encode(grid, users, periods, sparse([cells for *_, cells in bylines]), 1)
    rows, *places, found = grid.decode(np.diff(encoded.record_starts), encoded.records)
    assert list(zip(zip(encoded.users[rows], *places, strict=True), found, strict=True)) == sorted(expected.items())
    listed = zip(encoded.users[encoded.listed_rows], encoded.listed_topics, strict=True)
    assert dict(zip(listed, encoded.listed_counts, strict=True)) == pytest.approx(
        {pair: count for pair, count in totals.items() if count >= 0.5}
    )
    for user, tokens, norm in zip(encoded.users, encoded.tokens, encoded.norms, strict=True):
        own = [count for (owner, _), count in totals.items() if owner == user]
        assert (tokens, norm) == pytest.approx((sum(own), np.linalg.norm(own)))


def test_rounding_keeps_a_users_tokens_and_documents_whole():
    grid, rows = Grid(7, 50), sparse([dict.fromkeys(range(7), 1 / 7)] * 50)
    encoded = encode(grid, np.zeros(50, int), np.arange(50), rows, 1)
    cells = grid.decode(np.diff(encoded.record_starts), encoded.records)
    assert encoded.tokens.tolist() == [50] and cells.counts[cells.topics == 7].tolist() == [1] * 50


@settings(deadline=None)
@given(st.lists(st.dictionaries(st.integers(0, 9_999), st.integers(1, 4), min_size=1, max_size=9), max_size=5))
def test_leading_topics_are_the_largest_and_ties_go_to_the_lower(rows):
    topics, shares = leading_topics(sparse(rows), np.uint32([sum(row.values()) for row in rows]))
    for row, found, share in zip(rows, topics.tolist(), shares, strict=True):
        expected = sorted(row, key=lambda topic: (-row[topic], topic))[:LEADING_TOPICS]
        padding = [0] * (LEADING_TOPICS - len(expected))
        assert found == expected + padding
        assert share == pytest.approx([WHOLE_SHARE * row[k] / sum(row.values()) for k in expected] + padding, abs=0.51)


@settings(deadline=None)
@given(st.lists(st.text()))
def test_checksums_are_zlibs(texts):
    assert checksums(Strings.of(texts)).tolist() == [zlib.crc32(text.encode()) for text in texts]


def test_each_topic_keeps_its_most_typical_documents():
    random = np.random.default_rng(0)
    topics, scores = random.choice([1, 2, 5], 900, p=[0.6, 0.35, 0.05]), np.float32(random.integers(1, 30, 900))
    ranked = sorted(range(900), key=lambda row: -scores[row])
    expected = [row for k in (1, 2, 5) for row in [row for row in ranked if topics[row] == k][:TYPICAL_DOCUMENTS]]
    halves = [
        {"topics": topics[rows], "scores": scores[rows], "documents": rows} for rows in np.split(np.arange(900), 2)
    ]
    assert most_typical(halves)["documents"].tolist() == expected


@pytest.mark.slow
def test_memory_grows_far_less_than_the_model(tmp_path, monkeypatch):
    monkeypatch.setattr("tools.bench.generated_model.USERS_IN_A_SHARD", 2_000)
    monkeypatch.setattr("datot.model.tuning.sample_size", lambda *_: 1_000)
    monkeypatch.setattr("datot.store.PARTS_AT_ONCE", 1)  # How many buffers wait for the disk depends on its load.

    def peak_and_size(users):
        tracemalloc.start()
        try:
            parts = generate_model(tmp_path / str(users), users, topics=10).stored.manifest["parts"]
            return np.array([tracemalloc.get_traced_memory()[1], sum(part["bytes"] for part in parts.values())])
        finally:
            tracemalloc.stop()

    _, small, large = map(peak_and_size, (100, 20_000, 120_000))  # The first loads the kernels.
    more_memory, more_model = large - small
    assert more_memory < more_model / 5
