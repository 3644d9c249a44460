import re

import pytest
from playwright.sync_api import expect

from tests import planted, story
from tests.report import models
from tools.browser import settle

pytestmark = pytest.mark.slow
PHONE = 360
SHAPES = {
    "story": lambda folder: story.trained(),
    "scripts": lambda folder: models.of_many_scripts(),
    "log": lambda folder: models.of_a_log(),
    "one topic": lambda folder: models.story_without(topics=1),
    "no users": lambda folder: models.story_without("user"),
    "no times": lambda folder: models.story_without("time"),
    "neither": lambda folder: models.story_without("user", "time"),
    "one time": lambda folder: models.of_one_day(),
    "all hidden": lambda folder: story.trained().save(folder).hide_topics(range(4)),
    "2,000 topics": lambda folder: models.fitted(planted.plant().rows, 2_000, tokenizer="whitespace"),
}
# Presses each switch of the view in turn, and returns all that was shown and the most that the page overflowed.
EVERY_SWITCH = """async () => {
  let [shown, overflow] = ["", 0];
  for (const button of [null, ...document.querySelectorAll(".tabs button")]) {
    button?.click();
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    shown += document.querySelector("main").innerHTML;
    overflow = Math.max(overflow, document.documentElement.scrollWidth - innerWidth);
  }
  return [shown, overflow];
}"""


@pytest.fixture(scope="module")
def report():
    return story.trained().report()


def search(page, text):
    page.get_by_role("combobox").fill(text)
    page.keyboard.press("Enter")


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=re.compile(f"^{title}")))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_view_of_every_shape_fits_a_phone(visit, tmp_path, shape):
    html = SHAPES[shape](tmp_path / "model").report().html
    data, page, seen = models.data_of(html), visit(html, width=PHONE), set()
    by_size = sorted(data["topics"], key=lambda topic: topic["share"])
    addresses = ["", "map", "training", "users", *(f"topic/{each['number']}" for each in by_size[:1] + by_size[-1:])]
    addresses += [f"user/{each['number']}" for each in data["users"][:1] + data["users"][-1:]]
    for address in dict.fromkeys(addresses):
        page.goto(f"{page.url.partition('#')[0]}#/{address}")
        shown, overflow = page.evaluate(EVERY_SWITCH)
        assert "<h1>" in shown and not re.search("NaN|undefined|Infinity|null|No such page", shown), address
        assert overflow <= 0 and shown not in seen, address
        seen.add(shown)
    assert len(html.encode()) < 15e6


def test_from_a_band_to_its_topic_to_its_pioneer_and_back(visit, report):
    page, code = visit(report.html), story.topic_numbers(story.trained())["code"]
    label = story.trained().topics(code).topics[0].label
    box = page.locator(".band-label", has_text=label.partition(",")[0]).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("h1")).to_have_text(label)
    expect(card(page, "Laggards")).to_contain_text("from 2010, active since 2000")
    card(page, "Pioneers").get_by_role("link", name="pioneer").click()
    expect(page.locator("h1")).to_have_text("pioneer")
    page.go_back()
    expect(page.locator("h1")).to_have_text(label)


def test_the_beta_curve_covers_the_histograms_area(visit, report):
    page = visit(report.html, f"#/topic/{story.topic_numbers(story.trained())['code']}")
    bars = re.findall(r"M[\d.]+,([\d.]+)V([\d.]+)", page.locator(".plot .fill").get_attribute("d"))
    points = re.findall(r",([\d.]+)", page.locator(".plot .curve").get_attribute("d"))
    floor = float(bars[0][0])
    mean_bar = sum(floor - float(top) for _, top in bars) / len(story.YEARS)
    assert sum(floor - float(y) for y in points) / len(points) == pytest.approx(mean_bar, rel=0.05)


def test_the_keyboard_alone(visit, report):
    page = visit(report.html)

    def tab_to(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab does not reach {selector}")

    page.keyboard.type("/crowd1")
    page.keyboard.press("ArrowDown")
    chosen = page.locator("[aria-selected=true] bdi").inner_text()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(chosen)
    assert re.fullmatch(r"crowd1\d", chosen)
    tab_to(".plot")
    for key in ("Home", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".plot:focus .tip")).to_contain_text("2001")
    page.get_by_role("link", name="Map").press("Enter")
    settle(page)
    tab_to("svg a")
    page.keyboard.press("Enter")
    expect(page.locator(".eyebrow")).to_contain_text("Topic")


def test_markup_stays_text(visit):
    hostile = models.MARKUP[1]
    page = visit(models.of_many_scripts().report(title=hostile, note=hostile).html)
    expect(page.locator("h1")).to_have_text(hostile)
    for text in [*models.MARKUP, "<b>bold</b>"]:
        search(page, text)
        expect(page.locator("h1")).to_have_text(text)
    page.locator(".ranking a").first.click()
    expect(page.locator(".documents")).to_contain_text("</script>")
    assert page.locator("script").count() == 2 and not page.locator("img, main b").count()


def test_search_in_any_script_and_addresses_that_survive_reloading(visit):
    page = visit(models.of_many_scripts().report().html)
    wanted = {
        "ZOE ang": "Zoë Ångström",
        "式部": "紫式部",
        "الخوارزمي": "محمد الخوارزمي",
        "שִׁירָה": "שירה",
        "ｒｅｓｕｍｅ": "résumé",
    }
    for typed, found in (wanted | {word: word for word in ("c++", "50%off", "a/b?c#d", "__proto__")}).items():
        search(page, typed)
        page.reload()
        expect(page.locator("h1")).to_have_text(found)
    search(page, "محمد")
    assert page.locator("h1 bdi:dir(rtl)").count() == 1
    search(page, "nothing like it")
    expect(page.get_by_role("status")).to_contain_text("Not among")


@pytest.mark.parametrize("address", ["#/topic/99", "#/user/x", "#/word/%E0%A4", "#/constructor"])
def test_an_unknown_address(visit, report, address):
    expect(visit(report.html, address).locator("h1")).to_have_text("No such page")


def test_light_and_dark(visit, report):
    def is_dark(page):
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    for scheme in ("light", "dark"):
        page = visit(report.html, color_scheme=scheme)
        assert is_dark(page) == (scheme == "dark")
        page.locator("#theme").click()
        assert is_dark(page) == (scheme == "light")


def test_the_policy_refuses_a_script_that_is_not_the_reports(visit, report):
    page = visit(report.html.replace("</body>", "<script>window.ran = true</script></body>"))
    assert page.evaluate("window.ran") is None and "Content Security Policy" in page.faults.pop()


def test_two_reports_in_a_notebook(visit, report):
    page = visit(f"<meta charset=utf-8>{report._repr_html_()}{models.of_many_scripts().report()._repr_html_()}")
    first, second = (page.locator("iframe").nth(place).content_frame for place in range(2))
    first.get_by_role("link", name="Users").click()
    first.get_by_role("link", name="chef").click()
    expect(first.locator("h1")).to_have_text("chef")
    expect(second.locator("h1")).to_contain_text("6 topics")
    assert "#" not in page.url
