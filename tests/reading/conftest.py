import pytest

from datot.corpus.reading import delimited, streams


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(autouse=True)
def arrow_for_tiny_tables(monkeypatch):
    """Here a few rows stand for a large file. tests/fuzz checks that a tiny one is read the same without Arrow."""
    monkeypatch.setattr(delimited, "ARROW_LINES", 0)


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a few hundred rows cross many blocks."""
    monkeypatch.setattr(streams, "CHUNK_BYTES", 997)
