"""The single samples that `tools.paper` scores."""

import numpy as np
import pytest

from tests.planted import plant
from tools.bench.corpora import Split
from tools.paper.samples import YEARS, authors_of, paper_samples


@pytest.mark.parametrize("model", ["atot", "at"])
def test_each_sample_counts_every_token_once_under_its_author_and_year(model):
    rows = [row | {"time": int(YEARS[i % len(YEARS)])} for i, row in enumerate(plant(documents=65).rows)]
    split = Split.of(rows, [], tokenizer="whitespace", min_count=1)
    written = [50 * sum(row["authors"] == [author] for row in rows) for author in authors_of(split)]
    samples = paper_samples(split, model, topics=5, sweeps=25, count=3)
    assert len({sample.phi.tobytes() for sample in samples}) == 3
    for sample in samples:
        assert sample.author_counts.sum(axis=1).tolist() == written
        assert sample.year_counts.sum(axis=1).tolist() == [250] * len(YEARS)
        assert np.array_equal(sample.author_counts.sum(axis=0), sample.year_counts.sum(axis=0))
