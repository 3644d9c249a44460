import json
from datetime import timedelta

import numpy as np
import pytest

import datot
from datot.cli import main
from datot.corpus import repeats, sharding
from datot.corpus.window import window_length
from datot.training.checkpoints import Checkpoints
from tests.planted import plant
from tests.updating.week import (
    DAY,
    ENGINES,
    SITE,
    corpus_of,
    day,
    documents_in,
    overlaps,
    own_words,
    topic_of,
    versions,
    visit,
    written,
)

both_engines = pytest.mark.parametrize("engine", ENGINES)


@both_engines
def test_topics_keep_their_numbers_names_and_words(model, logs):
    earlier = model.name_topics({2: "Cars"}).hide_topics([1])
    updated = datot.update(datot.update(earlier, logs[5]), logs[6])
    assert updated.info().documents == documents_in(*logs)
    assert updated.fingerprint != earlier.fingerprint
    assert overlaps(earlier, updated).min() > 0.9
    assert (updated.stored.manifest["names"], updated.stored.manifest["hidden"]) == ({"2": "Cars"}, [1])


@both_engines
def test_new_users_and_words_join_the_topic_that_they_come_with(model, engine, tmp_path):
    words, newcomers = own_words(2, 8), [f"192.0.2.{number}" for number in range(4)]
    visits = [visit(user, [*words[i : i + 3], "zeppelin"], 5, i) for user in newcomers for i in range(6)]
    private = [visit(newcomers[0], [word, "lonely"], 5) for word in words]
    updated = datot.update(model, written(tmp_path / "new.log", *visits, *private))
    assert set(updated.users) == {*model.users, *newcomers}
    assert set(updated.vocabulary) == {*model.vocabulary, "zeppelin"}
    topic = topic_of(model, words)
    assert topic_of(updated, ["zeppelin"]) == updated.interests(newcomers[1]).interests[0].topic == topic
    assert updated.stored.manifest["options"]["engine"] == engine


@both_engines
def test_the_result_depends_on_neither_threads_nor_an_interruption(model, logs, tmp_path, monkeypatch):
    monkeypatch.setattr(sharding, "SMALLEST_TARGET", 4000)
    expected = datot.update(model, logs[5], out=tmp_path / "other", threads=1)
    assert len(corpus_of(expected).shard_tokens) > 2

    def interrupt(checkpoints, schedule, workers):
        if schedule.done == 2:
            checkpoints.save(schedule, workers)
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "save_if_due", interrupt)
    with pytest.raises(KeyboardInterrupt):
        datot.update(model, logs[5])
    assert datot.load(model.stored.location).fingerprint == model.fingerprint
    assert (
        datot.update(model, logs[5], threads=3).fingerprint == expected.fingerprint
    )  # It does not pass sweep 2 again.


@pytest.mark.parametrize("kind", ["atot", "at", "tot", "lda"])
def test_documents_with_co_authors(kind):
    planted = plant(most_authors=3, documents=500, length=30)
    earlier = datot.fit(datot.read(planted.rows[:400], tokenizer="whitespace"), model=kind, topics=5)
    updated = datot.update(earlier, planted.rows[400:])
    assert (updated.info().tokens, updated.info().model) == (15_000, kind)
    assert overlaps(earlier, updated).min() > 0.8
    assert planted.match(updated)[1].mean() < planted.match(earlier)[1].mean() + 0.01


def test_a_file_counts_once_whatever_its_name_and_compression(model, logs, folder, tmp_path):
    renamed, notices = written(tmp_path / "access.log.1", day(5)), []
    updated = datot.update(model, [logs[4], logs[5], renamed], notify=notices.append)
    assert updated.info().documents == documents_in(*logs[:6])
    assert f"New documents: {documents_in(logs[5]):,}" in notices
    assert f"Documents skipped because the model has read them before: {documents_in(*logs[4:6]):,}" in notices
    assert datot.update(folder, [*logs[:6], renamed]).version == updated.version == versions(folder)[-1]


def test_a_log_that_has_grown_counts_from_where_it_ended(model, logs, tmp_path, monkeypatch):
    monkeypatch.setattr(repeats, "MARK_BYTES", 5000)
    for size in (50_001, 120_000, None):  # The first two end in the middle of a line.
        model = datot.update(model, written(tmp_path / "access.log", day(5)[:size]), sweeps=1)
    assert model.info().documents == documents_in(*logs[:6])


@both_engines
def test_a_window_drops_old_days_for_good(model, logs):
    updated = datot.update(model, logs[5:], window="3d")
    assert updated.info().first_time.startswith("2024-03-05")
    assert updated.info().documents == documents_in(*logs[4:])
    assert set(updated.users) == set(datot.fit(datot.read(logs[4:]), sweeps=1).users)
    assert overlaps(model, updated).min() > 0.8
    assert datot.update(updated, logs).version == updated.version


def test_a_topic_that_changes_its_meaning_is_named():
    def rows(time, *subjects):
        return [{"time": time, "text": " ".join(f"{subject}{i}" for i in range(12))} for subject in subjects * 20]

    model = datot.fit(datot.read(rows(1, "cars", "golf"), tokenizer="whitespace"), topics=2, model="lda")
    notices = []
    updated = datot.update(model, rows(2, "cars", "jazz"), window=1, notify=notices.append)
    assert topic_of(updated, ["cars0"]) == topic_of(model, ["cars0"])
    assert notices[-1].endswith(f"may need new names: {topic_of(model, ['golf0'])}")


def test_a_window_needs_no_input(model, logs):
    assert datot.update(model, window="30d").version == model.version
    assert datot.update(model, window=timedelta(days=2)).info().documents == documents_in(*logs[3:5])


@pytest.mark.parametrize(("days", "count"), [(20_000, 1), (2_913_113, 20)], ids=["a slip", "9999-12-30"])
def test_stray_times_push_nothing_out_of_the_window(model, tmp_path, days, count):
    strays = written(tmp_path / "new.log", *(visit(f"192.0.2.{i}", own_words(0), days) for i in range(count)))
    updated = datot.update(model, strays, window="30d", sweeps=1).info()
    assert (updated.documents, updated.last_time) == (model.info().documents + count, model.info().last_time)


def test_small_updates_after_a_pause_keep_their_times(model, tmp_path):
    late = [visit(f"10.0.0.{number}", own_words(0), 60, number) for number in range(12)]
    model = datot.update(model, written(tmp_path / "late.log", *late), sweeps=1)
    assert model.info().last_time == "2024-04-30T00:00:11Z"
    assert datot.forget(model, "10.0.0.11").info().last_time == "2024-04-30T00:00:10Z"


def test_a_window_says_what_it_cannot_date():
    rows = [{"user": "ann", "time": year, "text": "red green"} for year in (2001, 2002, 2003, 2004, None)]
    notices = []
    updated = datot.update(datot.fit(datot.read(rows), sweeps=1), window=2, notify=notices.append)
    assert updated.info().documents == 3
    assert "Documents that the window keeps, as they have no time: 1" in notices


@pytest.mark.parametrize(
    ("window", "kind", "length"),
    [("12h", "calendar", DAY / 2), ("1.5 Days", "calendar", 1.5 * DAY), ("6mo", "year", 186 * DAY), ("7", "number", 7)],
)
def test_window_lengths(window, kind, length):
    assert window_length(window, kind) == length


def test_reading_options_are_remembered(tmp_path):
    def table(name, user):
        return written(tmp_path / name, b"user,editor,text\n", f"nobody,{user},red green blue\n".encode() * 3)

    model = datot.fit(datot.read(table("old.csv", "ann"), user="editor"), sweeps=1)
    assert sorted(datot.update(model, table("new.csv", "bob")).users) == ["ann", "bob"]


def test_another_location_leaves_the_first_alone(model, logs, folder, tmp_path):
    assert datot.update(model, logs[5], out=tmp_path / "new").fingerprint != model.fingerprint
    assert datot.update(model, logs[0], out=tmp_path / "same").fingerprint == model.fingerprint
    assert versions(folder) == versions(tmp_path / "same") == [1]


def test_a_version_that_is_no_longer_current_is_not_updated_in_place(model, logs):
    model.name_topics({0: "Cars"})
    with pytest.raises(datot.InputError, match="has moved on from version 1 to 2"):
        datot.update(model, logs[5])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "needs an input to add"),
        (["missing.gz"], "no file is called"),
        (["--window", "7"], "such as 12h"),
        (["--window", "0d"], "such as 12h"),
        (["texts.csv"], "trained on URLs"),
        (["numbers.csv"], "plain numbers"),
        (["texts.csv", "--out", "."], "is not a datot model"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(model, folder, tmp_path, arguments, cause, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "texts.csv", b"user,text\nann,some plain words\n")
    written(tmp_path / "numbers.csv", b"user,time,url\nann,17,https://example.com/red/cars\n")
    assert main(["update", "model", *arguments]) == 2
    assert cause in capsys.readouterr().err
    assert versions(folder) == [1]


def test_a_model_without_its_state_is_refused(model, logs, tmp_path):
    with pytest.raises(datot.InputError, match="without its state"):
        datot.update(model.save(tmp_path / "shared", state=False), logs[5])


def test_a_week_from_the_command_line(model, logs, folder, capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    sixth = run("update", folder, logs[5], "--out", folder)
    seventh = run("update", folder, logs[0].parent / "*.gz", "--window", "6d")
    assert seventh["documents"] == documents_in(*logs[1:])
    assert run("rollback", folder)["fingerprint"] == sixth["fingerprint"]
    assert run("forget", folder, "10.0.0.1", "10.0.0.2")["users"] == sixth["users"] - 2
    found = [topic_of(datot.load(folder), own_words(topic)) for topic in range(SITE.topics)]
    assert found == [topic_of(model, own_words(topic)) for topic in range(SITE.topics)]
    assert np.unique(found).size == SITE.topics


def test_a_rotated_logs_name_gives_new_ids_each_day(tmp_path):
    def log(name, number):
        return written(tmp_path / name, visit(f"10.0.0.{number}", own_words(number), number))

    model = datot.fit(datot.read(log("access.log.1", 0)), topics=2, sweeps=1)
    for number, name in enumerate(["access.log.1", "other.log", "access.log.1"], 1):
        model = datot.update(model, log(name, number), sweeps=1)
    ids = ["access.log.1:1", "access.log.1#2:1", "other.log:1", "access.log.1#3:1"]
    assert [list(model.document(id).document.authors) for id in ids] == [[f"10.0.0.{number}"] for number in range(4)]


ROBOT = visit("10.0.0.1", ["cars"], 5).replace(b"Mozilla", b"Googlebot")


@pytest.mark.parametrize(("name", "content"), [("new.log", b""), ("new.log.gz", b""), ("new.log", ROBOT * 3)])
def test_an_empty_day_succeeds_and_the_window_applies(model, logs, folder, tmp_path, name, content, capsys):
    command = ["update", str(folder), str(written(tmp_path / name, content))]
    assert main(command) == 0
    assert "nothing usable" in capsys.readouterr().err
    assert versions(folder) == [1]
    assert main([*command, "--window", "2d", "--sweeps", "1"]) == 0
    assert datot.load(folder).info().documents == documents_in(*logs[3:5])


@pytest.mark.parametrize(
    "content", [b"not a log\n" * 9, ROBOT * 60 + b"not a line\n" * 30, b"\x1f\x8b\x08\0\0\0", bytes(range(256)) * 9]
)
def test_an_unreadable_day_fails(model, folder, tmp_path, content):
    assert main(["update", str(folder), str(written(tmp_path / "new.log", content)), "--window", "2d"]) == 2
    assert versions(folder) == [1]
