"""Figure 6: Sejnowski_T's papers by year, and his interests by equation 8."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from datot.model.evaluation.likelihood import log_densities
from datot.model.ranking import best
from tools.bench.corpora import Row, Split
from tools.paper.markdown import print_table
from tools.paper.samples import POSITIONS, YEARS, Sample, authors_of

AUTHOR, SHOWN = "Sejnowski_T", 8


def report(split: Split, rows: list[Row], samples: dict[str, Sample], out: Path) -> None:
    years, author = [row["time"] for row in rows if AUTHOR in row["authors"]], authors_of(split).index(AUTHOR)
    figure = Figure(figsize=(9, 7.5), layout="constrained")
    papers, *panels = figure.subplots(1 + len(samples), sharex=True, height_ratios=[1] + [2.5] * len(samples))
    papers.bar(YEARS, [years.count(year) for year in YEARS], color="#9db8d9")
    papers.set(title=f"{AUTHOR}: {len(years)} papers", xticks=YEARS[::2], yticks=range(0, 8, 2))
    table = []
    for axes, (name, sample) in zip(panels, samples.items(), strict=True):
        topics = best(sample.theta[author], SHOWN)
        labels = [" ".join(split.corpus.vocabulary[w] for w in best(sample.phi[k], 4).tolist()) for k in topics]
        strength = sample.theta[author, topics] * np.exp(log_densities(sample.psi[topics], POSITIONS))
        axes.scatter(*np.meshgrid(YEARS, range(SHOWN), indexing="ij"), 400 * strength / strength.max(), "#35598a", "s")
        axes.set(title=name, yticks=range(SHOWN), yticklabels=labels, ylim=(SHOWN - 0.3, -0.7))
        leading = [f"{label} ({sample.theta[author, k]:.0%})" for label, k in zip(labels, topics, strict=True)]
        table.append([name, *leading[:3]])
    print_table(f"Figure 6: {AUTHOR}, {len(years)} papers", ["", "First topic", "Second", "Third"], table)
    figure.savefig(out / "figure-6.png")
