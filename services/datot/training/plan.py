"""A fit with no choice left open. It holds none of the corpus, so a master can keep it and send it to workers."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from datot.inference.engine import Engine, Problem
from datot.options import Options
from datot.training.engines import ENGINES
from datot.training.schedule import Pace


@dataclass(frozen=True)
class Plan:
    name: str  # the same for plans that lead to the same model
    options: Options
    problem: Problem
    pace: Pace
    start: str | None = None  # the location of assignments to begin from
    names: dict[int, str] = field(default_factory=dict)  # of topics
    hidden: list[int] = field(default_factory=list)
    replaces: int | None = None  # the version that must still be current when the result is published

    def engine(self) -> Engine[Any, Any, Any]:
        return ENGINES[self.options.engine](self.problem)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        saved = json.loads(text)
        problem: Any = {
            name: tuple(value) if isinstance(value, list) else value for name, value in saved["problem"].items()
        }
        parts = {"options": Options(**saved["options"]), "problem": Problem(**problem), "pace": Pace(**saved["pace"])}
        return cls(**saved | parts | {"names": {int(topic): name for topic, name in saved["names"].items()}})
