"""A week of a small site's logs, and what the tests ask of the models made from it."""

import gzip
from functools import cache

import numpy as np

import datot
from datot.corpus.corpus import Corpus
from tools.bench.generated_logs import START, Site

SITE = Site(users=150, topics=4, words=240)
DAY = 86_400
ENGINES = ["gibbs", "variational"]


@cache
def day(number, lines=900):
    return SITE.lines(number, lines, number * DAY + 60, (number + 1) * DAY - 1).tobytes()


def visit(user, words, number, second=0):
    time = (START + number * DAY + second).item().strftime("%d/%b/%Y:%H:%M:%S +0000")
    return f'{user} - - [{time}] "GET /{"-".join(words)} HTTP/1.1" 200 512 "-" "Mozilla/5.0"\n'.encode()


def written(path, *pieces):
    path.write_bytes(gzip.compress(b"".join(pieces)) if path.suffix == ".gz" else b"".join(pieces))
    return path


def own_words(topic, count=5):
    """A planted topic's commonest words."""
    return SITE.vocabulary[topic :: SITE.topics][:count]


def topic_of(model, words):
    columns = [list(model.vocabulary).index(word) for word in words]
    return int(model.topic_words[:, columns].sum(axis=1).argmax())


def overlaps(earlier, later):
    """The probability that each topic has kept on the same words."""
    common = sorted(set(earlier.vocabulary) & set(later.vocabulary))
    tables = [model.topic_words[:, [model.stored.word_numbers[word] for word in common]] for model in (earlier, later)]
    return np.minimum(*tables).sum(axis=1)


def corpus_of(model):
    return Corpus.open(model.state().child("corpus"))


def documents_in(*files):
    return datot.read(list(files), min_count=1, min_users=1).documents


def versions(folder):
    return sorted(int(path.name) for path in (folder / "versions").iterdir())
