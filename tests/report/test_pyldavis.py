import json
import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import datot
from datot.errors import InputError
from tests import planted, story
from tests.report import models

QUICK = {"lambda_step": 0.5}


@pytest.mark.slow
def test_a_model_of_coauthors_keeps_its_numbers_sizes_and_words():
    model = datot.fit(planted.plant(most_authors=3).read(), topics=5, model="atot", sweeps=30, progress=False)
    prepared = model.to_pyldavis(**QUICK)
    circles = json.loads(prepared.to_json())["mdsDat"]
    assert circles["topics"] == [0, 1, 2, 3, 4]
    for topic in model.topics().topics:
        assert circles["Freq"][topic.topic] == pytest.approx(100 * topic.share)
        assert list(prepared.sorted_terms(topic.topic)["Term"][:3]) == [word.word for word in topic.words[:3]]


@pytest.mark.slow
@pytest.mark.parametrize("topics", [1, 60])
def test_one_topic_and_empty_topics(topics):
    saved = models.story_without(topics=topics).to_pyldavis(**QUICK).to_json()
    assert len(json.loads(saved, parse_constant=pytest.fail)["mdsDat"]["x"]) == topics


@pytest.mark.slow
def test_words_cannot_close_its_script():
    saved = json.dumps(json.loads(models.of_many_scripts().to_pyldavis(**QUICK).to_json()), ensure_ascii=False)
    assert "<" not in saved and "＜/script>" in saved


@pytest.mark.slow
def test_its_page_shows_the_right_topics_when_one_is_hidden(visit, tmp_path):
    import pyLDAvis
    from pyLDAvis import urls

    model = story.trained().save(tmp_path / "model").hide_topics([1])
    local = {"d3_url": urls.D3_LOCAL, "ldavis_url": urls.LDAVIS_LOCAL, "ldavis_css_url": urls.LDAVIS_CSS_LOCAL}
    local = {name: Path(path).as_uri() for name, path in local.items()}
    page = visit(pyLDAvis.prepared_data_to_html(model.to_pyldavis(**QUICK), **local))
    expect(page.locator(".txt")).to_have_text(["0", "2", "3"])
    for place, topic in enumerate(model.topics().topics):
        page.locator(".dot").nth(place).dispatch_event("click")
        word = page.locator(".terms").first
        expect(word).to_have_text(topic.words[0].word)
        word.dispatch_event("mouseover")  # Only the topic that has the word keeps its circle.
        expect(left := page.locator(".dot:not([r='0'])")).to_have_count(1)
        expect(left).to_have_id(re.compile(f"topic{topic.topic}$"))
        word.dispatch_event("mouseout")


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyLDAvis", None)
    with pytest.raises(InputError, match=r"pip install .*\[pyldavis\]"):
        story.trained().to_pyldavis()
