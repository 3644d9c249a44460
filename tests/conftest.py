import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which is not part of the project."""
    if not os.environ.get("DATOT_DATA"):
        pytest.skip("DATOT_DATA does not name the folder of real corpora")
    return Path(os.environ["DATOT_DATA"]).resolve()
