import random
from collections import Counter

import pytest

from datot.errors import InputError
from tests.corpus.sources import WORDS, Events, documents, prepared


def log(visits, **options):
    rows = [([user] if user else [], 1.6e9 + n, url) for n, (user, url) in enumerate(visits)]
    return prepared(Events(rows, "url"), **options)


def browsing(users, host="", events=600):
    rng = random.Random(0)
    return [(f"u{n % users}", f"{host}/{'/'.join(rng.sample(WORDS[:60], 2))}") for n in range(events)]


def test_five_lines_keep_their_words():
    urls = ["auto.mail.ru/toyota", "example.com?id=football", "somesite.com/index.php", "my-little-pony.com/"]
    corpus = log(zip("AAAFF", [f"http://{url}" for url in [*urls, "afisha.mail.ry/twilight"]], strict=True))
    assert corpus.from_urls
    assert " ".join(corpus.vocabulary) == "mail afisha auto example football little pony somesite toyota twilight"
    assert corpus.tokenizer.url_tokens("https://auto.ru/Toyota?sid=pony") == ["auto", "toyota"]


@pytest.mark.parametrize("users", [1, 5, 150])
def test_only_the_portals_name_goes(users):
    assert set(log(browsing(users, "http://mail.ru")).vocabulary) == set(WORDS[:60])


def test_a_heavy_users_interest_is_not_ubiquitous():
    visits = [("fan", f"/football/{word}") for word in WORDS[:300]] + browsing(10, events=200)
    assert "football" in log(visits).vocabulary


def test_reloads_are_thinned_evenly_over_time():
    reloads = [("f5", f"/live/score?t={n}") for n in range(20_000)]
    corpus = log(reloads + [("regular", "/live/score")] * 14 + [(None, "/live/score")] * 30 + browsing(5))
    found = documents(corpus).values()
    times = [document.time - 1.6e9 for document in found if document.users == ["f5"]]
    assert times == [n * 19_999 // 24 for n in range(25)]
    assert Counter(tuple(d.users) for d in found if d.words == ["live", "score"]) == {
        ("f5",): 25,
        ("regular",): 14,
        (): 30,
    }
    assert corpus.word_counts[list(corpus.vocabulary).index("live")] == 69
    assert any("19,975" in notice for notice in corpus.notices)


@pytest.mark.parametrize("stem", [False, True])
def test_nothing_private_is_stored(stem):
    visits = browsing(120)
    for n in range(30):
        visits += [(f"u{n}", f"http://swordfish:swordfish@x.com/{WORDS[n]}/swordfish@x.com?token=swordfish")]
        visits += [(f"u{n % 2}", f"/{WORDS[n]}/swordfishes"), (f"u{n % 3}", f"/{WORDS[n]}/tuna")]
    rows = [([user], None, url) for user, url in visits]
    corpus = prepared(Events(rows, "url", ids=[url for _, url in visits]), stem=stem)
    assert "tuna" in corpus.vocabulary
    assert not any(b"swordfish" in bytes(corpus.store.get(key)) for key in corpus.store.keys())  # noqa: SIM118
    assert not any("swordfish@" in name for name in documents(corpus))
    assert all(document.excerpt == " ".join(document.words) for document in documents(corpus).values())


def test_a_word_needs_several_users_only_among_many():
    own = [("u0", f"/{word}/hobby") for word in WORDS[:9]]
    assert "hobby" in log(browsing(99) + own).vocabulary
    assert "hobby" not in log(browsing(100) + own).vocabulary
    assert "hobby" not in log(browsing(100) + own, min_count=1).vocabulary
    assert "hobby" in log(browsing(100) + own, min_users=1).vocabulary


@pytest.mark.parametrize(
    ("visits", "options", "message"),
    [
        ([("a", "/"), ("a", "/index.php?id=4")], {}, "no words are left"),
        ([(word, f"/{word}") for word in WORDS[:100]], {}, "--min-users"),
        ([("a", "/cats")], {"tokenizer": "whitespace"}, "whole URLs"),
        ([("a", "/cats")], {"phrases": True}, "is for text"),
    ],
)
def test_refusals(visits, options, message):
    with pytest.raises(InputError, match=message):
        log(visits, **options)
