"""Table 3: the paper's eight topics, each beside the nearest of ours."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment

from datot.arrays import Array
from datot.model.evaluation.coherence import DIVERSE_WORDS, diversity, top_words
from datot.model.evaluation.likelihood import log_densities
from datot.model.ranking import best
from tools.bench.corpora import Split
from tools.bench.defaults import coherence
from tools.paper.markdown import print_table
from tools.paper.samples import POSITIONS, YEARS, Sample, authors_of

LISTED = 10
# Each topic's ten words and first five authors, as the paper prints them.
PUBLISHED = {
    "SVM and kernel methods": (
        "set support vector kernel function svm training problem space solution",
        "Scholkopf_B Crisp_D Laskov_P Steinhage_V Chapelle_O",
    ),
    "Neural networks": (
        "learning network neural input model training data figure networks function",
        "Reggia_J Todorov_E Horne_B Thmn_S Weigend_A",
    ),
    "Reinforcement learning": (
        "state learning belief policy function action states reinforcement actions mdp",
        "Zhang_N Rodriguez_A Dietterich_T Sallans_B Walker_M",
    ),
    "EM and mixture models": (
        "density log distribution mixture method gaussian likelihood entropy gaussians form",
        "Barron_A Wainwright_M Mukherjee_S Li_J Jebara_T",
    ),
    "Speech recognition": (
        "hmm speech hmms mixture suffix probabilistic probabilities singer acoustic saul",
        "Rigoll_G Singer_Y Nix_D Saul_L Hermansky_H",
    ),
    "Bayesian learning": (
        "bayesian sampling prior distribution monte carlo model posterior priors sample",
        "Schuurmans_D Sykacek_P Andrieu_C Rasmussen_C Zlochin_M",
    ),
    "Eye recognition and factor analysis": (
        "sejnowski eye ica vor disparity head position eeg parietal salk",
        "Sejnowski_T Pouget_A Anastasio_T Horiuchi_T Albright_T",
    ),
    "Data model and learning algorithm": (
        "learning model neural data function network input set networks figure",
        "Gray_M Dimitrov_A Galperin_G Malik_J Davies_S",
    ),
}


def listings(split: Split, sample: Sample) -> list[tuple[list[str], list[str]]]:
    """Each topic's words and authors. As in the paper, authors rank by the topic's share of their own mixture."""
    words, authors = list(split.corpus.vocabulary), authors_of(split)
    return [
        ([words[w] for w in best(phi, LISTED)], [authors[a] for a in best(theta, LISTED // 2)])
        for phi, theta in zip(sample.phi, sample.theta.T, strict=True)
    ]


def nearest_topics(split: Split, sample: Sample) -> Array:
    """A different topic for each published one. Squaring what they share puts one close match before two loose ones."""
    ours = [{*words, *authors} for words, authors in listings(split, sample)]
    shared = [[len(each & {*" ".join(published).split()}) for each in ours] for published in PUBLISHED.values()]
    return linear_sum_assignment(np.square(shared), maximize=True)[1]


def report(split: Split, samples: dict[str, Sample], out: Path) -> None:
    matches = {name: nearest_topics(split, sample) for name, sample in samples.items()}
    print_table(
        "All topics",
        ["", "NPMI", "Distinct top words", "Topics over 90% in one year", "Their share of all tokens"],
        [[name, *_summary(split, sample)] for name, sample in samples.items()],
    )
    for name, sample in samples.items():
        header = ["The paper's topic", "Our nearest topic's words", "Authors", "Tokens", "Busiest year"]
        print_table(f"Table 3: {name}", header, _rows(split, sample, matches[name]))
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    for part, (name, sample) in zip(figure.subfigures(len(samples)), samples.items(), strict=True):
        part.suptitle(name, fontweight="bold")
        for axes, title, topic in zip(part.subplots(2, 4).flat, PUBLISHED, matches[name], strict=True):
            _draw(axes, title, sample, topic)
    figure.savefig(out / "table-3.png")


def _summary(split: Split, sample: Sample) -> list[str]:
    narrow = sample.year_counts.max(axis=0) > 0.9 * sample.year_counts.sum(axis=0)
    distinct = diversity(top_words(sample.phi, DIVERSE_WORDS))
    held = sample.year_counts[:, narrow].sum() / sample.year_counts.sum()
    return [f"{coherence(split, sample.phi):.3f}", f"{distinct:.0%}", str(narrow.sum()), f"{held:.1%}"]


def _rows(split: Split, sample: Sample, topics: Array) -> list[list[str]]:
    rows, listed = [], listings(split, sample)
    for (title, (words, people)), topic in zip(PUBLISHED.items(), topics, strict=True):
        (ours, leaders), counts = listed[topic], sample.year_counts[:, topic]
        busiest = f"{YEARS[counts.argmax()]}: {counts.max() / counts.sum():.0%}"
        rows.append([title, _marked(ours, words), _marked(leaders, people), f"{counts.sum():,.0f}", busiest])
    return rows


def _marked(ours: list[str], published: str) -> str:
    return " ".join(f"**{each}**" if each in published.split() else each for each in ours)


def _draw(axes, title: str, sample: Sample, topic: int) -> None:
    """The histogram as shares of the topic's tokens, and the Beta's probability in a year's width."""
    counts, step = sample.year_counts[:, topic], POSITIONS[1] - POSITIONS[0]
    years = np.linspace(YEARS[0], YEARS[-1], 1201)
    curve = np.exp(log_densities(sample.psi[[topic]], np.interp(years, YEARS, POSITIONS))) * step
    axes.bar(YEARS, counts / counts.sum(), color="#9db8d9")
    axes.plot(years, curve, color="#b5402a")
    axes.set(ylim=(0, 1.3 * counts.max() / counts.sum()), xticks=YEARS[::4])
    axes.set_title(title, fontsize=9)
