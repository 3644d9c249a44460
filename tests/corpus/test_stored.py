import numpy as np
import pytest

from datot.corpus.corpus import Corpus
from datot.errors import StoreError
from datot.store import Store
from tests.corpus.sources import Events, documents, prepared

SHARD = "shards/000000.arrays"


@pytest.fixture
def corpus():
    bylines = [["ann", "bob"], ["cy"], ["cy"], ["di"]]
    return prepared(Events([(users, day, "cats dogs") for day, users in enumerate(bylines)], time_kind="number"))


def test_a_copy_opens_as_the_same_corpus(corpus, tmp_path):
    corpus.copy_to(Store(tmp_path))
    copy = Corpus.open(Store(tmp_path))
    assert (documents(copy), copy.digest, copy.tokenizer) == (documents(corpus), corpus.digest, corpus.tokenizer)
    assert repr(copy) == "<Corpus: 4 documents, 4 users, 2 words, 8 tokens, 0 to 3 by 1>"


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("words", [0, 1, 0, 1, 0, 1, 0, 2], "words is out of range"),
        ("words", np.zeros(8, np.int8), "wrong type"),
        ("lengths", [2, 2, 2, 3], "does not span"),
        ("lengths", [2, 2, 4, 0], "empty"),
        ("slices", [0, 1, 2, 5], "slices is out of range"),
        ("slices", [0, 1, 2], "differ in length"),
        ("authors", [0, 1, 2, 2, 4], "authors is out of range"),
        ("authors", [0, 2, 2, 2, 3], "co-author is not a shared user"),
        ("authors", [0, 1, 2, 3, 2], "not adjacent"),
        ("authors", [0, 1, 2, 2, 2], "no document"),
    ],
)
def test_a_shard_that_would_mislead_a_kernel_is_refused(corpus, name, values, message):
    arrays = corpus.store.get_arrays(SHARD)
    arrays[name] = np.array(values, np.uint8) if isinstance(values, list) else values
    corpus.store.put_arrays(SHARD, arrays)
    with pytest.raises(StoreError, match=f"{SHARD} is damaged: .*{message}"):
        corpus.shard(0)


@pytest.mark.parametrize("key", ["corpus.json", "names.arrays", SHARD, "labels/000000.arrays"])
def test_a_cut_file_is_named(corpus, key):
    corpus.store.put(key, bytes(corpus.store.get(key))[:-30])
    with pytest.raises(StoreError, match=key):
        documents(Corpus.open(corpus.store))
