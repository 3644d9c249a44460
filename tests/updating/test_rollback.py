import pytest

import datot
from datot.training import forget
from tests.updating.week import versions


def test_a_second_rollback_does_not_return_to_what_was_rejected(model, logs, folder):
    second = datot.update(model, logs[5], sweeps=1)
    datot.update(second, logs[6], sweeps=1)
    back = datot.rollback(folder)
    assert (back.version, back.fingerprint) == (4, second.fingerprint)
    with pytest.raises(datot.InputError, match=r"keeps nothing older.*--to chooses among 2, 3"):
        datot.rollback(folder)


def test_a_rollback_can_be_undone(model, logs, folder):
    updated = datot.update(model, logs[5], sweeps=1)
    assert datot.rollback(updated).fingerprint == model.fingerprint
    assert datot.rollback(folder, to=2).fingerprint == updated.fingerprint


def test_a_file_that_was_rolled_back_can_be_added_again(model, logs, folder):
    updated = datot.update(model, logs[5], sweeps=1)
    assert datot.update(datot.rollback(folder), logs[5], sweeps=1).fingerprint == updated.fingerprint


def test_names_go_back_too(model, folder):
    model.name_topics({0: "Cars"}).name_topics({0: "Carts"})
    assert datot.rollback(folder).stored.manifest["names"] == {"0": "Cars"}


@pytest.mark.parametrize("to", [None, 0, 1, 7])
def test_a_version_that_is_not_kept_is_refused(model, folder, to):
    with pytest.raises(datot.InputError, match="keeps no"):
        datot.rollback(folder, to)
    assert versions(folder) == [1]


def test_a_rollback_reaches_no_further_than_a_forgetting(model, logs, folder):
    datot.update(datot.forget(model, "10.0.0.1"), logs[5], sweeps=1)
    with pytest.raises(datot.InputError, match="no earlier version 1"):
        datot.rollback(folder, to=1)
    back = datot.rollback(folder)
    assert "10.0.0.1" not in {*back.users, *datot.update(back, logs[6], sweeps=1).users}


@pytest.mark.parametrize("to", [None, 1])
def test_an_interrupted_forgetting_is_not_undone(model, folder, monkeypatch, to):
    monkeypatch.setattr(forget, "keep_only", lambda _, version, parts: version)
    datot.forget(model, "10.0.0.1")
    with pytest.raises(datot.InputError, match="version 1 has users whom version 2 has forgotten"):
        datot.rollback(folder, to)
    assert versions(folder) == [1, 2]


def test_a_damaged_version_can_be_rolled_back(folder):
    corpus = datot.read([{"text": "red green blue"}] * 3)
    sound, _ = (datot.fit(corpus, topics=topics, sweeps=1, out=folder) for topics in (1, 2))
    for path in (folder / "versions/000002").rglob("*.*"):
        path.write_bytes(b"")  # as after a power cut
    assert datot.rollback(folder).fingerprint == sound.fingerprint == datot.load(folder).fingerprint
