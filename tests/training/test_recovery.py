"""Training finds what was planted."""

import numpy as np
import pytest

import datot
from datot.training import defaults
from tests.planted import plant
from tools.bench.corpora import Split


@pytest.mark.parametrize("kind", ["atot", "at", "tot", "lda"])
def test_topics_and_users_are_recovered(planted, corpus, kind):
    model = datot.fit(corpus, model=kind, topics=5)
    found, distances = planted.match(model)
    assert distances.max() < 0.08
    rows = [list(model.users).index(user) for user in planted.users]
    errors = np.abs(model.user_topics[rows][:, found] - planted.user_topics).sum(axis=1) / 2
    # Without users in the model, co-authors share a document evenly, which blurs their profiles.
    assert errors.mean() < (0.15 if kind in ("atot", "at") else 0.35)


def test_spare_topics_keep_subjects_apart(monkeypatch):
    planted = plant(topics=16, words=1000, documents=1200, users=1200, alpha=0.05)
    corpus = planted.read()

    def worst_distances():
        models = (datot.fit(corpus, model="lda", topics=16, sweeps=80, seed=seed) for seed in range(5))
        return [planted.match(model)[1].max() for model in models]

    assert max(worst_distances()) < 0.2
    monkeypatch.setattr(defaults, "spare_topics", lambda topics: 0)
    assert max(worst_distances()) > 0.5


def test_betas_are_recovered_and_a_late_topic_peaks_late():
    planted = plant(documents=6000, length=10)
    model = datot.fit(planted.read(), topics=5)
    psi = model.stored.psi[planted.match(model)[0]]
    assert psi[:, 0] / psi.sum(axis=1) == pytest.approx(planted.psi[:, 0] / planted.psi.sum(axis=1), abs=0.03)
    assert psi.sum(axis=1) == pytest.approx(planted.psi.sum(axis=1), rel=0.25)


def test_the_priors_are_learned_unless_they_are_given(corpus):
    learned, given = (datot.fit(corpus, topics=5, **priors).stored for priors in ({}, {"alpha": 0.7, "beta": 0.3}))
    assert 0.1 < learned.alpha.mean() < 0.4  # planted: 0.2
    assert len(set(learned.alpha)) == 5
    assert learned.manifest["beta"] < 0.2
    assert (given.alpha.tolist(), given.manifest["beta"]) == ([0.7] * 5, 0.3)


@pytest.mark.parametrize(
    ("scheme", "shares"), [("equal", [1, 1, 1]), ("harmonic", [6, 3, 2]), ("first-last", [2, 1, 2])]
)
def test_co_authors_share_tokens_by_their_weights(scheme, shares):
    rows = [{"authors": ["A", "B", "C"], "text": "one two three " * 100}] * 30
    model = datot.fit(datot.read(rows, tokenizer="whitespace"), topics=1, sweeps=10, author_weights=scheme)
    tokens = [model.interests(user).evidence.tokens for user in "ABC"]
    assert tokens == pytest.approx(9000 * np.array(shares) / sum(shares), rel=0.05)


def test_held_out_perplexity_is_lowest_near_the_true_number_of_topics():
    rows = plant(topics=8, documents=700, users=300).rows
    split = Split.of(rows[:500], rows[500:], tokenizer="whitespace")
    scores = {
        k: split.perplexity(datot.fit(split.corpus, topics=k, model="lda").topic_words) for k in (2, 4, 8, 10, 60)
    }
    assert min(scores, key=scores.get) in (8, 10)


@pytest.mark.parametrize("sweeps", range(9, 16))
def test_a_short_run_counts_every_token_in_its_topics(corpus, sweeps):
    """No sweep with spare topics may be averaged."""
    model = datot.fit(corpus, topics=5, sweeps=sweeps)
    assert model.stored.slice_counts.sum() == pytest.approx(corpus.tokens)
