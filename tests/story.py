"""A small corpus with a known answer to every question: four topics with no word in common, from 2000 to 2011.

The crowd takes up code over the years. "contrarian" leaves it for music in 2006, "pioneer" wrote it from the start,
"laggard" was always there and took it up last, and "newcomer" arrived last and wrote it at once.
"""

from functools import cache

import numpy as np

import datot

TOPICS = {
    "sport": ["goal", "match", "team", "league", "coach", "striker", "referee", "stadium"],
    "food": ["bread", "soup", "oven", "garlic", "butter", "recipe", "flour", "onion"],
    "music": ["guitar", "chord", "melody", "drums", "album", "tempo", "piano", "choir"],
    "code": ["compiler", "kernel", "syntax", "thread", "pointer", "parser", "bug", "library"],
}
YEARS = range(2000, 2012)
HOSTILE = '=1+1<script>\u202e"'


def rows():
    random, written = np.random.default_rng(0), []

    def write(user, year, topic, length=20):
        text = " ".join(random.choice(TOPICS[topic], length))
        written.append({"id": f"d{len(written)}", "user": user, "time": year, "text": text})

    for year in YEARS:
        for number in range(30):
            write(f"crowd{number}", year, ("sport", "food", "music")[number % 3])
            if year >= 2003 + number // 4:
                write(f"crowd{number}", year, "code")
        write("contrarian", year, "code" if year < 2006 else "music", 40)
        write("pioneer", year, "code", 100)
        write("laggard", year, "food" if year < 2011 else "code")
        write("chef", year, "food", 60)
        write("cook", year, "food", 50)
    write("newcomer", 2011, "code")
    write("007", 2005, "food", 3)
    write(HOSTILE, 2004, "sport", 400)
    write(["crowd0", "Zoë 李"], 2007, "sport")
    write("timeless", None, "music")
    return written


@cache
def trained():
    """One model for all tests, which must not change its folder."""
    return datot.fit(datot.read(rows(), tokenizer="whitespace"), topics=4, model="tot", sweeps=100, alpha=0.1, seed=1)


def topic_numbers(model):
    columns = {word: column for column, word in enumerate(model.vocabulary)}
    return {name: int(model.topic_words[:, columns[words[0]]].argmax()) for name, words in TOPICS.items()}
