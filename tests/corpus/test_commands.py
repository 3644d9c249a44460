"""Awkward inputs from end to end, through `datot train`."""

import json

import numpy as np
import pyarrow as pa
import pytest

import datot
from datot.cli import main

pytestmark = pytest.mark.slow
SUBJECTS = ["cats dogs birds mice", "stocks bonds banks loans", "rockets orbits moons stars"]


@pytest.fixture
def train(tmp_path, capsys):
    def train(name, content, *flags):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        assert main(["train", str(tmp_path / name), "--out", str(tmp_path / "model"), "--json", *flags]) == 0
        output = capsys.readouterr()
        return datot.load(tmp_path / "model"), json.loads(output.out), output.err

    return train


def request(client, url):
    return f'{client} - - [04/Mar/2021:06:06:07 +0100] "GET {url} HTTP/1.1" 200 12 "-" "Mozilla/5.0"\n'


@pytest.mark.parametrize(
    ("times", "first", "last"),
    [
        (["2020-05-01"] * 99, "2020-05-01", "2020-05-01"),
        (["1999", "2000"] * 50, "1999", "2000"),
        (["1", "2", "3"] * 33, "1", "3"),
        (["1970-01-01", "9999-12-31", *["2020-05-01", "2020-07-01"] * 50], "2020-05-01", "2020-07-01"),
    ],
)
def test_few_and_stray_times(train, times, first, last):
    rows = "".join(f"u{n % 6},{time},{SUBJECTS[n % 3]}\n" for n, time in enumerate(times))
    model, info, _ = train("a.csv", "user,time,text\n" + rows)
    assert (info["documents"], str(info["first_time"]), str(info["last_time"])) == (len(times), first, last)
    assert np.isfinite(model.stored.psi).all() and (model.stored.psi > 0).all()


def test_a_compressed_log_of_one_client(train):
    log = "".join(request("10.0.0.1", f"/{word}") for word in " ".join(SUBJECTS).split() * 3)
    model, _, notices = train("access.log.zst", pa.compress(log.encode(), "zstd", asbytes=True))
    assert (list(model.users), len(model.vocabulary)) == (["10.0.0.1"], 12)
    assert "A few addresses carry most of the traffic" in notices


def test_a_million_reloads_get_no_topic(train):
    random = np.random.default_rng(0)
    log = "".join(
        request(f"10.0.0.{n % 60}", "/" + "-".join(random.choice(SUBJECTS[n % 3].split(), 2))) for n in range(1800)
    )
    model, _, _ = train("access.log", log + request("10.9.9.9", "/lottery") * 1_000_000, "--topics", "3")
    assert model.topic_words[:, list(model.vocabulary).index("lottery")].max() < 0.05
