"""A publisher that freezes between checking its claim and writing its manifest, and wakes when it is too late."""

import pytest

import datot
from datot.errors import InputError, StoreError
from datot.master.run import finish_forgetting
from datot.model import versions
from datot.model.versions import CLAIM, MANIFEST, kept_versions, version_store
from datot.store import Store
from datot.v1.master_pb2 import Job, JobSpec


@pytest.fixture
def out(tmp_path):
    rows = [{"user": user, "text": "x y z"} for user in ("stays", "leaves", "too")]
    datot.fit(datot.read(rows, tokenizer="whitespace"), topics=2, sweeps=2, out=tmp_path, progress=False)
    return Store(tmp_path)


def publish_late(out, monkeypatch, meanwhile, dies):
    """Publish version 2. A writer that `dies` tidies nothing."""
    put, waiting = Store.put, [meanwhile]

    def frozen(store, key, data):
        late = key == MANIFEST and waiting
        if late:
            waiting.pop()()
            if dies:
                monkeypatch.setattr(versions, "_delete", lambda *_: None)
        put(store, key, data)

    monkeypatch.setattr(Store, "put", frozen)
    with pytest.raises(StoreError, match="a newer version"):
        datot.load(out).save(out.location)
    monkeypatch.undo()


def assert_void(out):
    assert 2 not in kept_versions(out)
    with pytest.raises(InputError, match="no earlier version 2"):
        datot.rollback(out, to=2)
    with pytest.raises(InputError, match="no version 2"):
        datot.load(out, 2)


@pytest.mark.parametrize("dies", [False, True])
def test_a_manifest_that_follows_a_forget_brings_nobody_back(out, monkeypatch, dies):
    publish_late(out, monkeypatch, lambda: datot.forget(out, "leaves", progress=False), dies)
    assert kept_versions(out) == [3]
    assert version_store(out, 2).keys() == [MANIFEST] * dies
    if dies:
        assert b"leaves" not in bytes(version_store(out, 2).get(MANIFEST))
        assert_void(out)
    datot.load(out).save(out.location)
    assert out.names("versions") == ["000003", "000004"]


def test_a_forget_outranks_a_later_writer_that_looked_just_before_it_appeared(out, monkeypatch):
    put, waiting = Store.put, [datot.load(out)]
    later = {}

    def frozen(store, key, data):
        if key == MANIFEST and waiting:
            with monkeypatch.context() as patch:  # The later writer passes every check, and freezes in its turn.
                patch.setattr(Store, "put", lambda *call: put(*call) if call[1] != MANIFEST else freeze(*call))
                patch.setattr(versions, "_delete", lambda *_: None)
                with pytest.raises(KeyboardInterrupt):
                    waiting.pop().save(out.location)
        put(store, key, data)

    def freeze(store, key, data):
        later[store] = data
        raise KeyboardInterrupt

    monkeypatch.setattr(Store, "put", frozen)
    datot.forget(out, "leaves", progress=False)
    ((version, manifest),) = later.items()
    version.put(MANIFEST, manifest)
    assert "leaves" not in datot.load(out).users
    assert kept_versions(out) == [4]


def test_a_late_version_is_void_even_if_nobody_lives_to_delete_its_files(out, monkeypatch):
    def overtake():
        monkeypatch.setattr(versions, "_delete", lambda *_: None)
        datot.load(out).save(out.location)

    publish_late(out, monkeypatch, overtake, dies=True)
    assert version_store(out, 2).names("serving")
    assert_void(out)
    assert kept_versions(out) == [1, 3]


def test_a_version_that_was_current_without_its_claim_can_be_rolled_back_to(out):
    version_store(out, 1).delete(CLAIM)
    datot.load(out).save(out.location)
    assert datot.rollback(out, to=1).version == 3


def test_an_idle_master_deletes_what_a_killed_publisher_wrote_after_a_forget(out, monkeypatch):
    put_chunks, waiting = Store.put_chunks, [lambda: datot.forget(out, "leaves", progress=False)]

    def frozen(*given):
        if waiting:
            waiting.pop()()
            monkeypatch.setattr(versions, "_delete", lambda *_: None)
        put_chunks(*given)

    model = datot.load(out)
    monkeypatch.setattr(Store, "put_chunks", frozen)
    with pytest.raises((InputError, StoreError)):
        model.save(out.location)
    monkeypatch.undo()
    assert any(b"leaves" in bytes(out.get(key)) for key in out.keys("versions/000002"))

    version_store(out, 4).create(CLAIM, b"")  # A writer that is still at work.
    specs = [JobSpec(kind=JobSpec.KIND_FORGET, out=location) for location in (str(out), f"{out}-deleted")]
    finish_forgetting([Job(spec=spec, version=3) for spec in specs])
    assert out.names("versions") == ["000003", "000004"]
