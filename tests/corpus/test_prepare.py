import math
import random
from collections import Counter
from functools import partial, reduce
from operator import add

import numpy as np
import pytest

import datot
from datot.corpus import buckets, prepare, sharding, vocabulary
from datot.corpus.buckets import BUCKETS, Buckets, parse_source
from datot.corpus.counting import count_tokens
from datot.corpus.encoding import encode_events
from datot.corpus.ledger import Ledger
from datot.corpus.lexicon import first_tokenizer
from datot.corpus.pieces import Scratch
from datot.corpus.threads import mapped, ranges
from datot.errors import InputError
from datot.options import TextOptions
from datot.store import Store
from tests.corpus.sources import WORDS, Events, documents, prepared


@pytest.fixture
def small_steps(monkeypatch):
    """Sizes at which a small corpus has many batches, pieces, shares and shards, and is sampled."""
    monkeypatch.setattr(sharding, "SMALLEST_TARGET", 1500)
    monkeypatch.setattr(buckets, "SPLIT_BYTES", 20_000)
    monkeypatch.setattr(buckets, "FILE_BYTES", 100_000)
    monkeypatch.setattr(buckets, "READ_BYTES", 20_000)
    monkeypatch.setattr(prepare, "SHARE_WORDS", 3000)
    monkeypatch.setattr(prepare, "SCRATCH_MEMORY", 50_000)
    monkeypatch.setattr(vocabulary, "SAMPLE_WORDS", 8000)


def mixed(content):
    """One heavy user, many light ones, co-authors, and documents with no author, no time or no word."""
    rng, rows = random.Random(1), []
    for _ in range(2000):
        users = rng.choice([["heavy"]] * 4 + [[f"u{rng.randrange(200)}"]] * 4 + [[], [f"u{rng.randrange(9)}", "co"]])
        words = rng.choices([*WORDS[:300], *["health care"] * 9, "the"], k=rng.randrange(14))
        time = rng.choice([None, *[1.6e9 + 86_400 * rng.randrange(90)] * 9])
        rows.append((users, time, " ".join(words) if content == "text" else "/" + "/".join(words)))
    return Events(rows, content, batch_size=50)


@pytest.mark.parametrize("content", ["text", "url"])
def test_the_shards_hold_each_document_as_its_tokens(small_steps, content):
    events = mixed(content)
    corpus = prepared(events)
    found, known = documents(corpus), set(corpus.vocabulary)
    tokens_of = corpus.tokenizer.url_tokens if corpus.from_urls else corpus.tokenizer.tokens
    for number, (users, time, text) in enumerate(events.rows):
        words = [token for token in tokens_of(text) if token in known]
        assert (str(number) in found) == bool(words)
        if words:
            document = found[str(number)]
            assert (document.users, document.words) == (users, words)
            assert math.isnan(document.time) if time is None else document.time == time
    counts = Counter(word for document in found.values() for word in document.words)
    assert list(corpus.vocabulary) == sorted(counts, key=lambda word: (-counts[word], word))
    assert corpus.word_counts.tolist() == sorted(counts.values(), reverse=True)
    assert corpus.documents == len(found)
    assert corpus.users == len({user for document in found.values() for user in document.users})
    assert ("health care" in known) == (content == "text")

    homes = Counter(user for user, _ in {(u, d.shard) for d in found.values() for u in d.users})
    assert homes["heavy"] > 1
    assert set(corpus.shared_users) == {"heavy", "co", *(f"u{n}" for n in range(9))}
    assert max(corpus.shard_tokens) < 2 * sharding.SMALLEST_TARGET
    assert not corpus.store.keys("scratch")


@pytest.mark.parametrize("content", ["text", "url"])
def test_one_corpus_however_the_work_is_divided(small_steps, content):
    events = mixed(content)
    events.rows += [(["u3"], 1.6e9 + n % 7, "/kalak/kalan") for n in range(100)]
    expected = prepared(events)
    assert prepared(events, threads=3).digest == expected.digest

    store, options, batches = Store.temporary(), TextOptions(), list(events.batches())
    tokenizer, _ = first_tokenizer(iter(batches), content, options)
    sources = [
        parse_source([[batches[i]] for i in files], tokenizer, Scratch(store), str(files.start), threads=2)
        for files in ranges(len(batches), 3)
    ]
    shares = ranges(BUCKETS, 5)

    def elsewhere():
        return Buckets(Scratch(store), sources)

    def count(coder):
        return reduce(add, [count_tokens(elsewhere(), coder, share) for share in shares])

    words = vocabulary.merge_vocabulary(elsewhere(), tokenizer, options, count)
    dealt = sharding.Dealt()
    for share in ranges(BUCKETS, 2):
        dealt.add(sharding.deal(elsewhere(), words, share))
    corpus = prepare.finish(
        Scratch(store), dealt, words, "calendar", [], store, partial(mapped, threads=2), ledger=Ledger()
    )
    assert (corpus.digest, corpus.notices) == (expected.digest, expected.notices)


def test_the_digest_sees_words_users_and_times():
    rows = [(["ann"], 0.0, "cats dogs"), (["bob"], 1.0, "mice"), (["bob"], 2.0, "owls")]
    changes = [rows[0], (["ann"], 0.0, "dogs cats"), (["anne"], 0.0, "cats dogs"), (["ann"], 1.0, "cats dogs")]
    assert len({prepared(Events([first, *rows[1:]], time_kind="number")).digest for first in changes}) == 4


@pytest.mark.parametrize(("tokens", "shards"), [(1, 1), (150_000, 1), (2_300_000, 18), (10**8, 64), (10**10, 2500)])
def test_shard_count(tokens, shards):
    assert sharding.shard_count(tokens) == shards


def test_a_stray_date_becomes_undated():
    corpus = prepared(Events([(["ann"], time, "cats") for time in [0, *(1.6e9 + 86_400 * np.arange(30))]]))
    assert (corpus.time_axis.unit, len(corpus.time_axis)) == ("day", 30)
    assert corpus.shard(0).slices.tolist() == list(range(31))
    assert "undated" in corpus.notices[-1]


def test_a_thousand_authors_pass_and_too_many_are_refused():
    assert prepared(Events([([f"a{n}" for n in range(1000)], None, "physics")])).users == 1000
    with pytest.raises(InputError, match="10,001 authors"):
        prepared(Events([([f"a{n}" for n in range(10_001)], None, "physics")]), threads=2)


@pytest.mark.parametrize(("content", "text"), [("text", "Dogs, the cats and owls"), ("url", "/dogs/cats?q=owls")])
def test_held_out_events_are_encoded_in_their_order(content, text):
    corpus = prepared(Events([(["ann"], None, "/cats/cats/dogs")], content))
    held_out = Events([(["bob", "cy"], 5.0, "/123"), ([], None, text)])
    (encoded,) = encode_events(held_out.batches(), corpus.tokenizer, corpus.vocabulary)
    assert (encoded.token_starts.tolist(), encoded.words.tolist(), encoded.unknown_tokens) == ([0, 0, 2], [1, 0], 1)
    assert (list(encoded.users), encoded.byline_starts.tolist()) == (["bob", "cy"], [0, 2, 2])
    np.testing.assert_array_equal(encoded.times, [5, np.nan])


def test_read_suggests_an_option_and_checks_threads():
    with pytest.raises(InputError, match="min_count"):
        datot.read([{"text": "cats"}], mincount=1)
    with pytest.raises(InputError, match="threads"):
        datot.read([{"text": "cats"}], threads=0)


def test_nips_is_read_whole(data):
    corpus = datot.read(data / "nips/nips.jsonl.gz", tokenizer="whitespace")
    assert (corpus.documents, corpus.users, len(corpus.vocabulary), corpus.tokens) == (1740, 2037, 13_649, 2_301_375)
    assert corpus.time_axis.labels == [str(year) for year in range(1987, 2000)]


def test_the_state_of_the_union_keeps_its_subjects(data):
    corpus = datot.read(data / "sotu/passages.jsonl.gz")
    assert {"war", "slavery", "tax", "health care", "united states"} <= set(corpus.vocabulary)


def test_files_read_on_threads_give_one_corpus(tmp_path):
    for day in range(1, 10):
        lines = (f"u{n % 7}\t2020-01-0{day} 10:00:00\thttp://a.com/{WORDS[n + day]}\n" for n in range(50))
        (tmp_path / f"{day}.log").write_text("".join(lines) + "\n" * day)
    alone, together = (datot.read(str(tmp_path / "*.log"), threads=threads) for threads in (1, 3))
    assert (alone.documents, alone.from_urls) == (450, True)
    assert (together.digest, together.notices, documents(together)) == (alone.digest, alone.notices, documents(alone))
