"""Each limit on questions in docs/limits.md, at its stated size and just past it."""

import pytest

import datot
from datot.errors import InputError

LIMITS = {
    "characters": (4_000_000, lambda model, n: model.infer(" " * n)),
    "characters of events": (4_000_000, lambda model, n: model.infer(" " * (n - 5), events=[{"url": "/soup"}])),
    "characters of a batch": (4_000_000, lambda model, n: model.batch_infer([" " * (n - 4), "soup"])),
    "characters to attribute": (4_000_000, lambda model, n: model.attribute(" " * (n - 4) + "soup")),
    "events": (10_000, lambda model, n: model.infer(events=["soup"] * n)),
    "events of a batch": (10_000, lambda model, n: model.batch_infer([{"events": ["soup"] * m} for m in (1, n - 1)])),
    "users of a batch": (10_000, lambda model, n: model.batch_interests(["nobody"] * n)),
    "page": (10_000, lambda model, n: model.similar("chef", limit=n)),
}


@pytest.fixture(scope="module")
def wide():
    """500 topics, over words of which a request may have fewer than there are."""
    rows = [{"user": "ann", "text": " ".join(f"w{number}" for number in range(30))}]
    return datot.fit(datot.read(rows, tokenizer="whitespace"), topics=500, sweeps=1)


@pytest.mark.parametrize("name", LIMITS)
def test_a_request_may_reach_a_limit_but_not_pass_it(model, name):
    limit, ask = LIMITS[name]
    assert ask(model, limit).model_version == model.version
    with pytest.raises(InputError, match=f"at most {limit:,}"):
        ask(model, limit + 1)


def test_texts_of_a_batch(model):
    with pytest.raises(InputError, match="at most 10,000 entries"):
        model.batch_infer(["soup"] * 10_001)


def test_interests_in_a_reply(wide):
    for ask in (
        lambda: wide.batch_interests(["ann"] * 2001, limit=500),
        lambda: wide.batch_infer([{"text": "w1", "limit": 500}] * 2001),
    ):
        with pytest.raises(InputError, match=r"1,000,000 interests.* 2,001 and 1,000,500"):
            ask()


def test_distinct_words_times_topics(wide, monkeypatch):
    """Scaled down, as a model that reaches the true limit takes hundreds of megabytes."""
    monkeypatch.setattr("datot.model.answers.infer.MOST_CELLS", 10_000)
    words = [f"w{number}" for number in range(21)]
    assert wide.infer(" ".join(words[:20] * 2)).known_tokens == 40
    with pytest.raises(InputError, match="at most 20 distinct words"):
        wide.infer(events=words)
