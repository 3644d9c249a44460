"""Corpora drawn from the Author-Topic over Time model itself, so that the right answer is known."""

import string
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

import datot


@dataclass(frozen=True)
class Planted:
    rows: list  # dicts for datot.read
    vocabulary: list
    users: list
    topic_words: np.ndarray
    user_topics: np.ndarray
    psi: np.ndarray  # over times from 0 to 1, which the rows give as 0 to 1000

    def read(self):
        return datot.read(self.rows, tokenizer="whitespace")

    def words_of(self, model):
        """The model's topic-word matrix over the planted vocabulary."""
        column = {word: i for i, word in enumerate(self.vocabulary)}
        found = np.zeros((len(model.topic_words), len(self.vocabulary)))
        found[:, [column[word] for word in model.vocabulary]] = model.topic_words
        return found

    def match(self, model):
        """The model's topic for each planted one, and the total variation distance between their words."""
        distances = np.abs(self.topic_words[:, None] - self.words_of(model)).sum(axis=2) / 2
        planted, found = linear_sum_assignment(distances)
        return found, distances[planted, found]


def plant(topics=5, words=300, users=40, documents=600, length=50, alpha=0.2, most_authors=1, seed=0):
    """Topics peak one after another. A document's time follows one of its authors' topics, and tilts its tokens."""
    random = np.random.default_rng(seed)
    vocabulary = ["w" + "".join(letters) for letters in product(string.ascii_lowercase, repeat=3)][:words]
    names = [f"user{i}" for i in range(users)]
    topic_words = random.dirichlet(np.full(words, 0.03), topics)
    user_topics = random.dirichlet(np.broadcast_to(alpha, topics), users)
    peaks = (np.arange(topics) + 0.5) / topics
    psi = np.stack([1 + 5 * peaks, 1 + 5 * (1 - peaks)], axis=1)
    grid = np.linspace(0.0005, 0.9995, 1000)
    densities = grid ** (psi[:, :1] - 1) * (1 - grid) ** (psi[:, 1:] - 1)
    densities /= densities.sum(axis=1, keepdims=True)
    rows = []
    for number in range(documents):
        authors = random.choice(users, random.integers(most_authors) + 1, replace=False)
        joint = user_topics[authors].mean(axis=0)[:, None] * densities
        time = random.choice(len(grid), p=joint.sum(axis=0))
        mixture = joint[:, time] / joint[:, time].sum()
        tokens = random.choice(words, length, p=mixture @ topic_words)
        text = " ".join(vocabulary[word] for word in tokens)
        rows.append({"id": f"d{number}", "authors": [names[a] for a in authors], "time": int(time), "text": text})
    return Planted(rows, vocabulary, names, topic_words, user_topics, psi)
