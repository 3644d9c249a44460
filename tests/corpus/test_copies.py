import pyarrow as pa
import pytest

import datot
from datot.corpus import repeats
from datot.corpus.prepare import prepare
from datot.corpus.reading.tally import Tally
from datot.mapper.inputs import Finder
from datot.mapper.preparation import prepare_across
from datot.mapper.steps import Reader, SharedScratch, help_with
from datot.options import ReadOptions
from datot.store import Store
from datot.v1.mapper_pb2 import HelpRequest
from tests.updating.week import day, documents_in, written


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """Two days, then a compressed copy of the first, and the start of the second."""
    monkeypatch.setattr(repeats, "MARK_BYTES", 5000)
    start = b"".join(day(1).splitlines(keepends=True)[:500])
    contents = {"access.log.1": day(0), "access.log": day(1), "access.log.1.gz": day(0), "saved.log": start}
    return [written(tmp_path / name, content) for name, content in contents.items()]


@pytest.mark.parametrize("threads", [1, 3])
def test_what_two_logs_share_counts_once(logs, threads):
    once, corpus = datot.read(logs[:2]), datot.read(logs, threads=threads)
    assert (corpus.documents, corpus.tokens) == (once.documents, once.tokens)
    assert datot.read(logs[:3], threads=threads).digest == once.digest
    assert f"Requests skipped because another file has them too: {documents_in(*logs[2:]):,}" in corpus.notices


def test_mappers_skip_the_same_copies(logs, tmp_path):
    options, scratch = ReadOptions(), SharedScratch(Store(tmp_path / "scratch"), lambda: None)
    sources = Finder([str(tmp_path)], str(tmp_path / "state")).sources(list(map(str, logs)), options, Tally())

    def read():
        return Reader(sources, options, lambda: None)

    def spread(step, parts):
        for part in range(parts):
            help_with(HelpRequest(scratch=str(scratch.store), step=step, part=part), lambda: None, 1)

    shared = prepare_across(3, spread, read, sources, options, {}, scratch, Store(tmp_path / "corpus"))
    alone = prepare(read(), options, Store.temporary())
    assert (shared.digest, shared.ledger, shared.notices) == (alone.digest, alone.ledger, alone.notices)
    assert shared.documents == datot.read(logs[:2]).documents


@pytest.mark.parametrize("table", [b"user,time,text\nann,2020,red cars\n", b"user,url\nann,/red/cars\n"])
def test_equal_texts_and_undated_urls_all_count(tmp_path, table):
    assert datot.read([written(tmp_path / name, table) for name in ("a.csv", "b.csv")]).documents == 2


def test_what_cannot_be_read_again_is_said_to_count_twice():
    frame = pa.table({"user": ["ann"], "time": [2020], "url": ["/red/cars"]})
    corpus = datot.read([frame, frame])
    assert corpus.documents == 2
    assert any("counts twice" in notice for notice in corpus.notices)
