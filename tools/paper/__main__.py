"""Print the paper's results as tables, and draw its figures. DATOT_BENCH_CACHE names a folder that keeps runs."""

import argparse
from pathlib import Path

from tools.bench import corpora
from tools.paper import figure_6, figure_7, table_3
from tools.paper.samples import default_model, last_sample

TOPICS = 100


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.paper", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs/paper"), help="for the figures (default: docs/paper)")
    parser.add_argument("--sweeps", type=int, default=2000, help="of each of the 13 chains (default: 2000)")
    args = parser.parse_args()
    rows = corpora.rows_of("nips/nips.jsonl.gz")
    args.out.mkdir(parents=True, exist_ok=True)
    whole = corpora.Split.of(rows, [], tokenizer="whitespace")
    samples = {
        "The paper's settings": last_sample(whole, TOPICS, args.sweeps),
        "Our defaults": default_model(whole, TOPICS),
    }
    table_3.report(whole, samples, args.out)
    figure_6.report(whole, rows, samples, args.out)
    figure_7.report(corpora.nips(), args.sweeps, args.out)


if __name__ == "__main__":
    main()
