"""Topics, users' interests and how they change: `read` a corpus, `fit` a model, `load` it again."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a query never waits for the compiler or the file readers.
_HOMES = {
    "DatotError": "datot.errors",
    "InputError": "datot.errors",
    "NotFoundError": "datot.errors",
    "DamagedModelError": "datot.errors",
    "read": "datot.corpus.prepare",
    "fit": "datot.training.fit",
    "update": "datot.training.update",
    "forget": "datot.training.forget",
    "rollback": "datot.training.rollback",
    "load": "datot.model.model",
    "TopicTransformer": "datot.transformer",
    "UserTransformer": "datot.transformer",
    "connect": "datot.client.query",
    "Jobs": "datot.client.jobs",
    "ServiceError": "datot.rpc.status",
}
__all__ = [name for name, home in _HOMES.items() if home != "datot.transformer"]  # That needs an extra.


def __dir__() -> list[str]:
    """For a notebook's completion."""
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'datot' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
