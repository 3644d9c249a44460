import json

import pytest

from tests.planted import plant


@pytest.fixture(scope="session")
def planted():
    return plant(most_authors=3, documents=1500, length=40)


@pytest.fixture(scope="session")
def corpus(planted):
    return planted.read()


@pytest.fixture(scope="session")
def planted_file(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "documents.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in planted.rows))
    return path
