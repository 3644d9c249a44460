"""Times, a line each: typed in a question, and as a column, whose bulk paths must agree with the plain parser."""

import math
from contextlib import suppress

import numpy as np

from datot.corpus.reading.cells import texts_of
from datot.corpus.reading.rows import Reading, Rows
from datot.corpus.reading.time_column import TimeColumn
from datot.corpus.time_slices import TimeSummary, choose_axis
from datot.corpus.times import parse_time, readings
from datot.errors import InputError
from datot.options import SourceOptions

SEEDS = [
    b"2021-03-04T05:06:07.5+01:00\n2021-03-05T00:00Z",
    b"04/Mar/2021:06:06:07 +0100",
    b"Thu, 4th March 2021 5:06 pm EST\nQ3 2021\n25.03.21\n3/25/2021",
    b"1614834367000\n1614834368000",
    b"1999\n20210304\n44259.5\n-1e3",
    "2021年3月4日\n4 марта 2021 г.".encode(),
]


def check(data: bytes) -> None:
    texts = data.decode(errors="ignore").split("\n")
    for text in texts:
        assert all(map(math.isfinite, readings(text).values()))
        with suppress(InputError):
            assert math.isfinite(parse_time(text, "calendar"))
    reading = Reading("", SourceOptions(), columns={"time": "time"})
    with suppress(InputError):
        times = TimeColumn(reading, lambda: None).parse(Rows({"time": texts_of(texts)}, np.arange(len(texts))))
        if kind := reading.tally.time_kind:
            for text, time in zip(texts, times.tolist(), strict=True):
                if kind != "number" and math.isfinite(time) and (found := readings(text).values()):
                    assert any(math.isclose(time, other, rel_tol=1e-12, abs_tol=1e-3) for other in found), text
            if np.isfinite(times).any():
                axis, _ = choose_axis(TimeSummary.of(times[np.isfinite(times)]), kind)
                assert (np.diff(axis.edges) > 0).all() and axis.format(axis.first) and axis.format(axis.last)
