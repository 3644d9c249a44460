import numpy as np
import pytest

from datot.errors import InputError
from datot.model.report import contents, topic_pages
from datot.model.report.related import related_topics
from datot.v1 import query_pb2 as pb
from tests import story
from tests.report import models
from tests.report.models import data_of
from tools.bench.generated_model import generate_model, user_name


@pytest.fixture(scope="module")
def data():
    return data_of(story.trained().report().html)


def page_of(data, name):
    return next(user for user in data["users"] if data["names"][user["number"]] == name)


def test_a_topic_shows_the_models_answers(data):
    model = story.trained()
    number = story.topic_numbers(model)["code"]
    page, (topic,) = data["topics"][number], model.topics(number).topics
    assert [row[0] for row in page["words"][:8]] == [word.word for word in topic.words[:8]]
    assert np.array(page["steps"]) * page["step"] == pytest.approx(topic.timeline, abs=1e-3)
    assert (page["beta"][:2], page["trend"]) == ([topic.beta.a, topic.beta.b], "rising")
    assert [each["id"] for each in page["documents"]] == [each.id for each in model.typical(number, limit=6).documents]
    assert data["names"][page["leaders"][0][0]] == data["names"][page["pioneers"]["rows"][0][0]] == "pioneer"
    laggards = [[each.user, each.adopted, each.joined] for each in model.adopters(number, limit=6).laggards]
    assert laggards and [[data["names"][user], *times] for user, *times in page["laggards"]["rows"]] == laggards


def test_a_user_shows_the_models_answers(data):
    topic, page = story.topic_numbers(story.trained()), page_of(data, "contrarian")
    leading = [page["followed"][np.argmax(own)] for _, _, _, own, _ in page["periods"]]
    assert leading == [topic["code"]] * 6 + [topic["music"]] * 6
    assert data["names"][page_of(data, "chef")["similar"][0][0]] == "cook"
    assert len(data["users"]) == len(story.trained().users) and "periods" not in page_of(data, "timeless")


def test_related_topics_share_words():
    def topic(number, **weights):
        return pb.Topic(topic=number, words=[pb.Word(word=word, weight=weight) for word, weight in weights.items()])

    listed = [topic(3, a=0.1, b=0.1), topic(5, b=0.2, c=0.2), topic(7, a=0.4, b=0.4), topic(8, z=1), topic(9)]
    assert related_topics(listed) == [[[7, 1], [5, 0.5]], [[3, 0.5], [7, 0.5]], [[3, 1], [5, 0.5]], [], []]


def test_a_log_names_no_visitor_unless_asked():
    model = models.of_a_log()
    private, named = model.report(), model.report(names=True)
    typical = model.typical(0).documents[0]
    for secret in map(str.lower, [*models.VISITORS, typical.id, typical.excerpt]):
        assert secret in named.html.lower()
        assert secret not in private.html.lower()
    data = data_of(private.html)
    assert data["names"] == ["Visitor 1", "Visitor 2", "Visitor 3"] and len(data["users"]) == 3
    assert not any("documents" in topic for topic in data["topics"]) and "football" in private.html


@pytest.mark.parametrize("users", [None, 0])
def test_home_pages_name_no_visitor_however_the_name_is_spelt_and_whoever_has_a_page(users):
    homes = {
        "quentin.zabrowski": "quentin.zabrowski",
        "Marigold_Oyelaran": "marigold-oyelaran",
        "thaddeus@corp.de": "thaddeus",
    }
    rows = [{"user": user, "url": f"/home/{home}"} for user, home in homes.items()]
    pages = ["football", "garden", "recipes", "weather"]
    rows += [{"user": f"football.fan{number}", "url": f"/{page}"} for number in range(20) for page in pages * 2]
    model = models.fitted(rows, 1, min_count=1)
    named, private = model.report(names=True, users=users).html, model.report(users=users).html
    for word in ("quentin", "zabrowski", "marigold", "oyelaran", "thaddeus"):
        assert f'["{word}",' in named and word not in private
    assert '["football",' in private


def test_authors_can_be_left_unnamed():
    page = story.trained().report(names=False).html
    assert "contrarian" not in page and "User 1" in page and '"excerpt"' not in page


def test_hidden_and_named_topics(tmp_path):
    topic = story.topic_numbers(story.trained())
    model = story.trained().save(tmp_path / "m").name_topics({topic["food"]: "Cookery"}).hide_topics([topic["music"]])
    data = data_of(model.report().html)
    assert {each["number"]: each["label"] for each in data["topics"]}[topic["food"]] == "Cookery"
    mentioned = {each["number"] for each in data["topics"]}
    for user in data["users"]:
        mentioned |= {*user.get("followed", ()), *(row[0] for row in user["interests"])}
        mentioned |= {shared for row in user["similar"] for shared in row[2:]}
    assert mentioned == set(range(4)) - {topic["music"]}


def test_few_pages_go_to_the_active_the_leaders_and_the_included():
    data = data_of(story.trained().report(users=3, include="007").html)
    names = [data["names"][user["number"]] for user in data["users"]]
    assert len(names) == 4 and {"007", "pioneer", "chef"} < set(names)
    assert story.trained().report(users=0).users == 0


def test_users_get_pages_only_while_there_is_room(monkeypatch, data):
    monkeypatch.setattr(contents, "MOST_BYTES", 20_000)
    cut = data_of(story.trained().report().html)
    assert 0 < len(cut["users"]) < len(data["users"]) and len(contents.encoded(cut)) <= 20_000


def test_of_too_many_topics_the_largest_are_shown(monkeypatch, data):
    monkeypatch.setattr(topic_pages, "MOST_TOPICS", 2)
    shares = [topic["share"] for topic in data_of(story.trained().report().html)["topics"]]
    assert sorted(shares) == sorted(topic["share"] for topic in data["topics"])[-2:]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"users": -1}, "how many"),
        ({"users": ["chef"]}, "include"),
        ({"names": "no"}, "True or False"),
        ({"include": ["nobody"]}, "no user 'nobody'"),
        ({"include": ["chef"], "names": False}, "--names"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        story.trained().report(**options)


@pytest.mark.slow
def test_a_million_users(tmp_path):
    page = generate_model(tmp_path / "model", 1_000_000, topics=20).report(include=[user_name(999_999)]).html
    assert len(page.encode()) < 15e6 and page_of(data_of(page), user_name(999_999))["interests"]
