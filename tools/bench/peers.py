"""The peers, each trained on a split's tokens. Only their training is timed, never their set-up."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from datot.arrays import Array
from tools.bench.corpora import Split
from tools.bench.harness import timed


class Trained(NamedTuple):
    seconds: float
    topic_words: Array


def tomotopy_model(documents: list[Array], topics: int, priors: tuple[float, float] | None, seed: int = 0) -> Any:
    """An initialised LDA whose words are numbers. With no priors, it keeps its defaults and optimises α."""
    import tomotopy

    model = tomotopy.LDAModel(k=topics, seed=seed, **dict(zip(("alpha", "eta"), priors or (), strict=False)))
    if priors:
        model.optim_interval = 0
    for words in documents:
        model.add_doc(list(map(str, words.tolist())))
    model.train(0, workers=1)
    return model


def tomotopy_words(model: Any, words: int) -> Array:
    topic_words = np.zeros((model.k, words))
    topic_words[:, list(map(int, model.used_vocabs))] = [model.get_topic_word_dist(k) for k in range(model.k)]
    return topic_words


def tomotopy_lda(split: Split, topics: int, sweeps: int, priors: tuple[float, float] | None, seed: int = 0) -> Trained:
    model = tomotopy_model(split.documents, topics, priors, seed)
    seconds, _ = timed(lambda: model.train(sweeps, workers=1))
    return Trained(seconds, tomotopy_words(model, len(split.corpus.vocabulary)))


def gensim_author_topic(
    split: Split, topics: int, passes: int, priors: tuple[float, float] | None, seed: int = 0
) -> Trained:
    from gensim.models import AuthorTopicModel

    bags = [list(Counter(words.tolist()).items()) for words in split.documents]
    written = defaultdict(list)
    for document, authors in enumerate(split.authors):
        for author in authors:
            written[author].append(document)
    model = AuthorTopicModel(
        num_topics=topics,
        id2word={word: str(word) for word in range(len(split.corpus.vocabulary))},
        passes=passes,
        random_state=seed,
        eval_every=0,
        **({"alpha": np.full(topics, priors[0]), "eta": priors[1]} if priors else {}),
    )
    seconds, _ = timed(lambda: model.update(bags, dict(written), dict(enumerate(split.authors))))
    return Trained(seconds, model.get_topics())
