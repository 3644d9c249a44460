"""The frozen rounds against the sequential twin, and the default time weight, on real text. `-s` shows the figures."""

import numpy as np
import pytest
from scipy import stats

import datot
from datot.options import Options
from datot.training import defaults
from datot.training.defaults import pose, resolve
from datot.training.engines import ENGINES
from datot.training.schedule import Schedule
from tests.inference.sequential import Sequential
from tools.bench import corpora

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("data")]


def short_texts():
    rows = corpora.rows_of("hn-links/links.csv.gz")[:50_000]
    return corpora.every_nth([{"text": row["title"]} for row in rows], 10)


def thirty_documents():
    training, test = corpora.nips_rows()
    return corpora.Split.of(training[::50][:30], test, tokenizer="whitespace")


def fast(split, options):
    model = datot.fit(split.corpus, **options)
    manifest, alpha = model.stored.manifest, model.stored.alpha
    return split.perplexity(model.topic_words), manifest["history"][-1][1], alpha.sum(), manifest["beta"]


def sequential(split, options):
    corpus, schedule = split.corpus, Schedule(ENGINES["gibbs"].pace, options["sweeps"])
    problem = pose(resolve(Options(**options), corpus), corpus)
    twin, sums = Sequential([corpus.shard(i) for i in range(len(corpus.shard_tokens))], problem), 0
    for sweep in range(1, schedule.total + 1):
        twin.sweep()
        if problem.time_weight:
            twin.fit_times()
        if schedule.measures(sweep) and sweep >= problem.settling:
            twin.learn_alpha()
        if schedule.measures(sweep) and sweep >= 2 * problem.settling:
            twin.learn_beta()
        if sweep in schedule.averaged_sweeps:
            sums = sums + twin.state.n_wk.T
    weights = sums / len(schedule.averaged_sweeps) + twin.state.beta
    perplexity = split.perplexity(weights / weights.sum(axis=1, keepdims=True))
    return perplexity, twin.log_joint() / corpus.tokens, twin.state.alpha.sum(), twin.state.beta[0]


@pytest.mark.parametrize(
    ("make_split", "options"),
    [
        (corpora.nips, {"model": "atot", "topics": 20, "sweeps": 100}),
        (short_texts, {"model": "lda", "topics": 20, "sweeps": 200}),
        (thirty_documents, {"model": "lda", "topics": 20, "sweeps": 200}),
    ],
    ids=["nips", "short texts", "thirty documents"],
)
def test_frozen_rounds_are_as_good_as_sequential_sampling(make_split, options, monkeypatch):
    monkeypatch.setattr(defaults, "spare_topics", lambda topics: 0)  # The twin has no head start.
    monkeypatch.setattr(defaults, "MOMENTUM", 0)
    split = make_split()
    ours, twins = (
        np.mean([run(split, options | {"seed": seed}) for seed in range(5)], axis=0) for run in (fast, sequential)
    )
    print(f"\nperplexity, joint, Σα, β: {ours.round(4).tolist()} against {twins.round(4).tolist()}")
    assert ours[0] == pytest.approx(twins[0], rel=0.01)
    assert ours[1] == pytest.approx(twins[1], abs=0.05)
    assert ours[2:] == pytest.approx(twins[2:], rel=0.15)


@pytest.mark.parametrize("make_split", [corpora.nips, corpora.state_of_the_union, corpora.hacker_news_titles])
def test_the_default_time_weight_costs_little_and_collapses_no_topic(make_split):
    split = make_split()
    timed, plain = (datot.fit(split.corpus, model=model) for model in ("atot", "at"))
    ratio = split.perplexity(timed.topic_words) / split.perplexity(plain.topic_words)

    narrowest = (stats.beta.std(*timed.stored.psi.T) / split.corpus.time_axis.widths.max()).min()
    collapsed = [
        int((counts.max(axis=0) > 0.9 * counts.sum(axis=0)).sum())
        for counts in (model.stored.slice_counts for model in (timed, plain))
    ]
    print(f"\natot / at {ratio:.4f}; narrowest Beta {narrowest:.2f} periods; topics in one period {collapsed}")
    assert ratio < 1.02
    assert collapsed[0] == 0
