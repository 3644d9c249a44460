"""`datot update` with a tenth more data, against training again on all of it. Both go from files to a published model.

The data is in order of time. The last twentieth is held out, and the tenth is what comes just before it.
"""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import datot
from datot.model.model import Model
from datot.model.scoring import completion_perplexity
from tools.bench.corpora import Row, rows_of
from tools.bench.harness import Figure, main, timed

TOPICS = 100
REPEATS = 2


def documents() -> Iterator[Figure]:
    rows = sorted(rows_of("nips/nips.jsonl.gz"), key=lambda row: row["time"])
    yield from _compare("NIPS, Gibbs", rows, {"tokenizer": "whitespace"}, {})
    yield from _compare("NIPS, variational", rows, {"tokenizer": "whitespace"}, {"engine": "variational"})


def logs() -> Iterator[Figure]:
    rows = sorted(rows_of("hn-links/links.csv.gz"), key=lambda row: row["time"])
    rows = [{name: row[name] for name in ("user", "time", "url")} for row in rows]
    yield from _compare("Hacker News links, Gibbs", rows, {}, {})
    yield from _compare("Hacker News links, variational", rows, {}, {"engine": "variational"})


def _compare(name: str, rows: list[Row], reading: dict[str, Any], options: dict[str, Any]) -> Iterator[Figure]:
    known = len(rows) * 19 // 20
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        old, new = folder / "old.jsonl", folder / "new.jsonl"
        for path, part in ((old, rows[: known * 10 // 11]), (new, rows[known * 10 // 11 : known])):
            path.write_text("".join(f"{json.dumps(row)}\n" for row in part))

        def train(files: list[Path], out: str) -> Model:
            return datot.fit(datot.read(files, **reading), topics=TOPICS, out=folder / out, progress=False, **options)

        stale = train([old], "stale")
        datot.update(stale, new, out=folder / "warm-up", sweeps=1, progress=False)  # Compiles what training does not.
        updating, updated = timed(lambda: datot.update(stale, new, out=folder / "updated", progress=False), REPEATS)
        training, retrained = timed(lambda: train([old, new], "retrained"), REPEATS)
        sweeps = [model.stored.manifest["options"]["sweeps"] for model in (updated, retrained)]
        detail = f"{updating:.2f} s and {sweeps[0]} sweeps against {training:.2f} s and {sweeps[1]}"
        yield Figure(f"{name}: an update's time, of a retrain's", 100 * updating / training, "%", detail, at_most=25)

        held_out = _held_out(retrained, rows[known:])
        ours, theirs = _perplexities([updated, retrained], held_out)
        without, baseline = _perplexities([stale, retrained], held_out)
        unknown = set(retrained.vocabulary) - set(updated.vocabulary)
        missed = sum(word in unknown for words in held_out for word in words) / sum(map(len, held_out))
        detail = (
            f"{ours:,.0f} against {theirs:,.0f}; {100 * (without / baseline - 1):+.1f}% with no update; "
            f"only the retrain knows {missed:.1%} of the held-out tokens"
        )
        yield Figure(f"{name}: its perplexity, over a retrain's", 100 * (ours / theirs - 1), "%", detail, at_most=2)


def _held_out(model: Model, rows: list[Row]) -> list[list[str]]:
    """The tokens of each document, or of each user's URLs."""
    tokenizer, by_user = model.stored.tokenizer, defaultdict(list)
    if "url" not in rows[0]:
        return [tokenizer.tokens(row["text"]) for row in rows]
    for row in rows:
        by_user[row["user"]] += tokenizer.url_tokens(row["url"])
    return list(by_user.values())


def _perplexities(models: list[Model], held_out: list[list[str]]) -> list[float]:
    """On the words that all the models have."""
    common = {word: i for i, word in enumerate(sorted(set.intersection(*(set(model.vocabulary) for model in models))))}
    numbered = [np.array([common[word] for word in words if word in common], int) for words in held_out]
    tables = [model.topic_words[:, [model.stored.word_numbers[word] for word in common]] for model in models]
    return [completion_perplexity(table / table.sum(axis=1, keepdims=True), numbered) for table in tables]


if __name__ == "__main__":
    main(documents, logs)
