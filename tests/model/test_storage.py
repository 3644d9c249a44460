import os
import pickle
import shutil

import numpy as np
import pytest

import datot
from datot.arrays import SparseRows
from datot.corpus.corpus import Corpus
from datot.errors import DamagedModelError, InputError
from datot.inference.gibbs.read_out import split_evenly
from datot.model.publish import publish_segments
from datot.model.readout import ShardReadout, TopicReadout
from datot.model.segments import Segment, segment_of
from datot.model.versions import add_version, keep_only
from datot.options import Options
from datot.store import Store
from tests import story

FILES = ["manifest.json", "serving/topics.bin", "serving/users.bin", "documents/documents.bin"]


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def test_a_saved_or_pickled_model_answers_alike(model, folder, tmp_path):
    shared = model.save(tmp_path / "shared", state=False)
    for copy in (datot.load(folder), shared, pickle.loads(pickle.dumps(model))):
        assert (copy.fingerprint, copy.topics()) == (model.fingerprint, model.topics())
        assert copy.infer("soup goal") == model.infer("soup goal")
    assert Corpus.open(datot.load(folder).state().child("corpus")).tokens == model.info().tokens
    with pytest.raises(InputError, match="without its state"):
        shared.state()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["flip", "flip the end", "cut", "empty", "delete"])
def test_damage_is_refused_by_name(folder, name, harm):
    path = folder / "versions/000001" / name
    if harm.startswith("flip"):
        flip(path, path.stat().st_size // 2 if harm == "flip" else -1)
    elif harm == "delete":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[: -5 if harm == "cut" else 0])
    with pytest.raises((DamagedModelError, InputError), match=name):
        datot.load(folder)


def test_a_damaged_state_is_neither_used_nor_copied(folder, tmp_path):
    path = next(folder.glob("versions/*/state/assignments/*"))
    flip(path, 100)
    model = datot.load(folder)
    for use in (model.verify, model.state, lambda: model.save(tmp_path / "copy")):
        with pytest.raises(DamagedModelError, match=path.name):
            use()


def test_a_large_part_is_checked_as_it_is_read(large, large_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("datot.model.parts.CHECKED_ON_OPENING", 0)
    copy = shutil.copytree(large_folder, tmp_path / "copy")
    records = large.stored.manifest["parts"]["users"]["arrays"]["records"]["offset"]
    flip(copy / "versions/000001/serving/users.bin", records + large.stored.users.part["record_starts"][20_000] + 1)
    lazy, sound = datot.load(copy), datot.load(large_folder)
    assert lazy.interests(large.users[5]) == large.interests(large.users[5])
    for use in (lambda: lazy.interests(large.users[20_000]), lambda: lazy.user_topics, lazy.warm_up):
        with pytest.raises(DamagedModelError, match=r"users\.bin"):
            use()
    questions = {"topics": (), "similar": large.users[5], "attribute": "w1 w2", "infer": "w1 w2", "adopters": 3}
    for question, subject in (questions | {"audience": [1, 2], "typical": 3, "document": "0:7"}).items():
        assert getattr(sound, question)(subject) == getattr(large, question)(subject)


def test_a_failed_run_leaves_the_model_as_it_was(folder):
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def write(version):
        version.put("serving/topics.bin", b"half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add_version(Store(folder), write)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_what_a_killed_writer_left_is_ignored_and_then_removed(model, folder):
    Store(folder).put("versions/000002/claim", b"")
    assert datot.load(folder).version == 1
    assert [model.save(folder).version for _ in range(3)] == [3, 4, 5]
    assert sorted(path.name for path in (folder / "versions").iterdir()) == ["000003", "000004", "000005"]


def test_the_only_version_is_on_disk_before_the_others_go(model, folder, monkeypatch):
    flushed, last, versions = {}, model.save(folder).version, folder / "versions"

    def fsync(file):
        flushed[os.fstat(file).st_ino] = len(list(versions.iterdir()))

    monkeypatch.setattr(os, "fsync", fsync)
    keep_only(Store(folder), last, parts=())
    assert flushed == {path.stat().st_ino: 2 for path in (versions, *versions.rglob("*"))}


def test_a_model_outlives_its_files_but_is_not_saved_short_of_its_state(model, folder, tmp_path):
    loaded = datot.load(folder)
    shutil.rmtree(folder)
    assert loaded.typical(0) == model.typical(0)
    with pytest.raises(InputError, match="deleted"):
        loaded.save(tmp_path / "copy")


def test_only_a_model_is_replaced(model, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for place in (tmp_path, tmp_path / "notes.txt", tmp_path / "notes.txt/below"):
        with pytest.raises(InputError):
            model.save(place)
        with pytest.raises(InputError):
            datot.load(place)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


def test_naming_and_hiding(model, topic, folder):
    food, first = topic["food"], datot.load(folder)
    named = first.name_topics({food: "Cooking"})
    assert datot.load(folder).interests("chef").interests[0].label == "Cooking"
    hidden = named.hide_topics([food])
    assert (hidden.fingerprint, hidden.version, hidden.info().hidden_topics) == (model.fingerprint, 3, [food])
    replies = [hidden.topics(), hidden.interests("chef"), hidden.timeline("laggard"), hidden.infer("soup")]
    replies += [hidden.similar("laggard"), hidden.document("d1")]
    assert not any("Cooking" in str(reply.to_dict()) for reply in replies)
    with pytest.raises(InputError, match="hidden"):
        hidden.audience(food)
    with pytest.raises(InputError, match="moved on"):
        named.name_topics({food: "Stale"})
    with pytest.raises(InputError, match="one line"):
        hidden.name_topics({food: "\x1b[2J"})
    assert hidden.hide_topics([food], undo=True).name_topics({food: ""}).topics().topics == model.topics().topics


def test_naming_shares_the_files_and_outlives_the_version_that_wrote_them(model, folder):
    def files(number):
        version = folder / f"versions/{number:06}"
        return {path.relative_to(version): path.stat().st_ino for path in version.glob("*/**/*.*")}

    first, named = files(1), datot.load(folder)
    for name in "abc":
        named = named.name_topics({0: name})
    assert len(first) > 6 and files(4) == first and not files(1)
    assert Corpus.open(named.state().child("corpus")).tokens == model.info().tokens


def test_a_version_that_was_replaced_is_not_named(model, folder, tmp_path):
    loaded = datot.load(folder)
    other = model.save(tmp_path / "other").name_topics({0: "Other"})
    shutil.rmtree(folder)
    other.save(folder, state=False)
    with pytest.raises(InputError, match="replaced"):
        loaded.name_topics({0: "Stale"})
    assert datot.load(folder).hide_topics([0]).version == 2


def test_missing_or_damaged_files_are_not_published_again(model, folder):
    second = model.save(folder)
    flip(next(folder.glob("versions/000001/state/assignments/*")), 100)
    next(folder.glob("versions/000002/state/assignments/*")).unlink()
    for publish in (lambda: datot.rollback(folder, to=1), lambda: second.name_topics({0: "Cars"})):
        with pytest.raises(DamagedModelError, match="assignments"):
            publish()
    assert Store(folder).names("versions") == ["000001", "000002"]


@pytest.mark.parametrize("bytes_at_once", [1, 100, 1 << 19])
def test_users_who_span_shards_are_added_up(monkeypatch, tmp_path, bytes_at_once):
    """Each token's topic is its word's number modulo 3, so every count is known."""

    monkeypatch.setattr("datot.corpus.sharding.SMALLEST_TARGET", 700)
    monkeypatch.setattr("datot.model.shared_users.BYTES_AT_ONCE", bytes_at_once)
    corpus = datot.read(story.rows(), tokenizer="whitespace")
    assert len(corpus.shard_tokens) > 10 and len(corpus.shared_users) > 2

    def readout(shard):
        rows = np.array(
            [np.bincount(words % 3, minlength=3) for words in np.split(shard.words, shard.token_starts[1:-1])]
        )
        documents = SparseRows(
            np.arange(len(rows) + 1) * 3, np.tile(np.uint16([0, 1, 2]), len(rows)), np.float32(rows.ravel())
        )
        return ShardReadout(documents, split_evenly(documents, shard.byline_starts))

    tables = np.ones((len(corpus.vocabulary), 3), np.float32), np.ones((13, 3)), np.ones(3)
    topics = TopicReadout(Options(), *tables, 0.1, np.ones((3, 2)), [])
    shards = enumerate(map(corpus.shard, range(len(corpus.shard_tokens))))
    made = (segment_of(corpus, index, shard, readout(shard), 3) for index, shard in shards)
    sent = (Segment.from_arrays(segment.to_arrays()) for segment in made)
    model = datot.load(tmp_path, publish_segments(Store(tmp_path), corpus, topics, sent, lambda state: None))
    expected = {user: np.zeros(3) for user in model.users}
    for row in story.rows():
        authors = row["user"] if isinstance(row["user"], list) else [row["user"]]
        assert model.document(row["id"]).document.authors == authors
        for author in authors:
            np.add.at(
                expected[author], [corpus.vocabulary.index(word) % 3 for word in row["text"].split()], 1 / len(authors)
            )
    np.testing.assert_array_equal(model.stored.users.counts(np.arange(corpus.users)), list(expected.values()))
    for user in model.users:
        assert model.interests(user).evidence.documents == sum(user in np.ravel(row["user"]) for row in story.rows())
