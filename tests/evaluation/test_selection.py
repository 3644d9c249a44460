"""Holding documents out, comparing numbers of topics, and the model that is chosen by default."""

import json

import pytest

import datot
from datot.cli import main
from tests import story
from tests.planted import plant


@pytest.fixture(scope="module")
def corpus(planted):
    return planted.read()


def held_out_rows(model, rows):
    def lacks(row):
        try:
            model.document(row["id"])
        except datot.NotFoundError:
            return True
        return False

    return list(filter(lacks, rows))


def test_the_figures_are_those_of_exactly_the_documents_that_the_model_lacks(planted, corpus):
    model = datot.fit(corpus, topics=5, sweeps=20, holdout=0.2)
    rows = held_out_rows(model, planted.rows)
    assert (len(rows), model.info().documents) == (180, 720)
    direct, (reported,) = model.evaluate(rows), model.held_out.evaluations
    for name in ("perplexity", "author_perplexity", "equation_9", "dating_error", "authorship_rank"):
        assert vars(getattr(reported, name)) == pytest.approx(vars(getattr(direct, name))), name


def test_the_seed_decides_the_split_and_threads_do_not(planted, corpus):
    first, again, other = (
        held_out_rows(datot.fit(corpus, topics=2, sweeps=1, holdout=True, seed=seed, threads=threads), planted.rows)
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    assert first == again != other


def test_a_split_by_time_holds_out_whole_latest_moments():
    rows = story.rows()
    model = datot.fit(datot.read(rows), topics=4, sweeps=5, holdout="time")
    assert held_out_rows(model, rows) == [row for row in rows if row["time"] == 2011]
    assert "newcomer" not in model.users
    assert model.held_out.best.dating_error is None


def test_words_that_only_held_out_documents_have_do_not_reach_the_model():
    rows = [{"time": 2000 + i, "text": "red green " + "violet" * (i == 9)} for i in range(10)]
    model = datot.fit(datot.read(rows, tokenizer="whitespace"), topics=2, sweeps=2, holdout="time")
    assert (sorted(model.vocabulary), model.held_out.best.unknown_tokens) == (["green", "red"], 1)


def test_perplexity_is_lowest_near_the_true_number_of_topics():
    corpus = plant(topics=8, documents=800, users=200).read()
    model = datot.fit(corpus, topics=[2, 4, 8, 10, 40, 100], sweeps=100)
    assert model.info().topics == model.held_out.best.topics
    assert model.info().topics in (8, 10)


def test_the_best_of_a_list_is_trained_on_all_documents(planted, saved, tmp_path, capsys):
    train = ["train", saved(planted.rows), "--sweeps", "20", "--json", "--out"]
    assert main([*train, str(tmp_path / "compared"), "--topics", "5,1,2,5"]) == 0
    compared = json.loads(capsys.readouterr().out)
    assert [each["topics"] for each in compared["held_out"]["evaluations"]] == [1, 2, 5]
    assert (compared["held_out"]["best_topics"], compared["documents"], compared["model_version"]) == (5, 900, 1)
    assert main([*train, str(tmp_path / "plain"), "--topics", "5"]) == 0
    assert json.loads(capsys.readouterr().out)["fingerprint"] == compared["fingerprint"]


def test_with_a_holdout_the_best_of_a_list_is_kept_as_it_was_scored(planted, saved, tmp_path, capsys):
    flags = ["--sweeps", "20", "--topics", "2,5", "--holdout", "--out", str(tmp_path / "model")]
    assert main(["train", saved(planted.rows), *flags]) == 0
    out, notices = capsys.readouterr()
    assert [line.split()[0] for line in out.splitlines() if line.endswith("best")] == ["5"]
    assert "lacks the held-out documents" in notices
    model = datot.load(tmp_path / "model")
    assert (model.info().topics, model.info().documents, model.version) == (5, 810, 1)
    assert datot.update(model, [planted.rows[0] | {"id": "new", "time": 7}], sweeps=2).info().documents == 811


@pytest.mark.parametrize(
    ("texts", "flags", "message"),
    [
        (["red green"] * 20, ["--topics", "2,,3"], "topics must be"),
        (["red green"] * 20, ["--topics", "2,0"], "topics must be"),
        (["red green"] * 20, ["--topics", ",".join(map(str, range(1, 52)))], "1 to 50 numbers"),
        (["red green"] * 20, ["--holdout", "10"], "holdout must be"),
        (["red green"] * 20, ["--holdout", "time"], "two or more times"),
        (["red green"] * 20, ["--holdout", "time", "--holdout-by", "random"], "give one of them"),
        (["red green"] * 20, ["--holdout", "--mappers", "2"], "leave out --mappers"),
        (["red green"], ["--holdout"], "none to train on"),
        (["red", "green"] * 10, ["--topics", "2,3"], "two words"),
    ],
)
def test_what_cannot_be_compared_is_refused_and_nothing_is_written(saved, tmp_path, capsys, texts, flags, message):
    source = saved([{"text": text} for text in texts])
    assert main(["train", source, "--tokenizer", "whitespace", "--out", str(tmp_path / "model"), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model").exists()


@pytest.fixture(scope="module")
def speeches():
    """Four speakers, each of whom gives passages on all four subjects, but prefers one."""
    subjects = list(story.TOPICS.values())
    passages = ((number % 4, subjects[number % 4 if number % 5 < 2 else number // 20 % 4]) for number in range(800))
    rows = [
        {"user": f"speaker{speaker}", "time": 2000 + number % 7, "text": " ".join(words * 4)}
        for number, (speaker, words) in enumerate(passages)
    ]
    return datot.read(rows, tokenizer="whitespace")


def test_a_few_users_with_long_texts_get_subjects_and_are_told_so(speeches, capsys):
    model = datot.fit(speeches, topics=4)
    assert model.info().model == "lda"
    assert "Only 4 users" in capsys.readouterr().err
    found = {frozenset(word.word for word in topic.words) for topic in model.topics(words=8).topics}
    assert found == set(map(frozenset, story.TOPICS.values()))
    assert model.interests("speaker0").interests[0].topic == story.topic_numbers(model)["sport"]


def test_a_time_weight_still_brings_in_times(speeches):
    assert datot.fit(speeches, topics=4, time_weight=0.1, sweeps=2).info().model == "tot"


def test_a_model_that_is_asked_for_is_trained_without_advice(speeches, capsys):
    assert datot.fit(speeches, topics=4, model="atot", sweeps=2).info().model == "atot"
    assert not capsys.readouterr().err
