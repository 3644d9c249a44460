"""An evaluation and a comparison of several, as tables for people and as plain data for programs."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from datot.model.results import as_text
from datot.model.tables import Table


class Readable(ABC):
    @abstractmethod
    def tables(self) -> list[Table]: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables())


@dataclass(frozen=True)
class Measure:
    value: float
    baseline: float
    documents: int  # how many it rests on
    unit: str = ""


class _About(NamedTuple):
    title: str
    heading: str
    better: str
    baseline: str


_MEASURES = {
    "perplexity": _About("perplexity, completing documents", "perplexity", "lower", "word frequencies"),
    "author_perplexity": _About("perplexity, given authors", "by authors", "lower", "word frequencies"),
    "equation_9": _About("perplexity with times (eq. 9)", "eq. 9", "lower", "those, and even times"),
    "npmi": _About("coherence (NPMI)", "NPMI", "higher", "the top words shuffled"),
    "diversity": _About("topic diversity", "diversity", "higher", "all topics alike"),
    "dating_error": _About("dating error", "dating", "lower", "the median date"),
    "authorship_rank": _About("authorship rank", "author rank", "lower", "busiest users first"),
}


@dataclass(frozen=True, repr=False)
class Evaluation(Readable):
    """A measure is None if the model or the documents lack what it needs, and a note then says so."""

    topics: int
    documents: int
    tokens: int
    unknown_tokens: int
    perplexity: Measure | None
    author_perplexity: Measure | None
    equation_9: Measure | None
    npmi: Measure
    diversity: Measure
    dating_error: Measure | None
    authorship_rank: Measure | None
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def tables(self) -> list[Table]:
        rows = [
            [_named(about.title, measure), *_figures(measure), about.better, about.baseline]
            for name, about in _MEASURES.items()
            if (measure := getattr(self, name))
        ]
        title = f"{self.topics:,} topics on {self.documents:,} documents, {self.tokens:,} tokens"
        header = ["measure", "model", "baseline", "documents", "better", "the baseline is"]
        return [Table(title, header, rows), *_noted(self.notes)]


@dataclass(frozen=True, repr=False)
class Comparison(Readable):
    """One evaluation for each number of topics, on the same held-out documents."""

    split: str  # random or time
    evaluations: list[Evaluation]

    @property
    def best(self) -> Evaluation:
        """The lowest perplexity by completion, and of equals the first."""
        return min(self.evaluations, key=lambda each: each.perplexity.value if each.perplexity else 0)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"best_topics": self.best.topics}

    def tables(self) -> list[Table]:
        best = self.best
        if len(self.evaluations) == 1:
            return best.tables()
        names = [name for name in _MEASURES if getattr(best, name)]
        rows = [
            [f"{each.topics:,}", *(_figure(getattr(each, name).value) for name in names), "best" * (each is best)]
            for each in self.evaluations
        ]
        rows.append(["baseline", *(_figure(getattr(best, name).baseline) for name in names), ""])
        header = ["topics", *(_named(_MEASURES[name].heading, getattr(best, name)) for name in names), ""]
        title = f"On {best.documents:,} documents held out {'by time' if self.split == 'time' else 'at random'}"
        legend = "The lowest perplexity decides. For NPMI and diversity higher is better, and for the rest lower."
        return [Table(title, header, rows, legend), *_noted(best.notes)]


def _noted(notes: list[str]) -> list[Table]:
    return [Table(rows=[["note", note] for note in notes])] if notes else []


def _named(name: str, measure: Measure) -> str:
    return f"{name} ({measure.unit})" if measure.unit else name


def _figures(measure: Measure) -> list[str]:
    return [_figure(measure.value), _figure(measure.baseline), f"{measure.documents:,}" * bool(measure.documents)]


def _figure(value: float) -> str:
    if abs(value) >= 1e9:
        return f"{value:.2e}"
    return f"{value:,.{0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 2 if abs(value) >= 1 else 3}f}"
