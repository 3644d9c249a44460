import pytest

from datot.corpus.reading import streams


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    """Makes a few hundred rows cross many blocks."""
    monkeypatch.setattr(streams, "CHUNK_BYTES", 997)
