"""Small models of each shape that a report must show."""

import json
import re
from functools import cache

import numpy as np

import datot
from tests import story

MARKUP = ["<script>", "</script><script>alert(1)</script>", "<!--<script>", '"><img src=x onerror=alert(1)>', "$data"]
SCRIPTS = {
    "محمد الخوارزمي": "الجبر معادلة حساب رياضيات جذر عدد",
    "רחל המשוררת": "שירה כנרת אהבה מולדת בדידות גן",
    "紫式部": "源氏 物語 和歌 宮廷 恋愛 平安",
    "Zoë Ångström": "c++ 50%off a/b?c#d spectrum résumé __proto__",
    "x" * 300: "y" * 60 + " one two three four five",
    **dict.fromkeys(MARKUP, "</script> <b>bold</b> <!-- &amp; constructor $script"),
}
VISITORS = {"203.0.113.7": "football", "Annsmith": "gardening", "cookie-4f9a": "recipes"}


def data_of(page):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', page)[1])


def fitted(rows, topics, **reading):
    return datot.fit(datot.read(rows, **reading), topics=topics, sweeps=40, alpha=0.1, seed=1, progress=False)


@cache
def story_without(*columns, topics=4):
    rows = [{name: value for name, value in row.items() if name not in columns} for row in story.rows()]
    return fitted(rows, topics, tokenizer="whitespace")


@cache
def of_one_day():
    return fitted([row | {"time": "2020-01-01"} for row in story.rows()], 4, tokenizer="whitespace")


@cache
def of_many_scripts():
    random = np.random.default_rng(0)
    rows = [
        {"id": f"{user}{year}", "user": [user], "time": year, "text": " ".join(random.choice(words.split(), 30))}
        for user, words in SCRIPTS.items()
        for year in range(2000, 2010)
    ]
    return fitted(rows, 6, tokenizer="whitespace")


@cache
def of_a_log():
    pages = ["news", "photos", "forum", "archive", "videos", "annsmith"]
    rows = [
        {
            "id": f"request-{number}-{day}",
            "user": user,
            "time": f"2020-01-{day:02}",
            "url": f"/{subject}/{pages[day % 6]}",
        }
        for number, (user, subject) in enumerate(VISITORS.items())
        for day in range(1, 29)
    ]
    return fitted(rows, 3)
