import shutil

import pytest

import datot
from datot.cli import main
from datot.store import Store
from tests.updating.week import ENGINES, corpus_of, day, documents_in, overlaps, own_words, versions, visit, written

LEAVER = "203.0.113.77"
TRACES = {LEAVER, "zeppelin", "solitary.log"}  # an address, a word that only two others have, and a document's id


@pytest.fixture
def known(model, tmp_path):
    """A model whose second version has LEAVER."""
    own = [visit(LEAVER, [word, "zeppelin"], 5) for word in own_words(0)]
    others = [visit(user, ["zeppelin", *own_words(0)], 5) for user in ("10.0.0.1", "10.0.0.2")]
    return datot.update(model, [written(tmp_path / "solitary.log", *own), written(tmp_path / "b.log", *others)])


def traces(folder, wanted=TRACES):
    """Documents' ids are the only thing that is stored compressed."""
    stored = [path.read_bytes() + bytes(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()]
    corpus = corpus_of(datot.load(folder))
    stored += [corpus.labels(index).ids.utf8.tobytes() for index in range(len(corpus.shard_tokens))]
    return {trace for trace in wanted if any(trace.encode() in data for data in stored)}


@pytest.mark.parametrize("engine", ENGINES)
def test_no_stored_byte_has_the_user(known, folder):
    known = known.name_topics({0: "Cars"})
    Store(folder).put("checkpoints/stopped/sweeps/0000004-0/parameters.arrays", b"")
    assert traces(folder) == TRACES
    left = datot.forget(folder, LEAVER)
    assert traces(folder) == set()
    assert versions(folder) == [left.version] and not (folder / "checkpoints").exists()
    assert set(left.users) == set(known.users) - {LEAVER}
    assert left.info().documents == known.info().documents - 5
    assert left.stored.tables["word_counts"][:].sum() == pytest.approx(left.info().tokens, abs=1)
    assert overlaps(known, left).min() > 0.9 and left.stored.manifest["names"] == {"0": "Cars"}


def test_a_writers_words_phrases_and_excerpts_go_and_co_written_texts_stay(folder):
    rows = [{"authors": ["Bob"], "text": f"Gardens grow roses and tulips, volume {i}"} for i in range(40)]
    rows += [{"id": f"memoir{i}", "authors": ["Zoë  Quill"], "text": "Quixotic zeppelins, roses"} for i in range(40)]
    rows += [{"id": "joint", "authors": ["Zoë Quill", "Bob"], "text": "Roses grow"}]
    datot.fit(datot.read(rows, stem=True, language="en"), topics=2, sweeps=5, out=folder)
    wanted, notices = {"Quill", "quixot", "Quixotic", "zeppelin", "memoir"}, []
    assert traces(folder, wanted) == wanted
    left = datot.forget(folder, "Zoe\u0308 Quill ", notify=notices.append)
    assert traces(folder, wanted) == set()
    assert (left.users, left.info().documents) == (["Bob"], 41)
    assert "Documents that stay under their other authors' names: 1" in notices


def test_saving_does_not_bring_a_user_back(folder):
    rows = [{"user": user, "text": "red green blue"} for user in ("ann", "bob", "cy")]
    whole, rest = (datot.fit(datot.read(some), sweeps=1) for some in (rows, rows[1:]))
    left = datot.forget(whole.save(folder), "ann")
    with pytest.raises(datot.InputError, match="has forgotten"):
        whole.save(folder)
    assert versions(folder) == [left.version]
    for _ in range(4):  # until no version that `forget` made is kept
        assert set(rest.save(folder).users) == {"bob", "cy"}
    with pytest.raises(datot.InputError, match="has forgotten"):
        whole.save(folder)


def test_a_visitor_is_named_exactly_as_the_log_has_it():
    names = ["ann  lee", "ann lee", "Zoe\u0308"]
    model = datot.fit(datot.read([{"user": name, "url": "/red/cars"} for name in names]), sweeps=1)
    assert datot.forget(model, ["ann  lee", "Zoe\u0308"]).users == ["ann lee"]


def test_later_updates_skip_the_user(known, logs, folder, tmp_path):
    left, notices = datot.forget(folder, LEAVER), []
    returned = written(tmp_path / "next.log", day(6), visit(LEAVER, own_words(1), 6))
    updated = datot.update(left, returned, notify=notices.append)
    assert updated.info().documents == left.info().documents + documents_in(logs[6])
    assert "Documents skipped because their users are forgotten: 1" in notices
    assert traces(folder) == set()


def test_training_into_the_same_location_skips_the_user(known, logs, folder, tmp_path):
    datot.forget(folder, LEAVER)
    corpus = datot.read([logs[0], tmp_path / "solitary.log"])
    for _ in range(4):  # until no version that `forget` made is kept
        retrained = datot.fit(corpus, topics=2, sweeps=1, out=folder)
    assert retrained.info().users == corpus.users - 1
    assert traces(folder) == set()
    assert LEAVER in datot.fit(corpus, topics=2, sweeps=1).users


def test_an_update_from_elsewhere_keeps_out_whom_either_has_forgotten(known, logs, folder, tmp_path):
    elsewhere = datot.forget(known.save(tmp_path / "elsewhere"), "10.0.0.9")
    datot.forget(folder, LEAVER)
    updated = datot.update(elsewhere, logs[6], out=folder)
    assert not {LEAVER, "10.0.0.9"} & set(datot.update(updated, logs[5]).users)
    assert traces(folder) == set()


def test_a_slip_forgets_nobody(model, folder, capsys):
    for users, cause in ((["10.0.0.1", "10.0.0.l"], "no user '10.0.0.l'"), ([" "], "empty"), (["\udcff"], "UTF-8")):
        assert main(["forget", str(folder), *users]) == 2
        assert cause in capsys.readouterr().err
    assert versions(folder) == [1]


def test_an_unknown_user_can_be_kept_out_in_advance(model, tmp_path):
    left = datot.forget(model, LEAVER, even_unknown=True)
    assert datot.update(left, written(tmp_path / "new.log", visit(LEAVER, own_words(0), 5))).version == left.version


def test_a_user_whom_only_an_older_version_has_is_found(known, folder):
    assert LEAVER not in datot.rollback(folder).users
    datot.forget(folder, LEAVER)
    assert traces(folder) == set()


def test_the_last_user_cannot_go(folder):
    datot.fit(datot.read([{"user": "ann", "text": "red green"}]), sweeps=1, out=folder)
    with pytest.raises(datot.InputError, match="no document with a word would be left"):
        datot.forget(folder, "ann")
    assert datot.load(folder).users == ["ann"]


def test_a_model_that_was_loaded_before_cannot_bring_the_user_back(known, logs, folder):
    datot.forget(folder, LEAVER)
    for publish in (lambda: datot.update(known, logs[6]), lambda: known.name_topics({0: "Cars"})):
        with pytest.raises(datot.InputError, match="load it again"):
            publish()
    assert traces(folder) == set()


@pytest.mark.parametrize("stride", [6, pytest.param(1, marks=pytest.mark.slow)])
def test_a_crash_at_any_write_leaves_a_model_and_repeating_finishes(known, folder, tmp_path, monkeypatch, stride):
    """What a killed process leaves is what the folder holds before each write or deletion."""
    crashes = []

    def copying(change):
        def changed(store, *arguments):
            if store.folder.is_relative_to(folder):
                crashes.append(shutil.copytree(folder, tmp_path / f"crash{len(crashes)}"))
            return change(store, *arguments)

        return changed

    with monkeypatch.context() as patch:
        for name in ("put", "put_chunks", "create", "delete", "clear"):
            patch.setattr(Store, name, copying(getattr(Store, name)))
        expected = datot.forget(folder, LEAVER, threads=1).fingerprint
    seen = set()
    for crash in crashes[::-stride]:
        seen.add(datot.load(crash).fingerprint)
        datot.load(crash).verify()
        assert datot.forget(crash, LEAVER).fingerprint == expected
        assert traces(crash) == set() and len(versions(crash)) == 1 and not (crash / "checkpoints").exists()
    assert seen == {known.fingerprint, expected}


@pytest.mark.parametrize("field", ["session", "remote_user"])
def test_a_hashed_visitor_is_found_and_forgotten_by_the_logged_value(folder, field):
    keys = [f"made_up_0123456789abcdef{number}" for number in range(3)]
    rows = [{field: key, "url": "/red/cars"} for key in keys]
    model = datot.fit(datot.read(rows, user=field), topics=2, sweeps=1, out=folder)
    assert traces(folder, keys) == set()
    stored = model.interests(keys[0]).user
    left = datot.forget(folder, keys[0])
    assert set(model.users) - set(left.users) == {stored}
    assert datot.forget(folder, [keys[0], stored]).version == left.version
    assert set(datot.update(folder, rows[::-1], sweeps=1).users) == set(left.users)
