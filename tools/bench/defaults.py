"""Default settings against the peers', at the same number of topics and on the same tokens, over three seeds.

These are figures of quality, so a busy machine does not change them. DATOT_BENCH_CACHE names a folder that keeps
finished runs.
"""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import datot
from datot.arrays import Array, starts_of
from datot.model.evaluation.coherence import COHERENT_WORDS, npmi, top_words
from datot.model.evaluation.guessing import dating_errors
from datot.model.evaluation.likelihood import log_densities
from datot.model.evaluation.sources import read_documents
from datot.model.model import Model
from datot.options import Options
from datot.training.defaults import resolve
from tools.bench import corpora, peers
from tools.bench.corpora import Split
from tools.bench.harness import Figure, main
from tools.bench.remembered import remembered

TOPICS, SEEDS = 50, (1, 2, 3)
PEERS = {
    "tomotopy": partial(peers.tomotopy_lda, sweeps=500),  # the most that our stopping rule allows
    "scikit-learn": partial(peers.scikit_learn_lda, passes=10),
    "gensim": partial(peers.gensim_lda, passes=5),
    "gensim AuthorTopicModel": partial(peers.gensim_author_topic, passes=5),
}
RIVALS = {
    "lda": ["tomotopy", "scikit-learn", "gensim"],
    "at": ["gensim AuthorTopicModel"],
    "atot": ["gensim AuthorTopicModel"],
}

Scores = dict[str, Array]  # for each measure, its value with each seed


def scores(split: Split, contender: str) -> Scores:
    """Of a peer, or of one of our models."""
    tokens = hashlib.sha256(np.concatenate([*split.documents, *split.held_out]).tobytes()).hexdigest()[:12]
    run = _peer if contender in PEERS else _ours
    runs = [remembered(f"{tokens} {contender} {seed}", partial(run, split, contender, seed)) for seed in SEEDS]
    return {name: np.array([each[name] for each in runs]) for name in runs[0]}


def _peer(split: Split, name: str, seed: int) -> dict[str, float]:
    with threadpool_limits(1):
        return of_topics(split, PEERS[name](split, TOPICS, priors=None, seed=seed).topic_words)


def _ours(split: Split, kind: str, seed: int) -> dict[str, Any]:
    model = datot.fit(split.corpus, model=kind, topics=TOPICS, seed=seed, progress=False)
    return of_topics(split, model.topic_words) | dating(split, model) | {"owned": owned_topics(model)}


def dating(split: Split, model: Model) -> dict[str, Any]:
    """Errors by the topics' timelines, which is how `attribute` dates a text, and by their Beta curves."""
    stored, (documents, _) = model.stored, read_documents(model, split.test_rows, {})
    counts = stored.slice_counts[:-1]
    curves = np.exp(log_densities(stored.psi, stored.require_axis().positions)) * counts.sum(axis=0)
    curves *= (counts.sum(axis=1) / curves.sum(axis=1))[:, None]
    error, median, unit = dating_errors(stored, documents, counts)
    return {"timelines": error, "curves": dating_errors(stored, documents, curves)[0], "median": median, "unit": unit}


def of_topics(split: Split, topic_words: Array) -> dict[str, float]:
    return {"perplexity": split.perplexity(topic_words), "npmi": coherence(split, topic_words)}


def coherence(split: Split, topic_words: Array) -> float:
    """Mean NPMI, counted in the training and held-out documents together."""
    documents = [*split.documents, *filter(len, split.held_out)]
    texts = [(starts_of(np.array([len(words) for words in documents])), np.concatenate(documents))]
    return npmi(top_words(topic_words, COHERENT_WORDS), texts).mean()


def owned_topics(model: Model) -> int:
    """How many topics have over half of their tokens from one user."""
    return sum(topic.users[0].score > 0.5 for topic in model.topics(users=1).topics if topic.users)


def _spread(values: Array, digits: int) -> str:
    return f"{values.mean():.{digits}f} ± {values.std(ddof=1):.{digits}f}"


def _against_peers(name: str, split: Split) -> Iterator[Figure]:
    for kind, rivals in RIVALS.items():
        for rival in rivals:
            ours, theirs = scores(split, kind), scores(split, rival)
            ratio = ours["perplexity"].mean() / theirs["perplexity"].mean()
            detail = f"{_spread(ours['perplexity'], 0)} against {_spread(theirs['perplexity'], 0)}"
            yield Figure(f"{name}: perplexity of {kind} over {rival}'s", ratio, "×", detail, at_most=1)
            gain = ours["npmi"].mean() - theirs["npmi"].mean()
            detail = f"{_spread(ours['npmi'], 3)} against {_spread(theirs['npmi'], 3)}"
            yield Figure(f"{name}: NPMI of {kind} less {rival}'s", gain, "", detail, at_least=0)
    timed, untimed = scores(split, "atot"), scores(split, "at")
    for rival, errors, rival_errors in (
        ("at's, by Beta curves", timed["curves"], untimed["curves"]),
        ("at's, by timelines", timed["timelines"], untimed["timelines"]),
        ("the median date's", timed["timelines"], timed["median"]),
    ):
        detail = f"{_spread(errors, 2)} against {_spread(rival_errors, 2)} {timed['unit'][0]}"
        ratio = errors.mean() / rival_errors.mean()
        yield Figure(f"{name}: dating error of atot over {rival}", ratio, "×", detail, at_most=1)


def nips() -> Iterator[Figure]:
    return _against_peers("NIPS", corpora.nips())


def state_of_the_union() -> Iterator[Figure]:
    return _against_peers("State of the Union", corpora.state_of_the_union())


def hacker_news() -> Iterator[Figure]:
    """The titles of a fifth of the users, since three of the peers loop over documents in Python."""
    return _against_peers("Hacker News titles", corpora.hacker_news_titles(one_user_in=5, one_held_out_in=10))


def weibo() -> Iterator[Figure]:
    return _against_peers("Weibo", corpora.weibo())


def few_users() -> Iterator[Figure]:
    """Whether the default model gives subjects, and not presidents."""
    split = corpora.state_of_the_union()
    default, found = resolve(Options(), split.corpus).model, {kind: scores(split, kind) for kind in (*RIVALS, "tot")}
    for kind, each in found.items():
        title = f"State of the Union: NPMI of {kind}{', the default' * (kind == default)}"
        detail = (
            f"{_spread(each['npmi'], 3)}; one speaker has most of {each['owned'].mean():.1f} of {TOPICS} topics; "
            f"perplexity {_spread(each['perplexity'], 0)}; dating {_spread(each['timelines'], 2)} {each['unit'][0]}"
        )
        yield Figure(title, each["npmi"].mean(), "", detail)


if __name__ == "__main__":
    main(nips, state_of_the_union, hacker_news, weibo, few_users)
