import pytest

import datot
from tests.planted import plant
from tests.query.serving import TOKEN, serve


@pytest.fixture(scope="session")
def corpus():
    return plant(documents=300, length=30, most_authors=2).read()


@pytest.fixture(scope="session")
def model(corpus, tmp_path_factory):
    return datot.fit(corpus, topics=5, sweeps=20).save(tmp_path_factory.mktemp("served") / "model")


@pytest.fixture(scope="session")
def other_model(corpus):
    return datot.fit(corpus, topics=4, sweeps=20)


@pytest.fixture(scope="session")
def service(model):
    with serve(model.stored.location, env={"DATOT_TOKEN": TOKEN}) as service:
        yield service


@pytest.fixture(scope="session")
def client(service):
    with datot.connect(service.address, token=TOKEN) as client:
        yield client
