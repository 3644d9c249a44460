"""`datot evaluate` on the inputs that people give it."""

import json
from dataclasses import replace

import pytest

import datot
from datot.cli import main


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluated") / "model"
    model.save(path)
    return str(path)


def test_the_command_agrees_with_python(model, folder, unseen, saved, capsys):
    assert main(["evaluate", folder, saved(unseen), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == model.evaluate(unseen).to_dict()
    assert main(["evaluate", folder, saved(unseen)]) == 0
    out, notices = capsys.readouterr()
    assert "the median date" in out and "Columns:" in notices and "Columns:" not in out


@pytest.mark.parametrize(
    ("change", "missing", "note"),
    [
        ({"authors": ["stranger"]}, {"author_perplexity", "equation_9", "authorship_rank"}, "by a user of the model"),
        ({"time": 1400}, {"equation_9", "dating_error"}, "no value beyond"),
        ({"time": None}, {"equation_9", "dating_error"}, "needs times"),
    ],
)
def test_a_measure_that_cannot_be_taken_is_explained(model, unseen, change, missing, note):
    evaluation = model.evaluate([row | change for row in unseen[:20]])
    assert {name for name, value in evaluation.to_dict().items() if value is None} == missing
    assert note in repr(evaluation)


def test_one_word_documents_cannot_be_completed(model):
    evaluation = model.evaluate([{"authors": "user1", "time": 500, "text": f"{model.vocabulary[0]} unheard"}])
    assert (evaluation.perplexity, evaluation.tokens, evaluation.unknown_tokens) == (None, 1, 1)
    json.dumps(evaluation.to_dict(), allow_nan=False)


def test_a_model_of_bare_texts_has_the_measures_of_words(planted, unseen):
    corpus = datot.read([{"text": row["text"]} for row in planted.rows[:100]], tokenizer="whitespace")
    evaluation = datot.fit(corpus, topics=5, sweeps=20).evaluate(unseen)
    assert evaluation.perplexity.value < evaluation.perplexity.baseline
    assert (evaluation.authorship_rank, evaluation.dating_error) == (None, None)


def test_training_data_is_recognised(model, planted, unseen):
    assert "flatter" in repr(model.evaluate(planted.rows[:700]))
    assert "flatter" not in repr(model.evaluate(unseen))


def test_the_columns_named_in_training_are_remembered(planted):
    rows = [{"c1": row["authors"], "c2": row["text"], "text": "nothing"} for row in planted.rows[:120]]
    model = datot.fit(datot.read(rows[:100], user="c1", text="c2"), topics=3, sweeps=5)
    assert model.evaluate(rows[100:]).authorship_rank.documents == 20


def test_a_model_without_its_state_scores_the_same(model, unseen, tmp_path):
    lean = model.save(tmp_path / "lean", state=False)
    assert replace(lean.evaluate(unseen), notes=[]) == replace(model.evaluate(unseen), notes=[])


def test_a_model_of_a_log_is_scored_on_urls():
    sites = ["bread.example/recipes/sourdough", "rockets.example/engines/methane"]
    rows = [{"user": f"u{i % 10}", "time": i, "url": f"https://{sites[i % 2]}"} for i in range(300)]
    model = datot.fit(datot.read(rows[::3]), topics=2, sweeps=40)
    predicted = model.evaluate(rows[1::3]).author_perplexity
    assert predicted.value < 0.8 * predicted.baseline
    with pytest.raises(datot.InputError, match="trained on URLs"):
        model.evaluate([{"text": "bread recipes"}])


@pytest.mark.parametrize(
    ("rows", "message"),
    [([{"text": "quite unheard of"}], "no document has a word"), ([{"url": "https://a.example/b"}], "trained on text")],
)
def test_input_that_cannot_be_scored_is_refused(folder, saved, capsys, rows, message):
    assert main(["evaluate", folder, saved(rows)]) == 2
    assert message in capsys.readouterr().err


def test_mistaken_arguments_are_explained(model, unseen):
    with pytest.raises(datot.InputError, match="not a corpus"):
        model.evaluate(datot.read(unseen))
    with pytest.raises(datot.InputError, match="no option stem"):
        model.evaluate(unseen, stem=True)
