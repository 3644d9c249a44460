"""Arrays that pass their checksums but hold what no worker should have written."""

from functools import partial

import numpy as np
import pytest

import datot
from datot.corpus.reading.tally import Tally
from datot.errors import StoreError
from datot.mapper.inputs import Finder
from datot.mapper.preparation import prepare_across
from datot.mapper.steps import Reader, SharedScratch, help_with
from datot.model import publish
from datot.options import ReadOptions
from datot.reducer.segments import read_segment
from datot.store import Store
from datot.v1.mapper_pb2 import HelpRequest

TOPICS = 2
INDICES = ["postings.users", "postings.lengths", "shared.users", "documents.authors", "documents.topics"]
INDICES += ["typical.topics", "typical.documents", "sample.words", "sample.slices"]


@pytest.fixture(scope="module")
def sound():
    rows = [{"authors": ["a", "b"] if day % 2 else ["c"], "time": day, "text": "x y z"} for day in range(1, 9)]
    corpus, segments, add = datot.read(rows, tokenizer="whitespace"), [], publish._Joiner.add
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(publish._Joiner, "add", lambda self, segment: (segments.append(segment), add(self, segment)))
        datot.fit(corpus, topics=TOPICS, sweeps=2, progress=False)
    return corpus, segments[0].to_arrays()


def read_with(sound, changes):
    store, (corpus, arrays) = Store.temporary(), sound
    store.put_arrays("segment", {name: array for name, array in (arrays | changes).items() if array is not None})
    return read_segment(store, "segment", corpus, 0, TOPICS)


def assert_refused(sound, changes):
    with pytest.raises(StoreError, match="damaged"):
        read_with(sound, changes)


def test_a_segment_needs_each_array_in_its_type_and_shape(sound):
    assert read_with(sound, {}).to_arrays().keys() == sound[1].keys()
    assert_refused(sound, {"users.more": np.zeros(1)})
    for name, array in sound[1].items():
        for wrong in (None, array[:-1], array[None], array.astype(np.int8)):
            assert_refused(sound, {name: wrong})


def test_no_index_of_a_segment_points_outside(sound):
    for name in [*INDICES, *(name for name in sound[1] if name.endswith("_starts"))]:
        for value in (1000, -1):
            wrong = sound[1][name].copy()
            wrong.flat[len(wrong) // 2] = np.int64(value).astype(wrong.dtype)
            assert_refused(sound, {name: wrong})


@pytest.mark.parametrize(
    "record",
    [[1], [1, 129], [1, 1, 0, 1], [127, 1], [1, *[255] * 9, 1]],
    ids=["no count", "cut short", "a cell twice", "off the grid", "too long a number"],
)
@pytest.mark.parametrize("group", ["users", "shared"])
def test_a_malformed_record_is_refused(sound, group, record):
    def only(record):
        starts = np.sign(np.arange(len(sound[1][f"{group}.record_starts"]))) * len(record)
        return {f"{group}.record_starts": starts, f"{group}.records": np.array(record, np.uint8)}

    read_with(sound, only([0, 1, 1, 200, 1]))
    assert_refused(sound, only(record))


def prepare_with(folder, key, change):
    """Two mappers' steps in one process, with the facts under one key changed as they are written."""

    class Changing(SharedScratch):
        def write(self, name, facts):
            super().write(name, facts | change(facts) if name == key else facts)

    def spread(step, parts):
        for part in range(parts):
            help_with(HelpRequest(scratch=str(scratch.store), step=step, part=part), check, 1)
            scratch.write(f"{step}-{part}", scratch.read(f"{step}-{part}"))

    for file, text in (("a", "u v w"), ("b", "x y z")):
        (folder / f"{file}.csv").write_text(f"user,text\n{file},x y z\nc,{text}\n")
    check, options = lambda: None, ReadOptions(tokenizer="whitespace")
    scratch = Changing(Store(folder / "scratch"), check)
    sources = Finder([str(folder)], str(folder / "state")).sources([f"{folder}/*.csv"], options, Tally())
    read = partial(Reader, sources, options, check)
    return prepare_across(2, spread, read, sources, options, {}, scratch, Store(folder / "corpus"))


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("parse-0", "counts"),
        ("parse-1", "counts"),
        ("count-1", "uses"),
        ("count-0", "slot_tokens"),
        ("deal", "word_of_token"),
        ("deal", "slot_tokens"),
        ("deal", "counts"),
        ("deal", "starts"),
        ("assemble", "starts"),
    ],
)
@pytest.mark.parametrize("change", [lambda array: array[:-1], lambda array: ~array - 1], ids=["short", "out of range"])
def test_a_steps_arrays_must_fit_together(tmp_path, key, name, change):
    with pytest.raises(StoreError, match="damaged"):
        prepare_with(tmp_path, key, lambda facts: {name: change(facts[name])})


@pytest.mark.parametrize("key", ["parse-0", "parse-1"])
def test_a_document_may_use_only_the_words_that_its_part_lists(tmp_path, key):
    assert prepare_with(tmp_path, None, None).tokens == 12
    with pytest.raises(StoreError, match="not listed"):
        prepare_with(tmp_path, key, lambda facts: {name: facts[name][:1] for name in ("words", "counts")})
