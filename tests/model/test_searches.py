"""The indexed searches of a large model against plain scans, and the kernels against their NumPy twins."""

import numpy as np
import pytest

import datot
from datot.errors import NotFoundError
from datot.model.profiles import confidence
from tests import story


@pytest.fixture(scope="module")
def counts(large):
    return large.stored.users.counts(np.arange(len(large.users)))


@pytest.fixture(scope="module")
def warm_large(large_folder):
    model = datot.load(large_folder)
    model.warm_up()
    return model


def numbers(reply):
    return [int(each.user.removeprefix("user")) for each in reply.users]


def ranked(scores, members, count):
    members = np.flatnonzero(members)
    return members[np.argsort(-scores[members], kind="stable")][:count].tolist()


@pytest.mark.parametrize("limit", [10, 1500])
def test_influencers(large, counts, limit):
    assert numbers(large.influencers(2, limit=limit)) == ranked(counts[:, 2], counts[:, 2] >= 0.5, limit)
    march = [label.startswith("2021-03") for label in large.stored.axis.labels]
    within = large.stored.users.counts(np.arange(len(counts)), np.array([*march, 0]))[:, 2]
    found = large.influencers(2, "2021-03", limit=limit)
    assert [each.tokens for each in found.users] == within[ranked(within, within >= 0.5, limit)].tolist()
    assert [each.tokens for each in found.users] == within[numbers(found)].tolist()


@pytest.mark.parametrize("topics", [[3], [0, 7, 29]])
@pytest.mark.parametrize(("limit", "least"), [(20, 5), (700, 5), (0, 0), (50, 400)])
def test_audience(large, warm_large, counts, topics, limit, least):
    tokens, scores = counts.sum(axis=1), large.user_topics[:, topics].sum(axis=1)
    members = (tokens >= least) & (scores >= large.stored.population[topics].sum())
    expected = ranked(scores, members & (counts[:, topics] >= 0.5).any(axis=1), limit or None)
    found = large.audience(topics, min_tokens=least, limit=limit)
    assert found == warm_large.audience(topics, min_tokens=least, limit=limit)
    assert len(set(numbers(found))) == len(expected) > 0
    np.testing.assert_allclose([each.score for each in found.users], scores[expected], rtol=1e-12)
    np.testing.assert_allclose(scores[numbers(found)], scores[expected], rtol=1e-12)


def test_similar(large, warm_large, counts, monkeypatch):
    monkeypatch.setattr("datot.model.answers.neighbours.USERS_AT_ONCE", 7_000)
    units = counts / np.linalg.norm(counts, axis=1, keepdims=True)
    discounts, hits = np.sqrt(confidence(counts.sum(axis=1), large.info().smoothing)), 0
    for user in range(0, 40_000, 2_000):
        scores, reply = units @ units[user] * discounts, large.similar(large.users[user], limit=300)
        assert reply == warm_large.similar(large.users[user], limit=300)
        listed = [each.score for each in reply.users]
        assert listed == sorted(listed, reverse=True)
        np.testing.assert_allclose(listed[:10], scores[numbers(reply)[:10]], rtol=1e-5)
        hits += len(set(numbers(reply)[:10]) & set(ranked(scores, np.arange(len(scores)) != user, 10)))
    assert hits >= 0.95 * 200
    monkeypatch.setattr("datot.model.users.SMALL_BYTES", 10**9)
    assert numbers(large.similar(large.users[user], limit=300)) == ranked(scores, np.arange(len(scores)) != user, 300)


def test_a_search_leaves_out_the_excluded(large):
    text = " ".join(f"w{5 + 30 * rank}" for rank in range(12))
    found = [each.user for each in large.attribute(text, limit=12).users]
    assert [each.user for each in large.attribute(text, exclude=found[:2]).users] == found[2:]


def test_attribute_finds_the_users_that_a_scan_does(large, monkeypatch):
    text = " ".join(f"w{5 + 30 * rank}" for rank in range(12))
    searched = numbers(large.attribute(text))
    monkeypatch.setattr("datot.model.users.SMALL_BYTES", 10**9)
    assert len(set(searched) & set(numbers(large.attribute(text)))) >= 9


@pytest.mark.parametrize("limit", [1, 10, 1000])
def test_kernels_give_the_same_bits(folder, tmp_path, limit):
    many = datot.fit(datot.read(story.rows(), tokenizer="whitespace"), topics=70, sweeps=3, out=tmp_path / "many")
    many.hide_topics([0, 69]).name_topics({3: "é" * 100})
    random, words = np.random.default_rng(0), [*many.vocabulary, "zebra"]
    texts = [" ".join(random.choice(words, length)) for length in (0, 1, 2, 9, 300)]
    requests = [*texts, {"user": "nobody"}, {"user": "chef", "events": [{"text": texts[3], "time": 2015}, texts[2]]}]

    def answers(model):
        users = [*model.users, "", "nobody" * 100]
        yield from (model.batch_interests(users, at, limit=limit) for at in (None, 1900, 2004, "now"))
        yield from (model.interests("007", limit=limit), model.batch_interests([]), model.batch_infer([]))
        yield from (model.batch_infer(requests, limit=limit), model.infer(texts[4], limit=limit))
        yield model.text_topics(texts).tolist()
        yield from (model.adopters(topic, limit=limit) for topic in (1, 2, 3))

    for location in (folder, tmp_path / "many"):
        plain, warm = datot.load(location), datot.load(location)
        warm.warm_up()
        assert list(answers(plain)) == list(answers(warm))
        assert plain.stored.compiled is None and warm.stored.compiled
        with pytest.raises(NotFoundError):
            warm.interests("nobody")


def test_the_kernel_finds_the_same_adopters(large, warm_large):
    for topic in (0, 29):
        reply = warm_large.adopters(topic, limit=10_000)
        assert reply == large.adopters(topic, limit=10_000) and reply.pioneers and reply.laggards
    assert large.stored.compiled is None


def test_every_name_is_found(large, warm_large):
    names = large.users[::5]
    assert [each.user for each in warm_large.batch_interests(names, limit=1).results if each.interests] == names
    assert warm_large.batch_interests(names[-50:]) == large.batch_interests(names[-50:])
