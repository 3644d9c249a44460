"""Defaults, refusals and odd corpora."""

import json

import numpy as np
import pytest

import datot
from datot.cli import main
from datot.training.engines import ENGINES
from datot.training.schedule import Schedule

PACE = ENGINES["gibbs"].pace


def without(rows, *columns):
    return datot.read([{k: v for k, v in row.items() if k not in columns} for row in rows[:100]])


@pytest.mark.parametrize(
    ("missing", "model"), [((), "atot"), (("time",), "at"), (("authors",), "tot"), (("authors", "time"), "lda")]
)
def test_the_default_model_uses_what_the_data_has(planted, missing, model):
    assert datot.fit(without(planted.rows, *missing), sweeps=2).info().model == model


@pytest.mark.parametrize(
    ("missing", "options", "message"),
    [
        (["authors"], {"model": "at"}, "needs users"),
        (["time"], {"model": "tot"}, "needs times"),
        ([], {"model": "at", "time_weight": 1}, "time weight needs"),
        ([], {"model": "lda", "author_weights": "harmonic"}, "author weights need"),
        ([], {"topics": 0}, "topics must be a whole number from 1"),
        ([], {"topics": 2.5}, "topics must be a whole number"),
        ([], {"alpha": float("nan")}, "alpha must be a number"),
        ([], {"topic": 3}, "no option topic"),
    ],
)
def test_options_that_cannot_be_met_are_refused(planted, missing, options, message):
    with pytest.raises(datot.InputError, match=message):
        datot.fit(without(planted.rows, *missing), **options)


def test_tables_that_outgrow_memory_are_refused_before_they_are_made(corpus, monkeypatch):
    monkeypatch.setattr("datot.training.defaults.memory_bytes", lambda: 10**6)
    with pytest.raises(datot.InputError, match="lower --topics"):
        datot.fit(corpus, topics=10_000)


@pytest.mark.parametrize("topics", [1, 17, 300])
@pytest.mark.parametrize(
    "rows",
    [
        [{"user": "a", "time": 2001, "text": "word"}],
        [{"user": "a", "time": 2001, "text": "red green"}, {"user": "b", "time": 2001, "text": "green blue"}],
        [{"user": "a", "time": 2001, "text": "red green"}, {"user": "b", "time": 2002, "text": "the of and"}],
        [{"user": ["a", "a", "b"], "time": 2001, "text": "red green"}, {"user": None, "time": None, "text": "blue"}],
    ],
    ids=["one token", "one time", "a document of stop words", "a repeated author and an anonymous, undated text"],
)
def test_tiny_corpora_train_on_more_threads_than_documents(rows, topics):
    model = datot.fit(datot.read(rows), model="atot", time_weight=1, topics=topics, threads=4, sweeps=25)
    assert model.topic_words.sum(axis=1) == pytest.approx(np.ones(topics), rel=1e-5)
    assert model.user_topics.sum(axis=1) == pytest.approx(np.ones(len(model.users)), rel=1e-5)
    assert len(set(model.users)) == len(model.users)
    assert np.isfinite(model.stored.psi).all()


@pytest.mark.parametrize("total", [1, 2, 7, 100, 2000])
def test_averaged_sweeps_are_late_ones_within_the_total(total):
    schedule = Schedule(PACE, total)
    for sweeps in (schedule.averaged_sweeps, schedule.sampled_sweeps):
        assert 0.7 * total < sweeps[0] <= sweeps[-1] == total


@pytest.mark.parametrize(("fit", "burn_in"), [(lambda _: -8, 110), (lambda n: -8 - 15 / n, 260), (float, 350)])
def test_training_stops_when_the_fit_settles_or_at_the_limit(fit, burn_in):
    schedule = Schedule(PACE, None)
    while not schedule.finished:
        assert schedule.expected_total > schedule.done
        sweep = schedule.done + 1
        schedule.record(sweep, fit(sweep) if schedule.measures(sweep) else None)
    assert schedule.total == pytest.approx(burn_in / 0.7, abs=15)


def test_the_command_needs_only_out_and_agrees_with_python(planted_file, tmp_path, capsys):
    assert main(["train", str(planted_file), "--out", str(tmp_path / "model"), "--json"]) == 0
    out, notices = capsys.readouterr()
    assert "Training atot with" in notices
    assert json.loads(out)["fingerprint"] == datot.fit(datot.read(planted_file)).fingerprint


@pytest.mark.parametrize(
    ("flags", "message"), [(["--topics", "many"], "topics must be"), (["--model", "hdp"], "atot or at or tot or lda")]
)
def test_a_bad_flag_is_explained_and_nothing_is_written(planted_file, tmp_path, capsys, flags, message):
    assert main(["train", str(planted_file), "--out", str(tmp_path / "model"), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_out_never_replaces_what_is_not_a_model(planted_file, capsys):
    before = planted_file.read_bytes()
    for out in (planted_file, planted_file.parent):
        assert main(["train", str(planted_file), "--out", str(out)]) == 2
        assert str(out) in capsys.readouterr().err
    assert list(planted_file.parent.iterdir()) == [planted_file]
    assert planted_file.read_bytes() == before
