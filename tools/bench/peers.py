"""The peers, each trained on a split's tokens. Only their training is timed, never their set-up."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from datot.arrays import Array, starts_of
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


def word_counts(split: Split) -> Any:
    """The training documents as a sparse matrix."""
    from scipy.sparse import csr_matrix

    words, starts = np.concatenate(split.documents), starts_of(np.array([len(words) for words in split.documents]))
    counts = csr_matrix((np.ones(len(words)), words, starts))
    counts.sum_duplicates()
    return counts


def scikit_learn_lda(
    split: Split, topics: int, passes: int, priors: tuple[float, float] | None, seed: int = 0, cores: int = 1
) -> Trained:
    from sklearn.decomposition import LatentDirichletAllocation

    counts, (alpha, beta) = word_counts(split), priors or (None, None)
    peer = LatentDirichletAllocation(
        topics, doc_topic_prior=alpha, topic_word_prior=beta, max_iter=passes, n_jobs=cores, random_state=seed
    )
    seconds, _ = timed(lambda: peer.fit(counts))
    return Trained(seconds, peer.components_ / peer.components_.sum(axis=1, keepdims=True))


def gensim_lda(
    split: Split, topics: int, passes: int, priors: tuple[float, float] | None, seed: int = 0, cores: int = 1
) -> Trained:
    """LdaModel on one core, and LdaMulticore on more."""
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel, LdaMulticore

    counts = word_counts(split)
    bags, names = list(Sparse2Corpus(counts, documents_columns=False)), {i: str(i) for i in range(counts.shape[1])}
    settings: dict[str, Any] = {"passes": passes, "eval_every": None, "random_state": seed}
    settings |= dict(zip(("alpha", "eta"), priors or (), strict=False))
    if cores > 1:  # Each worker needs a chunk, or a small corpus would run on one core.
        settings |= {"workers": cores, "chunksize": min(2000, -(-len(bags) // cores))}
    seconds, peer = timed(lambda: (LdaMulticore if cores > 1 else LdaModel)(bags, topics, names, **settings))
    return Trained(seconds, peer.get_topics())


def spark_lda(split: Split, topics: int, batches: int, priors: tuple[float, float], seed: int = 0) -> Trained:
    """MLlib's online LDA on two cores, with its default mini-batch of 5% of the documents. It needs Java 17."""
    import os
    import sys

    from pyspark.ml.clustering import LDA
    from pyspark.ml.linalg import SparseVector
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost", "PYSPARK_PYTHON": sys.executable}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.driver.memory": "4g"}
    settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.log.level": "ERROR"}
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        rows = [(SparseVector(row.shape[1], row.indices, row.data),) for row in word_counts(split)]
        documents = session.createDataFrame(rows, ["features"]).cache()
        documents.count()
        fixed = {"docConcentration": [priors[0]], "topicConcentration": priors[1], "optimizeDocConcentration": False}
        seconds, peer = timed(lambda: LDA(k=topics, maxIter=batches, seed=seed, **fixed).fit(documents))
        weights = peer.topicsMatrix().toArray().T
    return Trained(seconds, weights / weights.sum(axis=1, keepdims=True))
