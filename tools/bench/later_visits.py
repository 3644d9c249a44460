"""Predicting users' later URL words on the Hacker News links, from the first 80% by time."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

import datot
from datot.arrays import Array, starts_of
from datot.corpus.corpus import Corpus
from datot.model.model import Model
from tools.bench.corpora import Split, rows_of
from tools.bench.peers import tomotopy_model, tomotopy_words

SMOOTHINGS = 2.0 ** np.arange(0, 14, 0.5)


@dataclass(frozen=True, eq=False)
class LaterVisits:
    """Every method sees the same tokens, and predicts the later ones in the vocabulary of the users it has seen."""

    corpus: Corpus
    users: list[str]
    histories: list[Array]  # each user's training tokens
    later_users: Array
    later_words: Array

    @classmethod
    def of_links(cls) -> "LaterVisits":
        rows = sorted(rows_of("hn-links/links.csv.gz"), key=lambda row: row["time"])
        cut = len(rows) * 8 // 10
        corpus = datot.read([{name: row[name] for name in ("user", "time", "url")} for row in rows[:cut]])
        histories = user_histories(corpus)
        users, words = ({name: i for i, name in enumerate(names)} for names in (histories, corpus.vocabulary))
        later = [
            (users[row["user"]], words[word])
            for row in rows[cut:]
            if row["user"] in users
            for word in corpus.tokenizer.url_tokens(row["url"])
            if word in words
        ]
        return cls(corpus, list(users), list(histories.values()), *np.array(later).T)

    def of_mixtures(self, user_topics: Array, topic_words: Array) -> float:
        return _perplexity(np.einsum("ik,ki->i", user_topics[self.later_users], topic_words[:, self.later_words]))

    def of_model(self, model: Model) -> float:
        place = {user: number for number, user in enumerate(model.users)}
        return self.of_mixtures(model.user_topics[[place[user] for user in self.users]], model.topic_words)

    def of_frequencies(self) -> float:
        return _perplexity(self._frequencies)

    def of_own_history(self) -> float:
        """A user's words plus some of everyone's. How many is chosen on the later tokens, which favours this method."""
        starts, words = starts_of(np.array(list(map(len, self.histories)))), np.concatenate(self.histories)
        counts = csr_matrix((np.ones(len(words)), words, starts))
        counts.sum_duplicates()
        own, tokens = np.ravel(counts[self.later_users, self.later_words]), np.diff(starts)[self.later_users]
        return min(_perplexity((own + weight * self._frequencies) / (tokens + weight)) for weight in SMOOTHINGS)

    def of_tomotopy(self, topics: int, sweeps: int, priors: tuple[float, float] | None) -> float:
        peer = tomotopy_model(self.histories, topics, priors)
        peer.train(sweeps, workers=1)
        mixtures = np.array([document.get_topic_dist() for document in peer.docs])
        return self.of_mixtures(mixtures, tomotopy_words(peer, len(self.corpus.vocabulary)))

    def of_gensim(self, topics: int, passes: int, **settings: Any) -> float:
        from gensim.models import LdaModel

        bags = [list(Counter(words.tolist()).items()) for words in self.histories]
        names = dict(enumerate(self.corpus.vocabulary))
        peer = LdaModel(bags, topics, names, passes=passes, eval_every=None, random_state=0, **settings)
        gamma = peer.inference(bags)[0]
        return self.of_mixtures(gamma / gamma.sum(axis=1, keepdims=True), peer.get_topics())

    @cached_property
    def _frequencies(self) -> Array:
        return np.asarray(self.corpus.word_counts[self.later_words] / self.corpus.tokens)


def user_histories(corpus: Corpus) -> dict[str, Array]:
    """Each user's tokens as one document, which is how LDA models a log."""
    split, visits = Split(corpus, []), dict[str, list[Array]]()
    for (user,), words in zip(split.authors, split.documents, strict=True):
        visits.setdefault(user, []).append(words)
    return {user: np.concatenate(pieces) for user, pieces in visits.items()}


def _perplexity(probabilities: Array) -> float:
    return float(np.exp(-np.log(probabilities).mean()))
