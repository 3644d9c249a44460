"""Figure 7: perplexity of single-author test papers, for AToT and for AT with Betas fitted afterwards."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import logsumexp

from datot.arrays import Array
from datot.model.evaluation.likelihood import log_densities
from tools.bench.corpora import Split
from tools.bench.remembered import remembered
from tools.paper.markdown import print_table
from tools.paper.samples import POSITIONS, YEARS, Sample, authors_of, default_model, paper_samples

TOPICS, SAMPLES = (5, 10, 20, 50, 100, 200), 10
MEASURES = ("Equation 9: words and year", "Words, given the author", "Words, given the author and year")
MODELS = {"AToT": "atot", "AT": "at"}


def log_likelihoods(sample: Sample, words: Array, author: int, year: int) -> list[float]:
    """Of one paper, by each of the measures. A narrow Beta underflows, so its weights stay in logs."""
    logs = np.log(sample.theta[author]) + log_densities(sample.psi, POSITIONS[year == YEARS])[0]
    of_year, likelihoods = logsumexp(logs), sample.phi[:, words]
    given_year = np.log(np.exp(logs - of_year) @ likelihoods).sum()
    return [given_year + len(words) * of_year, np.log(sample.theta[author] @ likelihoods).sum(), given_year]


def perplexities(split: Split, samples: list[Sample]) -> Array:
    """Each paper's probability is averaged over the samples, and all papers' tokens are pooled."""
    authors, total, tokens = authors_of(split), np.zeros(len(MEASURES)), 0
    for row, words in zip(split.test_rows, split.held_out, strict=True):
        if len(row["authors"]) == 1:
            logs = [log_likelihoods(sample, words, authors.index(*row["authors"]), row["time"]) for sample in samples]
            total += logsumexp(logs, axis=0) - np.log(len(samples))
            tokens += len(words)
    return np.exp(-total / tokens)


def report(split: Split, sweeps: int, out: Path) -> None:
    def run(model: str, topics: int) -> dict[str, Array]:
        return {"perplexities": perplexities(split, paper_samples(split, model, topics, sweeps, SAMPLES))}

    lines = {
        name: [remembered(f"figure 7 {model} {k} {sweeps}", partial(run, model, k))["perplexities"] for k in TOPICS]
        for name, model in MODELS.items()
    }
    lines["Our defaults"] = [perplexities(split, [default_model(split, k)]) for k in TOPICS]
    lines["One topic"] = [perplexities(split, [default_model(split, 1)])] * len(TOPICS)
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    for index, (axes, measure) in enumerate(zip(figure.subplots(1, len(MEASURES)), MEASURES, strict=True)):
        values = {name: np.array(line)[:, index] for name, line in lines.items()}
        rows = [[name, *(f"{value:,.0f}" for value in line)] for name, line in values.items()]
        print_table(f"Figure 7, {sweeps} sweeps. {measure}", ["K", *map(str, TOPICS)], rows)
        for name, line in values.items():
            axes.plot(TOPICS, line, ":" if name == "One topic" else "o-", label=name)
        axes.set(title=measure, xscale="log", xlabel="topics", ylabel="perplexity")
        axes.set_xticks(TOPICS, map(str, TOPICS))
        axes.minorticks_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(lines))
    figure.savefig(out / "figure-7.png")
