"""Training with documents held out, and choosing among several numbers of topics by them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self

from datot.errors import InputError
from datot.options import HELD_OUT_SHARE, HoldoutOptions, Options

if TYPE_CHECKING:
    from datot.corpus.corpus import Corpus
    from datot.model.model import Model
    from datot.store import Store

MOST_CANDIDATES = 50

Trainer = Callable[["Store | None", "Corpus", Options], "Model"]


@dataclass(frozen=True)
class Selection:
    """What `fit` was asked for."""

    candidates: list[Options]  # by their number of topics
    holdout: HoldoutOptions

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From the fields of `Options` and `HoldoutOptions`. The topics may be a list, or text such as 20,50,100."""
        names = [declared.name for declared in fields(HoldoutOptions)]
        rest = {name: value for name, value in given.items() if name not in names}
        candidates = {Options(**rest | {"topics": topics}) for topics in _listed(rest.get("topics"))}
        holdout = HoldoutOptions(**{name: given.get(name) for name in names})
        return cls(sorted(candidates, key=lambda options: options.topics or 0), holdout)

    @property
    def evaluates(self) -> bool:
        return len(self.candidates) > 1 or self.holdout != HoldoutOptions()

    def run(self, out: "Store | None", corpus: "Corpus", train: Trainer, notify: Callable[[str], None]) -> "Model":
        """Unless a hold-out was asked for, the model that is published has learned from the whole corpus."""
        from datot.model.versions import check_writable
        from datot.training.defaults import advice, pose, resolve
        from datot.training.forgotten import without_forgotten

        if out:
            corpus = without_forgotten(out, corpus, out.temporary(), self.candidates[0].threads, notify)
        resolved = [resolve(options, corpus) for options in self.candidates]
        for line in advice(self.candidates[0], corpus):
            notify(line)
        if not self.evaluates:
            return train(out, corpus, resolved[0])
        pose(resolved[-1], corpus)  # Refuse what is too large, or has nowhere to go, before any training.
        if out:
            check_writable(out)
        return self._compare(out, corpus, resolved, train, notify)

    def _compare(
        self,
        out: "Store | None",
        corpus: "Corpus",
        resolved: list[Options],
        train: Trainer,
        notify: Callable[[str], None],
    ) -> "Model":
        from datot.model.evaluation.results import Comparison
        from datot.training.holdout import Holdout

        asked, first = self.holdout.holdout, resolved[0]
        share = asked if isinstance(asked, float) else HELD_OUT_SHARE
        by = self.holdout.holdout_by or (asked if isinstance(asked, str) else "random")
        holdout = Holdout(corpus, share, by, first.seed, first.threads or 1)
        if not holdout.can_compare:
            raise InputError("no held-out document has two words that the rest have: hold out more, or add data")
        held = corpus.documents - holdout.training.documents
        notify(
            f"Holding out {held:,} of {corpus.documents:,} documents, {'the latest' if by == 'time' else 'at random'}."
        )

        comparison, models = Comparison(by, []), {}
        for options in resolved:
            models[options.topics] = train(out if len(resolved) == 1 else None, holdout.training, options)
            comparison.evaluations.append(holdout.evaluate(models[options.topics]))
            models = {comparison.best.topics: models[comparison.best.topics]}
        (model,) = models.values()
        if asked is None and len(resolved) > 1:
            notify(f"{comparison.best.topics:,} topics did best, and are now trained on all the documents.")
            model = train(out, corpus, replace(first, topics=comparison.best.topics))
        else:
            notify("The model lacks the held-out documents. Train without --holdout to learn from all of them.")
            model = model.save(out.folder or out.location) if out and len(resolved) > 1 else model
        model.held_out = comparison
        return model


def _listed(topics: Any) -> list[Any]:
    if isinstance(topics, str) and "," in topics:
        topics = [int(part) if part.strip().isdecimal() else part for part in topics.split(",")]
    if isinstance(topics, str) or not isinstance(topics, Iterable):
        return [topics]
    listed = list(topics)
    if not 1 <= len(listed) <= MOST_CANDIDATES or None in listed:
        raise InputError(f"topics must be a number, or a list of 1 to {MOST_CANDIDATES} numbers to compare")
    return listed
