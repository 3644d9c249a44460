import math
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datot.corpus.times import parse_time, readings
from datot.errors import InputError
from tests.reading.helpers import Read, utc


def times(*cells, column="time", **options):
    return Read([{column: cell, "text": "words"} for cell in cells], **options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1999", (1999, 1, 1)),
        ("2021-03", (2021, 3, 1)),
        ("Q3 2021", (2021, 7, 1)),
        ("March 2021", (2021, 3, 1)),
        ("1989 Spring", (1989, 4, 1)),
        ("Fall 1989", (1989, 10, 1)),
        ("1998 Nov-Dec", (1998, 11, 1)),
        ("May/June 1998", (1998, 5, 1)),
        ("20210304", (2021, 3, 4)),
        ("2021/3/4", (2021, 3, 4)),
        ("4th of March, 2021", (2021, 3, 4)),
        ("4. März 2021", (2021, 3, 4)),
        ("4 de marzo de 2021", (2021, 3, 4)),
        ("2021年3月4日 5:06", (2021, 3, 4, 5, 6)),
        ("04-Mar-21", (2021, 3, 4)),
        ("25.03.2021", (2021, 3, 25)),
        ("3/25/21 12:06 AM", (2021, 3, 25, 0, 6)),
        ("Thu, 04 Mar 2021 05:06:07 EST", (2021, 3, 4, 10, 6, 7)),
        ("Thu Mar 04 05:06:07 +0100 2021", (2021, 3, 4, 4, 6, 7)),
        ("Thu Mar 04 2021 05:06:07 GMT-0800 (Pacific Standard Time)", (2021, 3, 4, 13, 6, 7)),
        ("2021-03-04 05:06:07 UTC", (2021, 3, 4, 5, 6, 7)),
        ("1614834367", (2021, 3, 4, 5, 6, 7)),
        ("1614834367000", (2021, 3, 4, 5, 6, 7)),
        ("1614834367000000000", (2021, 3, 4, 5, 6, 7)),
        ("２０２１", (2021, 1, 1)),
    ],
)
def test_spellings(text, expected):
    assert parse_time(text, "calendar") == utc(*expected)
    assert times(text).times == [utc(*expected)]


@pytest.mark.parametrize(
    "text", ["", "soon", "03/04/2021", "2021-02-30", "12", "nan", "1e999", "4 March 2021 5:06 XYZ"]
)
def test_a_typed_time_is_never_guessed(text):
    with pytest.raises(InputError):
        parse_time(text, "calendar")


def test_a_bibliographys_years_lose_no_paper():
    assert times("1991", "1992a", "In press", "n.d.").times == [utc(1991, 1, 1), utc(1992, 1, 1), None, None]


def test_queries_parse_times_without_pyarrow():
    code = "import sys, datot.corpus.times; sys.exit('pyarrow' in sys.modules or 'numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@given(
    st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)),
    st.integers(-48, 56),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S%z", "%d/%b/%Y:%H:%M:%S %z", "%A, %B %d, %Y %I:%M:%S %p %z", "%Y.%m.%d %T %z"]),
)
def test_written_times_come_back(moment, quarters, layout):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert parse_time(moment.strftime(layout), "calendar") == moment.timestamp()
    assert times(moment.strftime(layout)).times == [moment.timestamp()]


PIECES = [*"0123456789/-.:, +TZe年٣²", "2021", "0000", "31", "12:30", "Mar", "pm", "q", "UTC", "9" * 20]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_is_a_finite_time_or_refused(text):
    assert all(map(math.isfinite, readings(text).values()))
    try:
        [time] = times(text).times
    except InputError:
        return
    assert time is None or math.isfinite(time)


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        ([1987, "1999", 2001.0], "year", [utc(1987, 1, 1), utc(1999, 1, 1), utc(2001, 1, 1)]),
        ([0, 1, 2.5, 1999], "number", [0, 1, 2.5, 1999]),
        ([1999, "2000-06-01", "n/a", None], "calendar", [utc(1999, 1, 1), utc(2000, 6, 1), None, None]),
        ([1614834367, 0, 1614834367500], "calendar", [1614834367, None, 1614834367.5]),
        ([1999, 9999], "year", [utc(1999, 1, 1), utc(9999, 1, 1)]),
    ],
)
def test_kinds(cells, kind, expected):
    read = times(*cells)
    assert (read.reader.time_kind, read.times) == (kind, expected)


def test_spreadsheet_dates_need_a_column_of_dates_or_the_option():
    assert times(44259, column="date").times == times(44259, numeric_time="spreadsheet").times == [utc(2021, 3, 4)]
    assert times(44259).times == [44259]


def test_a_compact_date_among_spreadsheet_dates_is_not_one_of_them():
    assert Read([{"date": cell, "text": "x"} for cell in ("199904", "44259")]).times == [
        utc(1999, 4, 1),
        utc(2021, 3, 4),
    ]


def test_a_date_and_a_time_column_are_joined():
    assert Read([{"Date": "2021-03-04", "Time": "5:06", "text": "x"}]).times == [utc(2021, 3, 4, 5, 6)]


def test_a_day_that_does_not_exist_is_not_rolled_over():
    with pytest.raises(InputError, match="item 1: '31/Apr"):
        times("31/Apr/2021:00:00:00 +0000")


def test_an_open_order_names_the_line_and_the_option(save):
    path = save("a.csv", "date,text\n03/03/2021,a\n03/04/2021,b\n")
    with pytest.raises(InputError, match=r"a.csv line 3: the date '03/04/2021' .* --date-order"):
        Read(path)
    assert Read(path, date_order="dmy").times[1] == utc(2021, 4, 3)


def test_the_last_row_settles_the_first(save, small_chunks):
    read = Read(save("a.csv", "date,text\n" + "03/04/2021,a\n" * 500 + "03/25/2021,b\n"))
    assert read.times == [utc(2021, 3, 4)] * 500 + [utc(2021, 3, 25)]
    assert read.reader.settled() == {"date_order": "mdy"}


def test_looking_ahead_in_a_generator_loses_nothing(monkeypatch):
    monkeypatch.setattr("datot.corpus.reading.sources.BATCH_ROWS", 7)
    read = Read({"date": "25/03/2021" if n == 30 else "03/04/2021", "text": str(n)} for n in range(50))
    assert read.texts == [str(n) for n in range(50)]
    assert set(read.times) == {utc(2021, 4, 3), utc(2021, 3, 25)}


def test_a_date_in_the_other_order_is_a_bad_row():
    read = times(*[f"{day}/03/2021" for day in range(1, 31)], "03/25/2021")
    assert len(read.events) == 30
    assert "item 31: '03/25/2021' is not a date with the day first" in read.notices
