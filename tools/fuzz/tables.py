"""CSV, JSON and JSON Lines. Both parsers of CSV read the same."""

from unittest.mock import patch

from datot.corpus.reading import delimited
from tools.fuzz.files import check_file

SEEDS = [
    b'Papers;;\nauthor;date;text\n"Lee, A.; Bo";25/03/2021;"two\nlines ""quoted"""\n;;\n',
    b"user\tdate\ttime\turl\tstatus\n007\t2021-03-04\t05:06\t/cars\t200\n",
    b'[{"by": ["a", {"name": "b"}], "time": 1614834367, "title": "x"},\n{"text": "y\\u00e9", "id": 1.5}]',
    b'{"user": {"id": 7}, "year": 1999, "text": "x"}\n{"user": null, "text": ["y", "z"]}\n',
    b'{"data": [{"text": "x"}]} {"text": {"0": "y"}, "year": {"0": 2020}}',
]


def check(data: bytes) -> None:
    readings = []
    for lines in (0, len(data) + 2):
        with patch.object(delimited, "ARROW_LINES", lines):
            readings.append(check_file(data, ".csv"))
    assert readings[0] == readings[1]
