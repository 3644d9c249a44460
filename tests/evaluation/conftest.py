import json

import pytest

import datot
from tests.planted import plant


@pytest.fixture(scope="session")
def planted():
    return plant(documents=900, most_authors=2)


@pytest.fixture(scope="session")
def unseen(planted):
    return planted.rows[700:]


@pytest.fixture(scope="session")
def model(planted):
    return datot.fit(datot.read(planted.rows[:700], tokenizer="whitespace"), topics=5, sweeps=60)


@pytest.fixture
def saved(tmp_path):
    def save(rows, name="rows.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return str(tmp_path / name)

    return save
