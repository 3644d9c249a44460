"""Each question against the planted story."""

from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import datot
from datot.errors import InputError, NotFoundError
from datot.model.answers.topics import _trend
from datot.model.periods import span_of
from datot.v1 import query_pb2 as pb
from tests import story
from tests.planted import plant


def weights(reply):
    return {each.topic: each.weight for each in reply.interests}


def names(users):
    return [each.user for each in users]


def test_topics(model, topic):
    reply = model.topics(words=8)
    assert [each.topic for each in reply.topics] == [0, 1, 2, 3]
    assert list(reply.periods) == list(map(str, story.YEARS))
    assert sum(each.share for each in reply.topics) == pytest.approx(1)
    np.testing.assert_allclose(np.sum([each.timeline for each in reply.topics], axis=0), 1)
    for name, words in story.TOPICS.items():
        found = reply.topics[topic[name]]
        assert {each.word for each in found.words} == {each.word for each in found.distinctive_words} == set(words)
        assert set(found.label.split(", ")) < set(words)
    code, food = reply.topics[topic["code"]], reply.topics[topic["food"]]
    assert (code.trend, food.trend) == (pb.TREND_RISING, pb.TREND_STEADY)
    assert code.peak >= "2010" and code.beta.a > code.beta.b and code.users[0].user == "pioneer"


def test_a_topic_that_the_crowd_leaves_is_falling():
    rows = [row | {"time": 4011 - row["time"]} for row in story.rows() if row["time"]]
    model = datot.fit(datot.read(rows, tokenizer="whitespace"), topics=4, model="tot", sweeps=100, alpha=0.1, seed=1)
    code = model.topics(story.topic_numbers(model)["code"]).topics[0]
    assert code.trend == pb.TREND_FALLING and code.peak <= "2001"


@pytest.mark.parametrize(
    ("sixths", "trend"),
    [
        ([1, 1, 1, 1, 3, 5], pb.TREND_RISING),
        ([1, 1, 5, 5, 3, 1], pb.TREND_FALLING),
        ([9, 1, 2, 2, 2, 2], pb.TREND_STEADY),
        ([0, 0, 0, 0, 9, 0], pb.TREND_FALLING),  # It came and went.
        ([5, 5, 5, 5, 0, 6], pb.TREND_RISING),  # It is back.
    ],
)
def test_a_trend_is_where_a_topic_is_heading_at_the_end(sixths, trend):
    assert _trend(1000.0 * np.array(sixths), np.full(6, 20_000.0), 25) == trend


def test_random_dates_make_no_trends():
    random = np.random.default_rng(0)
    rows = [
        {"year": int(random.integers(2000, 2012)), "text": " ".join(f"w{topic}x{word % 8}" for word in range(100))}
        for topic in random.integers(20, size=300)
    ]
    model = datot.fit(datot.read(rows, tokenizer="whitespace"), topics=20, model="lda", sweeps=40)
    assert sum(each.trend != pb.TREND_STEADY for each in model.topics().topics) <= 1


def test_names_behave_as_lists(model):
    assert model.users == list(model.users) != model.vocabulary and "chef" in model.users
    assert repr(model.vocabulary).startswith(f"[{model.vocabulary[0]!r}, ")


def test_documents(model, topic):
    row = next(row for row in story.rows() if isinstance(row["user"], list))
    found = model.document(row["id"]).document
    assert (found.authors, found.time, found.tokens) == (row["user"], "2007", 20)
    assert row["text"].startswith(found.excerpt[:40])
    assert found.topics[0].topic == topic["sport"] and found.topics[0].weight > 0.95
    typical = model.typical(topic["food"], limit=12).documents
    assert [each.authors for each in typical] == [["chef"]] * 12  # the longest of the pure ones


def test_interests_are_the_rows_of_user_topics(model):
    for user, row in zip(model.users, model.user_topics, strict=True):
        reply = model.interests(user)
        assert weights(reply) == pytest.approx(dict(enumerate(row)))
        assert list(weights(reply).values()) == sorted(weights(reply).values(), reverse=True)
    np.testing.assert_allclose(model.user_topics.sum(axis=1), 1)
    np.testing.assert_allclose(model.topic_words.sum(axis=1), 1)


def test_evidence_and_lift(model, topic):
    light, heavy = model.interests("007"), model.interests("chef")
    assert (light.evidence.tokens, light.evidence.documents) == (3, 1)
    assert (heavy.evidence.tokens, heavy.evidence.documents) == (720, 12)
    assert light.evidence.confidence < heavy.evidence.confidence
    share = model.topics(topic["food"]).topics[0].share
    assert heavy.interests[0].lift == pytest.approx(heavy.interests[0].weight / share, rel=1e-3)
    assert model.interests("Zoë 李").evidence.tokens == 10


def test_interests_at_a_time(model, topic):
    early, now = model.interests("contrarian", 2005), model.interests("contrarian", "now")
    assert (early.as_of, early.evidence.documents, early.interests[0].topic) == ("2005", 6, topic["code"])
    assert weights(early)[topic["music"]] < weights(early)[topic["code"]] / 5
    overall = weights(model.interests("contrarian"))
    assert (
        weights(now)[topic["music"]] > overall[topic["music"]] and weights(now)[topic["code"]] < overall[topic["code"]]
    )
    assert model.interests("contrarian", 2040) == now
    assert model.interests("contrarian", 1900).evidence == pb.Evidence()
    assert model.interests("timeless", "now").interests[0].topic == topic["music"]
    for spelling in ("2005-06", "June 2005", date(2005, 6, 1), datetime(2005, 12, 31, 23, tzinfo=UTC)):
        assert model.interests("contrarian", spelling) == early


@pytest.mark.parametrize(
    ("spellings", "first", "after"),
    [
        (["2021", "2021.0"], "2021", "2022"),
        (["Q3 2021", "2021-Q3", "2021q3", "Summer 2021"], "2021-07", "2021-10"),
        (["2021-03", "March 2021", "2021 Mar", "2021/3", "03/2021", "202103", "2021年3月"], "2021-03", "2021-04"),
        (["2021-03-01", "1 March 2021", "Mar 1, 2021", "2021/03/01", "20210301"], "2021-03-01", "2021-03-02"),
        (["2021-W09"], "2021-03-01", "2021-03-08"),
        (["2021-03-01 15"], "2021-03-01T15", "2021-03-01T15"),
        (["2021-03-01T00:00Z", "1 March 2021 12:00 am", "1614556800"], "2021-03-01", "2021-03-01"),
    ],
)
def test_a_period_stands_for_all_of_it_in_any_spelling(model, spellings, first, after):
    seconds = [np.datetime64(time, "s").astype(float) for time in (first, after)]
    axis = replace(model.stored.axis, kind="calendar")
    for spelling in spellings:
        assert span_of(spelling, axis) == pytest.approx(seconds, abs=1e-3), spelling


def test_a_timeline_shows_one_user_against_the_crowd(model, topic):
    periods = model.timeline("contrarian").periods
    first, last = (next(each for each in periods[i].interests if each.topic == topic["code"]) for i in (2, -2))
    assert first.weight > 0.9 and last.weight < 0.1
    assert first.crowd < last.crowd and first.expected < last.expected and first.joint < last.joint
    assert [period.period for period in model.timeline("newcomer").periods] == ["2011"]


def test_similar_weighs_evidence(model, topic):
    found = model.similar("chef", limit=100).users
    assert found[0].user == "cook" and [each.topic for each in found[0].shared] == [topic["food"]]
    assert names(found).index("007") > 1 and "chef" not in names(found)


def test_attribute(model):
    reply = model.attribute(" ".join(story.TOPICS["code"] * 3) + " zebra", limit=100)
    assert (reply.users[0].user, reply.tokens, reply.known_tokens) == ("pioneer", 25, 24)
    assert sum(each.score for each in reply.users) == pytest.approx(1)
    assert reply.periods[0].period >= "2010" and reply.earliest <= reply.time <= reply.latest
    assert not model.attribute("zebra").users


def test_attribute_leaves_out_a_papers_authors(model):
    text = " ".join(story.TOPICS["code"])
    first, second, *rest = model.attribute(text, limit=100).users
    for exclude in ([first.user, "nobody", second.user], f"{first.user};  nobody; {second.user};"):
        reply = model.attribute(text, exclude=exclude, limit=100)
        assert names(reply.users) == names(rest) and reply.unknown_users == ["nobody"]
        assert reply.users[0].score == pytest.approx(rest[0].score / sum(each.score for each in rest))
        assert "not excluded: nobody" in str(reply)
    assert not model.attribute(text, exclude=model.users).users
    for empty in (None, float("nan"), [None]):  # A paper's cell of authors may be.
        assert model.attribute(text, exclude=empty) == model.attribute(text)
    with pytest.raises(InputError, match="at most 10,000"):
        model.attribute(text, exclude="a;" * 10_000)


@pytest.mark.parametrize("at", [None, 2004, "now"])
def test_user_profiles_are_whole_interests(model, at):
    users = ["chef", "nobody", "Zoe\u0308  李", "pioneer", "chef", None, "\udc80 "]
    profiles = model.user_profiles(users, at)
    for row in (0, 2, 3, 4):
        weights = {each.topic: each.weight for each in model.interests(users[row], at).interests}
        assert dict(enumerate(profiles[row])) == pytest.approx(weights)
    assert profiles[1] == pytest.approx(model.text_topics([""])[0]) and (profiles[1] == profiles[5:]).all()
    assert model.user_profiles([], at).shape == (0, 4)


def test_influencers(model, topic):
    assert model.influencers(topic["sport"]).users[0].user == story.HOSTILE
    early = model.influencers(topic["code"], 2001, limit=2)
    assert (early.period, names(early.users)) == ("2001", ["pioneer", "contrarian"])
    assert early.users[0].score == pytest.approx(100 / 140, abs=0.02)
    assert model.influencers(topic["music"], "now").users[0].user == "contrarian"


def test_adopters(model, topic):
    reply = model.adopters(topic["code"], limit=100)
    assert names(reply.pioneers)[:2] == ["pioneer", "contrarian"]
    assert "laggard" in names(reply.laggards) and "newcomer" in names(reply.mainstream)
    late = next(each for each in reply.laggards if each.user == "laggard")
    assert (late.joined, late.adopted) == ("2000", "2011")
    assert reply.total_pioneers + reply.total_mainstream + reply.total_laggards == 34


def test_infer(model, topic):
    reply = model.infer("garlic butter oven zebra")
    assert (reply.interests[0].topic, reply.tokens, reply.known_tokens) == (topic["food"], 4, 3)
    assert reply.interests[0].weight > 0.85 and sum(weights(reply).values()) == pytest.approx(1)
    assert dict(enumerate(model.text_topics(["garlic butter oven zebra"])[0])) == weights(reply)
    assert [each.lift for each in model.infer("zebra").interests] == pytest.approx([1] * 4)


def test_an_empty_cell_is_an_empty_text(model, topic):
    cells, texts = ["soup", None, np.nan, pd.NA], ["soup", "", "", ""]
    np.testing.assert_array_equal(model.text_topics(cells), model.text_topics(texts))
    assert model.batch_infer(cells) == model.batch_infer(texts)
    assert list(map(model.attribute, cells)) == list(map(model.attribute, texts))
    assert model.infer(events=[{"text": "soup", "url": url} for url in ("", np.nan)]).known_tokens == 2


def test_infer_from_events(model, topic):
    before = model.interests("007")
    assert model.infer(user="007").interests == before.interests
    refreshed = model.infer(events=["guitar chord melody drums album"], user="007")
    assert (max(refreshed.interests, key=lambda each: each.lift).topic, refreshed.evidence.tokens) == (
        topic["music"],
        8,
    )
    assert model.interests("007") == before
    events = [{"text": "goal match team", "time": 1990}, {"text": "bread soup", "time": 2010}]
    assert model.infer(events=events).evidence.tokens < 2.5


def test_infer_from_urls():
    pages = [f"https://{host}.example.org/{'/'.join(words[:4])}" for host, words in story.TOPICS.items()]
    visits = [{"user": f"u{i % 8}", "url": pages[i % 4]} for i in range(200)]
    model = datot.fit(datot.read(visits), topics=4, sweeps=30)
    reply = model.infer(url="http://other.com/bread-soup?utm_source=goal")
    assert reply.known_tokens == 2 and reply.interests[0].topic == model.interests("u1").interests[0].topic
    assert model.infer(pages[1]).known_tokens == model.infer(url=pages[1]).known_tokens > 2


def test_audience(model, topic):
    assert names(model.audience(topic["food"], limit=2).users) == ["chef", "cook"]
    assert "007" not in names(model.audience(topic["food"], limit=0).users)
    assert "007" in names(model.audience(topic["food"], min_tokens=0, limit=0).users)


@pytest.mark.parametrize("warm", [False, True])
def test_a_name_is_found_as_the_file_spelled_it(warm):
    spellings = ["O’Brien, K.", "Mu\u0308ller,\u00a0A.", " Lee,  H."]
    model = datot.fit(datot.read([{"authors": "; ".join(spellings), "year": 2001, "text": "red green"}]), sweeps=2)
    if warm:
        model.warm_up()
    stored = ["O'Brien, K.", "Müller, A.", "Lee, H."]
    assert model.batch_interests(spellings) == model.batch_interests(stored)
    for typed, name in zip(spellings, stored, strict=True):
        assert model.interests(typed) == model.interests(name) == model.batch_interests([typed]).results[0]
        assert model.infer(user=typed) == model.infer(user=name)
        assert model.similar(typed).users == model.similar(name).users
    assert model.batch_interests([" Nobody"]).results[0] == pb.InterestsResponse(
        user=" Nobody", unknown_user=True, model_version=1
    )


def test_an_unknown_user_does_not_fail_a_batch(model):
    results = model.batch_interests(["chef", "7", "", "cook"]).results
    assert [each.unknown_user for each in results] == [False, True, True, False]
    assert results[3] == model.interests("cook") and not results[1].interests
    results = model.batch_infer([{"user": "nobody"}, "soup"]).results
    assert results[0].unknown_user and results[1] == model.infer("soup")


@pytest.mark.parametrize(
    ("question", "subject", "field"),
    [
        ("similar", "chef", "users"),
        ("influencers", 0, "users"),
        ("attribute", "soup", "users"),
        ("typical", 0, "documents"),
        ("adopters", 0, "mainstream"),
        ("topics", (), "topics"),
    ],
)
def test_pages_add_up_to_the_list(model, topic, question, subject, field):
    ask, subject = getattr(model, question), topic["code"] if subject == 0 else subject
    pages = [ask(subject, limit=3)]
    while pages[-1].next_page_token:
        pages.append(ask(subject, limit=3, page_token=pages[-1].next_page_token))
    paged = [entry for page in pages for entry in getattr(page, field)]
    assert len(paged) > 3 and paged == list(getattr(ask(subject, limit=1000), field))


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda m: m.interests("nobody"), NotFoundError, "no user 'nobody'"),
        (lambda m: m.infer("soup", user="nobody"), NotFoundError, "no user"),
        (lambda m: m.document("nothing"), NotFoundError, "no document"),
        (lambda m: m.influencers(4), InputError, "0 to 3"),
        (lambda m: m.influencers(-1), InputError, "not a valid"),
        (lambda m: m.influencers(0, 1980), InputError, "2000 to 2011"),
        (lambda m: m.interests("chef", "soon"), InputError, "soon"),
        (lambda m: m.interests("chef", "2005-13"), InputError, "2005-13"),
        (lambda m: m.interests("chef", float("nan")), InputError, "nan"),
        (lambda m: m.interests("chef", limit=10**6), InputError, "at most"),
        (lambda m: m.audience([]), InputError, "at least one"),
        (lambda m: m.audience(0, min_tokens=float("nan")), InputError, "min_tokens"),
        (lambda m: m.infer("x" * 4_000_001), InputError, "characters"),
        (lambda m: m.infer(events=[{"text": "soup", "url": "/goal"}]), InputError, "not both"),
        (lambda m: m.text_topics([["soup", "oven"]]), InputError, "not list"),
        (lambda m: m.batch_interests(["chef"] * 10_001), InputError, "split it"),
        (lambda m: m.similar("chef", page_token="é!"), InputError, "page token"),
        (lambda m: m.similar("cook", page_token=m.similar("chef", limit=1).next_page_token), InputError, "page token"),
    ],
)
def test_mistakes_are_named(model, ask, error, message):
    with pytest.raises(error, match=message):
        ask(model)


def test_a_model_without_users_or_times():
    model = datot.fit(datot.read([{"text": row["text"]} for row in story.rows()[:50]]), topics=1, sweeps=5)
    model.warm_up()
    assert model.user_topics.shape == (0, 1) and not model.info().HasField("first_time")
    assert model.infer("soup").interests[0].weight == pytest.approx(1)
    assert "Topic 0" in str(model.topics()) and model.attribute("soup").known_tokens == 1
    for ask in (lambda: model.interests("a"), lambda: model.audience(0), lambda: model.adopters(0)):
        with pytest.raises(InputError, match="--user"):
            ask()


def test_smoothing_follows_the_data():
    """Shuffling the users leaves their histories nothing to tell."""
    rows = plant(users=150, documents=1200, length=12, alpha=0.1).rows
    shuffled = [row | {"authors": [f"u{i % 150}"]} for i, row in enumerate(rows)]
    loyal, random = (datot.fit(datot.read(r, tokenizer="whitespace"), topics=5, sweeps=40) for r in (rows, shuffled))
    assert loyal.info().smoothing < 2 and random.info().smoothing > 8


def test_the_half_life_follows_the_data():
    random, kinds = np.random.default_rng(0), list(story.TOPICS.values())

    def half_life(stay):
        rows = [
            {"user": f"u{user}", "time": day, "text": " ".join(random.choice(kinds[kind], 6))}
            for user in range(60)
            for day, kind in enumerate(np.repeat(random.integers(4, size=64), stay)[user % 8 :][:40])
        ]
        return datot.fit(datot.read(rows, tokenizer="whitespace"), topics=4, model="lda", sweeps=30).info().half_life

    assert half_life(stay=20) <= 10 < half_life(stay=100)
