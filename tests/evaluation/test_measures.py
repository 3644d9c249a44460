"""Each measure against a slow and obvious twin, or against the answers that a user would get."""

import math
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import beta

import datot
from datot.arrays import starts_of
from datot.model.evaluation.coherence import diversity, npmi
from datot.model.scoring import completion_perplexity
from tests import story


def texts_of(documents):
    return [(starts_of(np.array([len(words) for words in documents])), np.concatenate(documents))]


def numbered(model, rows):
    number = {word: index for index, word in enumerate(model.vocabulary)}
    return [np.array([number[word] for word in row["text"].split() if word in number]) for row in rows]


@pytest.fixture(scope="module")
def evaluation(model, unseen):
    return model.evaluate(unseen)


def test_completion_agrees_with_plain_em():
    random = np.random.default_rng(0)
    phi = random.dirichlet(np.full(30, 0.3), 7)
    documents = [random.integers(30, size=length) for length in (0, 1, 2, 3, 8, 101)]
    logs = []
    for words in documents:
        theta = np.full(7, 1 / 7)
        for _ in range(50):
            joint = theta[:, None] * phi[:, words[::2]]
            theta = (joint / joint.sum(axis=0)).sum(axis=1) + 0.1
            theta /= theta.sum()
        logs += np.log(theta @ phi[:, words[1::2]]).tolist()
    assert completion_perplexity(phi, documents) == pytest.approx(math.exp(-np.mean(logs)))


def test_even_topics_are_as_perplexed_as_the_vocabulary_is_large():
    assert completion_perplexity(np.full((3, 40), 1 / 40), [np.arange(40)]) == pytest.approx(40)


@pytest.mark.parametrize("word", [-1, 40])
def test_a_word_outside_the_table_is_refused(word):
    with pytest.raises(IndexError):
        completion_perplexity(np.full((3, 40), 1 / 40), [np.array([0, word])])


def test_perplexities_given_authors_follow_their_formulas(model, unseen, evaluation):
    axis, users, plain, timed = model.stored.axis, list(model.users), [], []
    for row, words in zip(unseen, numbered(model, unseen), strict=True):
        theta = model.user_topics[[users.index(author) for author in row["authors"]]].mean(axis=0)
        plain += np.log(theta @ model.topic_words[:, words]).tolist()
        if axis.edges[0] <= row["time"] <= axis.last:
            densities = beta.pdf(axis.positions[axis.slice_of(row["time"])], *model.stored.psi.T)
            timed += np.log(theta * densities @ model.topic_words[:, words]).tolist()
    assert evaluation.author_perplexity.value == pytest.approx(math.exp(-np.mean(plain)))
    assert evaluation.equation_9.value == pytest.approx(math.exp(-np.mean(timed)))


def test_ranks_and_dates_are_those_of_attribute(model, unseen):
    ranks, errors, axis = [], [], model.stored.axis
    rows = [row for row in unseen[:30] if axis.first <= row["time"] <= axis.last]
    for row in rows:
        answer = model.attribute(row["text"], limit=1000)
        ranked = [each.user for each in answer.users]
        ranks.append(1 + min(map(ranked.index, row["authors"])))
        errors.append(abs(axis.edges[axis.labels.index(answer.time)] - axis.edges[axis.slice_of(row["time"])]))
    evaluation = model.evaluate(rows)
    assert evaluation.authorship_rank.value == pytest.approx(np.mean(ranks))
    assert evaluation.dating_error.value == pytest.approx(np.mean(errors))


def test_ranks_among_sampled_rivals_estimate_the_true_ones(model, unseen, evaluation, monkeypatch):
    monkeypatch.setattr("datot.model.evaluation.guessing.MOST_RIVALS", 20)
    assert model.evaluate(unseen).authorship_rank.value == pytest.approx(evaluation.authorship_rank.value, rel=0.25)


def test_a_model_of_planted_data_beats_every_baseline(evaluation):
    for name in ("perplexity", "author_perplexity", "equation_9", "dating_error", "authorship_rank"):
        assert getattr(evaluation, name).value < 0.9 * getattr(evaluation, name).baseline, name
    assert evaluation.npmi.value > evaluation.npmi.baseline + 0.1
    assert evaluation.diversity.value > evaluation.diversity.baseline


def test_one_topic_scores_what_the_baselines_score(planted, unseen):
    corpus = datot.read(planted.rows[:700], tokenizer="whitespace")
    evaluation = datot.fit(corpus, topics=1, sweeps=2, beta=1e-6).evaluate(unseen)
    for name in ("perplexity", "author_perplexity", "npmi", "diversity", "dating_error", "authorship_rank"):
        assert getattr(evaluation, name).value == pytest.approx(getattr(evaluation, name).baseline, rel=1e-3), name


def test_no_measure_depends_on_the_size_of_the_test_set(model, unseen, evaluation):
    thrice = model.evaluate([row | {"id": f"{row['id']}/{copy}"} for copy in range(3) for row in unseen])
    assert thrice.documents == 3 * evaluation.documents
    for name in ("perplexity", "author_perplexity", "equation_9", "npmi", "dating_error", "authorship_rank"):
        assert getattr(thrice, name).value == pytest.approx(getattr(evaluation, name).value), name


def test_a_narrow_curve_far_from_a_document_leaves_equation_9_finite():
    rows = [
        {"user": f"u{i % 4}", "time": 1900 + 100 * (i % 2), "text": ("a b ", "c d ")[i % 2] * 500} for i in range(8)
    ]
    model = datot.fit(datot.read(rows, tokenizer="whitespace"), model="atot", topics=2, time_weight=1, sweeps=20)
    measure = model.evaluate([{"user": "u0", "time": 1950, "text": "a b c"}]).equation_9
    assert measure.baseline < measure.value < math.inf


@pytest.fixture(scope="module")
def documents():
    """More than are counted at once. Words 0 and 1 never meet."""
    random = np.random.default_rng(1)
    drawn = (random.integers(2, 20 + 20 * (number % 2), size=random.integers(1, 9)) for number in range(4200))
    return [np.append(words, number % 2) for number, words in enumerate(drawn)]


TOPS = np.array([[0, 1, 2, 3, 30], [25, 1, 39, 31, 4]])


def test_npmi_agrees_with_its_definition(documents):
    sets = [set(words.tolist()) for words in documents]

    def share(*words):
        return np.mean([each.issuperset(words) for each in sets])

    def score(a, b):
        return math.log((share(a, b) + 1e-12) / share(a) / share(b)) / -math.log(share(a, b) + 1e-12)

    expected = [np.mean([score(*pair) for pair in combinations(row, 2)]) for row in TOPS.tolist()]
    assert npmi(TOPS, texts_of(documents)) == pytest.approx(expected)
    assert npmi(TOPS, texts_of(documents[:77]) + texts_of(documents[77:])) == pytest.approx(expected)


def test_npmi_agrees_with_gensim(documents):
    pytest.importorskip("gensim")
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    texts = [list(map(str, words)) for words in documents]
    whole_documents = {"window_size": max(map(len, texts)), "processes": 1, "coherence": "c_npmi"}
    peer = CoherenceModel(
        topics=TOPS.astype(str).tolist(), texts=texts, dictionary=Dictionary(texts), **whole_documents
    )
    assert npmi(TOPS, texts_of(documents)) == pytest.approx(peer.get_coherence_per_topic(), abs=1e-9)


@pytest.mark.parametrize("tops", [[[0, 1]], [[0, 7]], [[7, 8]], [[0]]], ids=["always", "one absent", "absent", "alone"])
def test_words_that_the_documents_tell_nothing_of_count_zero(tops):
    assert npmi(np.array(tops), texts_of([np.array([0, 1]), np.array([1, 0, 2])])).tolist() == [0]


def test_diversity_is_the_share_of_distinct_words():
    assert diversity(np.array([[1, 2], [2, 3]])) == 0.75


def test_years_are_dated_in_years():
    dating = story.trained().evaluate([{"time": 2000, "text": "compiler kernel syntax " * 5}]).dating_error
    assert (dating.unit, dating.documents) == ("years", 1)
    assert 5 < dating.value < 11.1
