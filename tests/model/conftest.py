import pytest

import datot
from tests import story
from tools.bench.generated_model import generate_model


@pytest.fixture(autouse=True)
def _compile_only_on_request(monkeypatch):
    """Which twin answers must not depend on what earlier tests asked."""
    for estimate in (
        "interests.SECONDS_A_PROFILE",
        "infer.SECONDS_A_REQUEST",
        "neighbours.SECONDS_A_USER",
        "people.SECONDS_AN_ADOPTER",
    ):
        monkeypatch.setattr(f"datot.model.answers.{estimate}", 0)


@pytest.fixture(scope="session")
def model():
    return story.trained()


@pytest.fixture(scope="session")
def topic(model):
    return story.topic_numbers(model)


@pytest.fixture
def folder(model, tmp_path):
    """A copy to change or damage."""
    model.save(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture(scope="session")
def large_folder(tmp_path_factory):
    """Too many users for the small models' searches, in two shards."""
    folder = tmp_path_factory.mktemp("large") / "model"
    assert not generate_model(folder, 50_000, topics=30).stored.users.is_small
    return folder


@pytest.fixture(scope="session")
def large(large_folder):
    return datot.load(large_folder)
