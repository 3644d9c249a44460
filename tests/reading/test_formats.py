import bz2
import csv
import gzip
import io
import json
import lzma
import subprocess
import sys
from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from datot.corpus.reading import streams
from datot.corpus.reading.events import EventReader
from datot.errors import InputError
from datot.options import SourceOptions
from tests.reading.helpers import Read, utc

ROWS = [
    {"id": "01", "author": "007", "date": "2021-03-04", "text": "Le café était fermé, “déjà” à l’été; voilà"},
    {"id": "02", "author": "Smith, J.; Müller", "date": "2021-03-25", "text": 'two\nlines, "quoted"'},
]
EVENTS = [
    {"id": "01", "users": ["007"], "time": utc(2021, 3, 4), "text": ROWS[0]["text"], "title": None},
    {"id": "02", "users": ["Smith, J.", "Müller"], "time": utc(2021, 3, 25), "text": ROWS[1]["text"], "title": None},
]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


CSV = table(ROWS)
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
FILES = {
    "plain.csv": CSV,
    "semicolons.CSV": table(ROWS, delimiter=";"),
    "tabs.txt": table(ROWS, delimiter="\t"),
    "declared.csv": "sep=|\n" + table(ROWS, delimiter="|"),
    "title.csv": "My export\n\n" + CSV,
    "padded.csv": "Title,My export,,\n,,,\n" + CSV + ",,,\n  \n",
    "capitals.csv": CSV.replace("id,author,date,text", "ID, Author ,DATE,Text"),
    "joined.csv": table(ROWS[:1]) + table(ROWS[1:]),
    "mac.csv": CSV.replace("\r\n", "\r").rstrip(),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "windows.csv": CSV.encode("cp1252"),
    "a.csv.gz": gzip.compress(CSV[:30].encode()) + gzip.compress(CSV[30:].encode()),
    "a.csv.zst": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "a.csv.bz2": bz2.compress(CSV.encode()),
    "a.csv.xz": lzma.compress(CSV.encode()),
    "a.jsonl": LINES,
    "lines.json": LINES,
    "array.jsonl": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=1),
    "objects.json": "".join(json.dumps(row, indent=1) for row in ROWS),
    "wrapped.json": json.dumps({"message": "ok", "data": ROWS}),
    "columns.json": pd.DataFrame(ROWS).to_json(),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(save, name):
    assert Read(save(name, FILES[name])).events == EVENTS


def test_a_categorical_column_does_not_shrink_the_batches_of_a_parquet_file(tmp_path):
    urls = pa.array([f"https://example.com/some/long/path/of/page-{number}" for number in range(10_000)])
    parquet.write_table(pa.table({"url": urls.dictionary_encode()}), tmp_path / "a.parquet")
    assert list(map(len, EventReader(tmp_path / "a.parquet", SourceOptions()).batches())) == [10_000]


@pytest.mark.parametrize("repeats_once", [True, False])
def test_a_parquet_file_may_expand_only_so_far(tmp_path, monkeypatch, repeats_once):
    path, texts = tmp_path / "a.parquet", ["cats"] * 4 + ["cats dogs " * 1000] * 200
    parquet.write_table(pa.table({"text": texts}), path, compression="zstd", use_dictionary=repeats_once)
    assert Read(path).texts == texts
    monkeypatch.setattr(streams, "FREE_EXPANSION", 1 << 20)
    with pytest.raises(InputError, match=r"a\.parquet expands to more than .* save it as CSV"):
        Read(path)


def test_parquet_and_frames(tmp_path):
    typed = [row | {"date": date.fromisoformat(row["date"])} for row in ROWS]
    frame = pd.DataFrame(ROWS).astype({"author": "category"}).assign(other=[object(), 1])
    frame["date"] = pd.to_datetime(frame["date"], utc=True).dt.tz_convert("Asia/Tokyo")
    parquet.write_table(pa.Table.from_pylist(typed), tmp_path / "a.parquet")
    columns = {name: [row[name] for row in ROWS] for name in ROWS[0]}
    for source in (
        *(tmp_path / "a.parquet", pa.Table.from_pylist(typed), frame, frame.set_index("date"), columns),
        *(pl.DataFrame(typed), pl.LazyFrame(typed), iter(typed)),
    ):
        assert Read(source).events == EVENTS


def test_missing_values_in_frames_are_missing():
    frame = pd.DataFrame({"user": [7, None, 8], "date": pd.to_datetime(["2021", None, None]), "text": ["a", "b", None]})
    for source in (frame, frame.to_dict("records"), frame.convert_dtypes(), pl.from_pandas(frame)):
        read = Read(source)
        assert (read.users, read.times, read.texts) == ([["7"], []], [utc(2021, 1, 1), None], ["a", "b"])


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Posts")
    for row in [], [None, "Posts"], [None, "User", "Date", "Text"], [None, 7, date(2021, 3, 4), "hello"]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    read = Read(tmp_path / "a.xlsx")
    assert (read.ids, read.users, read.times, read.texts) == (["a.xlsx:4"], [["7"]], [utc(2021, 3, 4)], ["hello"])
    assert "Read the sheet 'Posts' and not 'Sheet'" in read.notices


CELLS = st.text('ab é,;"\n\t', min_size=1, max_size=8).map(lambda text: f"x{text}"[::-1])


@given(st.lists(CELLS, min_size=1, max_size=40), st.sampled_from(",;\t"), st.integers(20, 200), st.booleans())
def test_written_cells_come_back_across_blocks(tmp_path_factory, texts, separator, chunk, irregular):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    content = table([{"text": text, "other": text} for text in texts], delimiter=separator)
    path.write_bytes(content.replace("\r\n", "\r\n \r\n" if irregular else "\r\n").encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK_BYTES", chunk)
        read = Read(path)
    assert read.texts == texts
    step = 1 + irregular
    lines = [1 + step + sum(step + 2 * text.count("\n") for text in texts[:row]) for row in range(len(texts))]
    assert read.ids == [f"cells.csv:{line}" for line in lines]


@given(st.sampled_from(sorted(FILES)), st.integers(0, 150), st.integers(0, 9), st.binary(max_size=4))
def test_damage_is_read_or_refused(tmp_path_factory, name, at, dropped, added):
    content = FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content[:at] + added + content[at + dropped :])
    try:
        assert Read(path).events
    except InputError as error:
        assert name in str(error) or "nothing usable" in str(error)


def test_stray_quotes_swallow_no_rows(save):
    assert Read(save("a.tsv", 'text\tuser\n"Hi" he said\ta\n"open\tb\n5" disk\tc\n')).users == [["a"], ["b"], ["c"]]
    read = Read(save("a.csv", 'user,text\na,"open\n' + 'b,"closed"\n' * 30))
    assert read.texts == ["closed"] * 30
    assert "a.csv line 2: a quote is not closed" in read.notices


def test_commas_in_a_table_of_one_column_are_text(save):
    assert Read(save("a.csv", "text\none, two\nthree\n")).texts == ["one, two", "three"]


def test_json_types_and_keys_may_change_between_blocks(save, small_chunks):
    rows = [{"id": n, "text": "2021-03-04", "meta": {"n": n}} for n in range(100)]
    rows += [{"id": f"0{n}", "text": "b", "user": {"name": "Ann"}} for n in range(100)]
    rows += [{"id": 2**70, "text": "c\ud83d", "user": ["Bo", "Cy"]}]
    for name, content in ("a.jsonl", "\n".join(map(json.dumps, rows))), ("a.json", json.dumps(rows)):
        read = Read(save(name, content))
        assert read.ids == [str(row["id"]) for row in rows]
        assert read.texts == ["2021-03-04"] * 100 + ["b"] * 100 + ["c?"]
        assert read.users == [[]] * 100 + [["Ann"]] * 100 + [["Bo", "Cy"]]


@pytest.mark.parametrize("last", ['{"title": "b", "body": "c"}', '{"title": "b", "by": 7}', "{", '{"title": "b"}'])
def test_a_look_at_the_first_json_lines_changes_nothing(save, monkeypatch, last):
    path = save("a.jsonl", '{"by": ["ann"], "title": "a", "year": 2020}\n' * 40 + last + "\n")
    plain = Read(path)
    monkeypatch.setattr("datot.corpus.reading.json_files.PROBE_BYTES", 100)
    probed = Read(path)
    assert (probed.events, probed.notices) == (plain.events, plain.notices)


def test_a_record_longer_than_many_blocks(save, small_chunks):
    texts = ["before", "cats\ndogs " * 5000, *["after"] * 500]
    assert Read(save("a.csv", "id,text\n" + "".join(f'1,"{text}"\n' for text in texts))).texts == texts
    assert Read(save("a.json", json.dumps([{"text": text} for text in texts]))).texts == texts


def test_rows_that_piled_up_behind_a_stray_quote_are_all_read(save, small_chunks, monkeypatch):
    monkeypatch.setattr("datot.corpus.reading.delimited.CHUNK_BYTES", 100)
    read = Read(save("a.csv", 'id,text\n1,"open\n' + "2,cats\n\n" * 1000))
    assert read.texts == ["cats"] * 1000
    assert "line 2: a quote is not closed" in read.notices


def test_an_accent_far_into_a_file_names_the_encoding(save, small_chunks):
    read = Read(save("a.csv", ("text\n" + "plain\n" * 1000 + ROWS[0]["text"]).encode("cp1252")))
    assert read.texts[-1] == ROWS[0]["text"]
    assert "Files read as Windows-1252" in read.notices


@pytest.mark.parametrize("before", [0, 40])
def test_a_stray_byte_costs_a_file_in_utf8_only_its_row(save, before):
    read = Read(save("a.csv", ("text\n" + "футбол\n" * before).encode() + b"caf\xe9s\n" + "футбол\n".encode() * 40))
    assert read.texts == ["футбол"] * (before + 40)
    assert f"line {before + 2}: it has bytes outside" in read.notices


def test_a_stray_byte_long_before_the_first_utf8_does_not_decide(save, small_chunks):
    read = Read(save("a.csv", b"text\ncaf\xe9s\n" + b"plain\n" * 1000 + "футбол\n".encode() * 40))
    assert read.texts[1:] == ["plain"] * 1000 + ["футбол"] * 40
    assert "went on in UTF-8" in read.notices


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("中国联通今天发布了新的手机套餐，北京和上海的用户可以办理", "gbk"),
        ("Сегодня в Москве прошёл футбольный матч", "cp1251"),
        ("東京で新しい携帯電話が発売されました", "shift_jis"),
    ],
)
def test_other_encodings_are_not_taken_for_utf8(save, small_chunks, text, encoding):
    assert Read(save("a.csv", ("text\n" + f"{text}\n" * 99).encode(encoding))).texts == [text] * 99


def test_the_encoding_option_decides(save):
    assert Read(save("a.csv", "text\nда".encode("koi8-r")), encoding="koi8-r").texts == ["да"]
    with pytest.raises(InputError, match=r"line 2: .* see --encoding"):
        Read(save("a.csv", "text\ncafé au lait".encode("cp1252")), encoding="utf-8")


def test_reading_files_does_not_import_pandas(save):
    paths = [str(save(name, FILES[name])) for name in ("plain.csv", "padded.csv", "a.jsonl")]
    code = f"import sys; from tests.reading.helpers import Read; Read({paths}); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_zero_width_space_that_starts_a_block_is_read_like_any_other(save):
    texts = Read(save("marks.csv", "text,user\n" + "\ufeffsoup,chef\n" * 2)).texts
    assert texts[0] == texts[1]
