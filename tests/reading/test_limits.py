"""Each limit in docs/limits.md that `datot train` enforces, passed in a process whose memory is capped."""

import gzip
import os
import resource
import subprocess
import sys
import zipfile
from itertools import islice, product
from string import ascii_lowercase

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from datot.corpus.reading.limits import MAX_DOCUMENT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_DATA")]

MEMORY, PROCESSOR_SECONDS = 1 << 30, 30
REQUEST = b'10.0.0.1 - - [04/Mar/2021:06:06:07 +0100] "GET /cars HTTP/1.1" 200 12\n'
TOO_LONG = "longer than the limit of 128 MiB"


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))

    # Arrow's own allocator reserves far more than it uses, and the cap counts that.
    settings = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, preexec_fn=cap, env=settings)


def refusal(path, *flags):
    out = path.parent / "model"
    run = capped("-m", "datot", "train", path, "--out", out, "--threads", "1", *flags)
    assert run.returncode == 2 and "Traceback" not in run.stderr, run.stderr
    assert not out.exists()
    return run.stderr


def repeated(start, piece, size):
    """About `size` bytes in gzip, made without holding them."""
    return gzip.compress(start) + gzip.compress(piece * ((1 << 20) // len(piece))) * (size >> 20)


def one_text_in_parquet(folder, megabytes):
    texts = pa.DictionaryArray.from_arrays([0] * megabytes, ["cats dogs " * 100_000])
    parquet.write_table(pa.table({"text": texts}), folder / "a.parquet", store_schema=False)
    return folder / "a.parquet"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.csv", b"user,text\n"),
        ("a.log", REQUEST * 9),
        ("a.jsonl", b'{"text": "a"}\n' * 9 + b'{"text": "'),
        ("a.json", b'[{"text": "'),
        ("a.txt", b""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_long_line(save, name, start):
    assert TOO_LONG in refusal(save(f"{name}.gz", repeated(start, b"cats dogs ", 7 * MAX_DOCUMENT)))


def test_a_long_document_of_short_lines(save):
    assert TOO_LONG in refusal(save("texts/a.txt.gz", repeated(b"", b"cats dogs\n", 7 * MAX_DOCUMENT)).parent)


def test_a_file_that_expands_too_far(save):
    assert "expands to more than 1 GiB" in refusal(save("a.csv.gz", repeated(b"text\n", b"cats\n", 8 << 30)))


def test_authors(save):
    assert "limit is 10,000" in refusal(save("a.csv", "text,author\ncats," + ";".join(map(str, range(10_001)))))
    assert "limit of 1 MiB" in refusal(save("a.csv", "text,author\ncats," + "a;" * 30_000_000))


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active["A1"] = book.active["XFD1000000"] = "text"
    book.save(path)
    assert "50,000,000 cells" in refusal(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/padding.xml", bytes(513 << 20))
    assert "limit of 512 MiB" in refusal(path)


def test_topics_and_their_tables(save):
    words = map("".join, islice(product(ascii_lowercase, repeat=4), 250_000))
    path = save("a.txt", " ".join(words))
    assert "from 1 to 10,000" in refusal(path, "--topics", "10001")
    assert "lower --topics or raise --min-count" in refusal(path, "--topics", "10000", "--tokenizer", "whitespace")
    assert "lower --topics or raise --min-count" in refusal(path, "--topics", "1000", "--tokenizer", "whitespace")


def test_a_parquet_file_of_one_repeated_text_is_read_in_small_batches(tmp_path):
    path = one_text_in_parquet(tmp_path, 1050)  # just within the limit, and more than the cap leaves
    code = "import sys; from datot.corpus.reading.events import EventReader, SourceOptions\n"
    code += "print(sum(map(len, EventReader(sys.argv[1], SourceOptions()).batches())))"
    assert capped("-c", code, path).stdout == "1050\n"


def test_a_parquet_file_that_expands_too_far(tmp_path):
    assert "expands to more than 1 GiB" in refusal(one_text_in_parquet(tmp_path, 100_000))
