import csv

import numpy as np
import pyarrow.parquet as pq
import pytest

import datot
from datot.errors import InputError
from tests import story

TABLES = {"topics", "topic_words", "document_topics", "user_topics", "topic_timelines", "user_timelines"}


def test_parquet_agrees_with_the_answers(model, topic, tmp_path):
    tables = {path.stem: pq.read_table(path).to_pandas() for path in model.export(tmp_path)}
    assert tables.keys() == TABLES
    assert tables["user_topics"].user.tolist() == list(model.users)
    np.testing.assert_allclose(tables["user_topics"].filter(like="topic_"), model.user_topics, rtol=1e-6)
    food = model.topics(topic["food"]).topics[0]
    words = tables["topic_words"].query("label == @food.label")
    assert (words.word.iloc[0], words.weight.iloc[0]) == (food.words[0].word, pytest.approx(food.words[0].weight))
    assert tables["topic_timelines"].query("label == @food.label").share.tolist() == pytest.approx(food.timeline)
    documents = tables["document_topics"].groupby("document")
    assert len(documents) == len(story.rows())
    np.testing.assert_allclose(documents.weight.sum(), 1, atol=1e-4)
    own = tables["user_timelines"].query("user == 'contrarian' and period == '2009'").sort_values("weight")
    assert (own.topic.iloc[-1], own.tokens.sum(), own.weight.sum()) == (topic["music"], 40, pytest.approx(1))


def test_csv_is_safe_for_spreadsheets_and_leaves_hidden_topics_out(folder, topic, tmp_path):
    shown, hidden = topic["sport"], topic["music"]
    model = datot.load(folder).name_topics({shown: "@SUM(A1)", hidden: "Secret"}).hide_topics([hidden])
    cells = set()
    for path in model.export(tmp_path / "out", "csv"):
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert {"'@SUM(A1)", f"'{story.HOSTILE}", "007", "crowd0; Zoë 李", f"topic_{shown}"} <= cells
    assert not {"Secret", f"topic_{hidden}"} & cells and not any(
        cell.startswith(("=", "@", "+", "-")) for cell in cells
    )


def test_only_an_export_is_replaced(model, tmp_path):
    (tmp_path / "topics.csv").write_text("mine")
    assert model.export(tmp_path) == model.export(tmp_path)
    for place in (tmp_path, tmp_path / "topics.csv"):
        with pytest.raises(InputError, match=r"topics\.csv"):
            model.export(place, "csv")
    assert (tmp_path / "topics.csv").read_text() == "mine"


def test_tables_that_the_data_cannot_fill_are_left_out_and_not_left_over(model, tmp_path):
    model.export(tmp_path, "csv")
    model = datot.fit(datot.read([{"text": row["text"]} for row in story.rows()[:50]]), topics=2, sweeps=5)
    assert {path.stem for path in model.export(tmp_path, "csv")} == {"topics", "topic_words", "document_topics"}
    assert len(list(tmp_path.glob("*.csv"))) == 3
