from functools import cache

import pytest

import datot
from tests.updating.week import SITE, day, written


@pytest.fixture(scope="session")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    return [written(folder / f"access.log-2024030{number + 1}.gz", day(number)) for number in range(7)]


@pytest.fixture(scope="session")
def trained(logs):
    """A model of the first five days, by its engine. Tests work on copies."""
    return cache(lambda engine: datot.fit(datot.read(logs[:5]), topics=SITE.topics, engine=engine, seed=1))


@pytest.fixture
def engine():
    return "gibbs"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def model(trained, engine, folder):
    return trained(engine).save(folder)
