"""How a model answers each method of the Query service."""

from collections.abc import Callable
from typing import Any

from datot.errors import InputError
from datot.model.answers import topics
from datot.model.stored import Stored

_ANSWERS: dict[str, Callable[[Stored, Any], Any]] = {"Info": topics.info, "Topics": topics.topics}


def answer(model: Stored, method: str, request: Any) -> Any:
    if method not in _ANSWERS:
        raise InputError(f"there is no question {method!r}")
    return _ANSWERS[method](model, request)


def serialized_answer(model: Stored, method: str, request: Any) -> bytes:
    reply: bytes = answer(model, method, request).SerializeToString()
    return reply


def warm_up(model: Stored) -> None:
    model.labels  # noqa: B018
