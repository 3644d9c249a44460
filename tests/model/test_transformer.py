import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from datot import InputError, TopicTransformer
from tests import story

ROWS = [row for row in story.rows()[:200] if isinstance(row["user"], str)]
TEXTS = [row["text"] for row in ROWS]


def test_cross_validation():
    labels = [text.split()[0] in story.TOPICS["food"] for text in TEXTS]
    pipeline = make_pipeline(TopicTransformer(6, sweeps=30), LogisticRegression(C=100))
    assert cross_val_score(pipeline, np.array(TEXTS), labels, cv=3).min() > 0.95


@pytest.mark.parametrize("frame", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_frames_bring_their_users(frame):
    fitted = TopicTransformer(4, sweeps=10).fit(frame(ROWS))
    assert "chef" in fitted.model_.users
    np.testing.assert_array_equal(fitted.transform(frame(ROWS[:9])), fitted.transform(TEXTS[:9]))


def test_every_row_gets_a_mixture_even_after_pickling():
    fitted = TopicTransformer(4, sweeps=10).set_output(transform="pandas").fit(pd.Series(TEXTS))
    new = pd.Series(["soup", "", None, "zebra"], index=[5, 6, 7, 8])
    features = pickle.loads(pickle.dumps(fitted)).transform(new)
    pd.testing.assert_frame_equal(features, fitted.transform(new))
    assert list(features) == [f"topic_{topic}" for topic in range(4)]
    assert features.sum(axis=1).to_dict() == pytest.approx(dict.fromkeys(new.index, 1))


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        TopicTransformer().transform(TEXTS)
    for wrong in ("one text", [["two", "words"]], pd.DataFrame({"a": TEXTS, "b": TEXTS})):
        with pytest.raises(InputError):
            TopicTransformer().fit(wrong)


@pytest.mark.parametrize("host", ["", "https://192.0.2.1"])
def test_plain_strings_that_are_urls_are_read_as_urls(host):
    urls = [f"{host}/{path}?token=swordfish" for path in ("red/cars", "golf/clubs")] * 10
    fitted = TopicTransformer(topics=2, sweeps=20).fit(urls)
    assert sorted(fitted.model_.vocabulary) == ["cars", "clubs", "golf", "red"]
    assert sorted(fitted.transform(urls[:2]).argmax(axis=1)) == [0, 1]
