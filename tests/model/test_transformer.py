import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from datot import InputError, TopicTransformer, UserTransformer, fit, forget, read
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


@pytest.mark.parametrize(
    "shaped",
    [
        list,
        pd.Series,
        lambda users: np.array(users)[:, None],
        lambda users: [{"user": user} for user in users],
        lambda users: pd.DataFrame({"visitor": users}),
        lambda users: pl.DataFrame({"age": [1, 2, 3], "user": users}),
        lambda users: pa.table({"user": users}),
    ],
)
def test_users_become_their_profiles(shaped):
    model, users = story.trained(), ["chef", "nobody", "007"]
    features = UserTransformer(model, at=2004).fit_transform(shaped(users))
    np.testing.assert_array_equal(features, model.user_profiles(users, 2004))


def test_ids_that_a_frame_made_numbers_are_found():
    model = fit(
        read([{"user": str(number % 3), "text": text} for number, text in enumerate(TEXTS)]), topics=2, sweeps=5
    )
    features = UserTransformer(model).fit_transform(pd.Series([2, None, 0]))
    np.testing.assert_allclose(features[[0, 2]], model.user_topics[[model.users.index(name) for name in "20"]])


def test_a_row_without_a_user_is_an_unknown_user():
    features = UserTransformer(story.trained()).fit_transform([{"page": "/"}, {"user": "chef"}])
    np.testing.assert_array_equal(features, story.trained().user_profiles(["nobody", "chef"]))


def test_users_features_change_only_with_fit(tmp_path):
    model = story.trained().save(tmp_path / "model")
    fitted = UserTransformer(tmp_path / "model").fit(["chef"])
    before, pickled = fitted.transform(["chef"]), pickle.dumps(fitted)
    forget(model, ["chef"])  # This deletes the version that was opened.
    for same in (fitted, pickle.loads(pickled)):
        np.testing.assert_array_equal(same.transform(["chef"]), before)
    np.testing.assert_array_equal(*fitted.fit().transform(["chef", "nobody"]))


def test_a_clone_shares_the_model():
    assert clone(UserTransformer(story.trained())).model is story.trained()


def test_mistakes_about_users_are_named():
    transformer = UserTransformer(story.trained())
    with pytest.raises(NotFittedError):
        transformer.transform(["chef"])
    for wrong, message in (
        ("chef", "sequence"),
        (TEXTS, "none of the users"),
        (pd.DataFrame({"a": [], "b": []}), "user="),
        ([{"name": "chef"}], "user="),
    ):
        with pytest.raises(InputError, match=message):
            transformer.fit(wrong)
    with pytest.raises(InputError, match="soon"):
        transformer.set_params(at="soon").fit()
