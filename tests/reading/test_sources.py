import gzip
import json

import openpyxl
import pytest

from datot.corpus.reading.events import EventReader
from datot.corpus.reading.limits import MAX_DOCUMENT
from datot.corpus.reading.tally import Tally
from datot.errors import InputError
from datot.options import SourceOptions
from tests.reading.helpers import Read, utc


def test_text_is_preferred_to_urls_and_the_choice_is_shown():
    rows = [
        {"by": "a", "Created At": 2020, "link": "http://a.example/x", "headline": "News", "agent": "Bo", "body": ""}
    ]
    read = Read(rows)
    assert (read.reader.content, read.texts) == ("text", ["News"])
    assert "Columns: text = 'body', title = 'headline', user = 'by', time = 'Created At'" in read.notices
    assert "Rows whose title stands in for an empty text: 1" in read.notices
    read = Read(rows, url="LINK", user="none")
    assert (read.reader.content, read.texts, read.titles, read.users) == ("url", ["http://a.example/x"], [None], [[]])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("who,words\na,b\n", {}, "its columns are 'who', 'words'. Name one with --text"),
        ("who,text\na,b\n", {"user": "whom"}, r"no column 'whom' for --user \(is it 'who'\?\)"),
        ("text,text\na,b\n", {}, "2 columns called 'text'"),
        ("user,text\na,\n", {}, "nothing usable"),
        ("", {}, "nothing usable"),
        (bytes(range(256)) * 9, {}, "is not text"),
        (gzip.compress(b"text\n" + b"words\n" * 99, mtime=0)[:-12], {}, "damaged or cut short"),
        (b"PAR1 and no more", {}, "not a readable Parquet"),
        (b"PK\3\4 and no more", {}, "not a readable workbook"),
        ('[{"text": "a"},\n{"text": "b"}', {}, "cut short"),
        ('[{"text": "a"},\n{"text": b}]', {}, "line 2: not JSON"),
        ('[{"text": "a"}]', {"time": "when"}, "no column 'when'"),
        ("text\na\n", {"encoding": "klingon"}, "not an encoding"),
    ],
)
def test_refusals_name_the_cause(save, content, options, message):
    with pytest.raises(InputError, match=message):
        Read(save("a.csv", content), **options)


@pytest.mark.parametrize("source", [None, 5, b"text", "missing.csv", "missing/*.csv", [], [1, 2], {"text": "a"}])
def test_what_is_no_source_is_refused(source):
    with pytest.raises(InputError):
        Read(source)


def test_bad_rows_are_shown_up_to_a_twentieth_and_stop_the_run_beyond(save, small_chunks):
    content = "date,text\n" + '2020,"two\nlines"\n' * 95 + "\n,\nsoon,a\n" + "2020,a,b\n" * 4
    read = Read(save("a.csv", content))
    assert len(read.events) == 95
    assert "Empty rows skipped: 2" in read.notices
    assert "skipped: 5\n  a.csv line 194: 'soon' is not a date, a year or an epoch number\n" in read.notices
    assert "a.csv line 195: 3 fields where the header has 2" in read.notices
    with pytest.raises(InputError, match="6 of 101 rows are unreadable"):
        Read(save("a.csv", content + "one field\n"))


def test_a_folder_of_texts(save, tmp_path):
    save("texts/ann/2021-03-04 notes.txt", "first\r\nline")
    save("texts/bo/1999-speech.md", "é".encode("utf-16"))
    save("texts/bo/2000-empty.txt", "")
    save("texts/.hidden.txt", "no")
    save("texts/scan.pdf", "no")
    read = Read(tmp_path / "texts", user="folder")
    assert read.ids == ["ann/2021-03-04 notes.txt", "bo/1999-speech.md"]
    assert (read.users, read.texts) == ([["ann"], ["bo"]], ["first\nline", "é"])
    assert read.times == [utc(2021, 3, 4), utc(1999, 1, 1)]
    assert "passed over (scan.pdf): 1" in read.notices


def test_a_lone_text_file_has_a_document_a_line(save):
    assert Read(save("a.txt", "One, and two.\n\nThree")).texts == ["One, and two.", "Three"]


def test_globs_folders_and_repeats(save, tmp_path):
    paths = [save(f"data [1]/{name}/part.csv", f"text\n{name}\n") for name in "ab"]
    save("data [1]/README.md", "About these files")
    assert Read(tmp_path / "data [1]").ids == Read(paths * 2).ids == ["a/part.csv:2", "b/part.csv:2"]
    assert Read(f"{tmp_path}/**/*.csv").texts == Read(f"{paths[0].parent}/*.csv").texts + Read(paths[1]).texts


def test_sources_read_apart_give_what_one_reader_does(save):
    paths = [
        save("1.csv", "date,text\n03/04/2021,open\nsoon,bad\n"),
        save("2.csv", "date,text\n" + "25/03/2021,settled\n" * 30),
        save("3.jsonl", '{"year": 1999, "body": "other names"}\n\n'),
    ]
    whole = Read(paths)
    assert whole.times[0] == utc(2021, 4, 3)
    events, total = [], Tally()
    for place in range(len(paths)):
        reader, tally = EventReader(paths, SourceOptions()), Tally()
        events += [event for batch in reader.read_source(reader.sources[place], tally) for event in batch.to_pylist()]
        total.add(Tally.from_json(json.loads(json.dumps(tally.to_json()))))
    total.check()
    assert (events, total.time_kind, total.notices()) == (whole.events, "calendar", whole.reader.notices())


@pytest.mark.parametrize(("other", "message"), [("time,text\n3,b\n", "plain numbers"), ("url\n/b\n", "holds URLs")])
def test_files_that_do_not_go_together(save, other, message):
    with pytest.raises(InputError, match=message):
        Read([save("1.csv", "time,text\n2020,a\n"), save("2.csv", other)])


@pytest.mark.slow
def test_limits(save, tmp_path, monkeypatch):
    long = gzip.compress(b"a" * (MAX_DOCUMENT + 1), 1)
    with pytest.raises(InputError, match="line 2 is longer than the limit of 128 MiB"):
        Read(save("a.csv.gz", gzip.compress(b"text\n") + long))
    with pytest.raises(InputError, match="longer than the limit"):
        Read([{"text": "a" * (MAX_DOCUMENT + 1)}])
    for name, depth in ("a.jsonl", 101), ("a.jsonl", 100_000), ("a.json", 100_000):
        with pytest.raises(InputError, match="nested deeper"):
            Read(save(name, '{"text": "a", "x": ' + "[" * depth + "]" * depth + "}\n"))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "text"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="cells"):
        Read(tmp_path / "a.xlsx")
    monkeypatch.setattr("datot.corpus.reading.streams.FREE_EXPANSION", 1000)
    with pytest.raises(InputError, match="expands to more than"):
        Read(save("a.csv.gz", gzip.compress(b"text\n" + b"\n" * 1_000_000)))


@pytest.mark.parametrize(
    ("name", "events", "content", "kind"),
    [
        ("nips/nips.jsonl.gz", 1740, "text", "year"),
        ("sotu/passages.jsonl.gz", 8445, "text", "calendar"),
        ("weibo/posts.jsonl.gz", 17562, "text", "calendar"),
        ("hn-links/links.csv.gz", 181401, "text", "calendar"),
        ("as-saved/hacker_news.csv", 200, "text", "calendar"),
        ("as-saved/hn_api_items.json", 199, "text", "calendar"),
        ("apache/access.log.gz", 10000, "url", "calendar"),
        ("nasa/july.tsv.gz", 9999, "url", "calendar"),
    ],
)
def test_real_files(data, name, events, content, kind):
    reader = EventReader(data / name, SourceOptions(keep="all"))
    assert sum(map(len, reader.batches())) == events
    assert (reader.content, reader.time_kind, reader.tally.bad) == (content, kind, 0)
