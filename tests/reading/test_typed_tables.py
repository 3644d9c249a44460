"""What Arrow lets through unchecked, or converts wrongly unless it is told."""

import os
import uuid
from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from datot.corpus.reading.events import EventReader
from datot.errors import InputError
from datot.options import SourceOptions
from tests.reading.helpers import utc

TEXTS = ["cats", "dogs"]
ONE_IN_LATIN_1 = pa.array([b"caf\xe9", *["café".encode()] * 30])


def read(source, column):
    reader = EventReader(source, SourceOptions())
    return [cell for batch in reader.batches() for cell in batch[column].to_pylist()], "\n".join(reader.notices())


@pytest.fixture
def saved(tmp_path):
    def save(columns, **options):
        parquet.write_table(pa.table(columns), tmp_path / "a.parquet", **options)
        return tmp_path / "a.parquet"

    return save


@pytest.mark.parametrize("name", ["text", "user"])
@pytest.mark.parametrize(
    "cells",
    [ONE_IN_LATIN_1, ONE_IN_LATIN_1.view(pa.string()), ONE_IN_LATIN_1.view(pa.string()).dictionary_encode()],
    ids=["bytes", "strings", "categories"],
)
def test_a_cell_that_is_not_utf8_is_an_unreadable_row(saved, name, cells):
    texts, notices = read(saved({"text": ["café"] * len(cells), name: cells}), "text")
    assert texts == ["café"] * 30
    assert "a.parquet row 1: it has bytes that are not UTF-8" in notices


def test_binary_ids_are_not_merged_into_one_user(saved):
    ids = [uuid.UUID(bytes=bytes([byte]) * 16) for byte in (254, 255)]
    users = pa.array([each.bytes for each in ids], pa.binary(16))
    assert read(saved({"text": TEXTS, "user": users}), "users")[0] == [[str(each)] for each in ids]
    with pytest.raises(InputError, match="not UTF-8"):
        read([{"text": "cats", "user": each.bytes} for each in ids], "users")


def test_sparks_far_dates_do_not_wrap_round(saved):
    times = [datetime(1500, 1, 1), datetime(9999, 12, 31)]
    path = saved({"text": TEXTS, "time": times}, use_deprecated_int96_timestamps=True)
    assert read(path, "time")[0] == [utc(1500, 1, 1), utc(9999, 12, 31)]


def test_a_page_that_fails_its_checksum_is_refused(saved):
    path = saved({"text": TEXTS}, write_page_checksum=True, compression="none", write_statistics=False)
    path.write_bytes(path.read_bytes().replace(b"cats", b"bats"))
    with pytest.raises(InputError, match=r"not a readable Parquet file.*checksum"):
        read(path, "text")


def test_a_parquet_files_name_need_not_be_utf8(saved):
    path = saved({"text": TEXTS})
    assert read(path.rename(path.with_name(os.fsdecode(b"caf\xe9.parquet"))), "text")[0] == TEXTS


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"text": TEXTS, "user": pd.arrays.SparseArray([1, 2])}),
        pl.DataFrame({"text": TEXTS, "size": pl.Series([1, 2], dtype=pl.Int128)}),
        pa.table({"text": TEXTS, "user": pa.ListArray.from_arrays([0, 1, 2], ONE_IN_LATIN_1.view(pa.string()))}),
    ],
    ids=["pandas", "polars", "nested"],
)
def test_a_column_that_arrow_cannot_convert_is_bad_input(frame):
    with pytest.raises(InputError, match="a column that cannot be read"):
        read(frame, "text")
