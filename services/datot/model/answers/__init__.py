"""How a model answers each method of the Query service."""

from collections.abc import Callable
from typing import Any

import numpy as np

from datot.errors import InputError
from datot.model.answers import documents, infer, interests, neighbours, people, topics
from datot.model.speed import SECONDS_BEFORE_COMPILING, compiled
from datot.model.stored import Stored
from datot.v1 import query_pb2 as pb

# An answer is a reply, a serialized reply, or an iterator of replies.
_ANSWERS: dict[str, Callable[[Stored, Any], Any]] = {
    "Info": topics.info,
    "Topics": topics.topics,
    "Document": documents.document,
    "Typical": documents.typical,
    "Interests": interests.interests,
    "BatchInterests": interests.batch_interests,
    "Timeline": interests.timeline,
    "Similar": neighbours.similar,
    "Attribute": neighbours.attribute,
    "Influencers": people.influencers,
    "Adopters": people.adopters,
    "Audience": people.audience,
    "Infer": infer.infer,
    "BatchInfer": infer.batch_infer,
}
_PARSERS = {method: getattr(pb, f"{method}Response").FromString for method in _ANSWERS}


def answer(model: Stored, method: str, request: Any) -> Any:
    if method not in _ANSWERS:
        raise InputError(f"there is no question {method!r}")
    reply = _ANSWERS[method](model, request)
    return _PARSERS[method](reply) if isinstance(reply, bytes) else reply


def serialized_answer(model: Stored, method: str, request: Any) -> bytes:
    reply = _ANSWERS[method](model, request)
    return reply if isinstance(reply, bytes) else bytes(reply.SerializeToString())


def warm_up(model: Stored) -> None:
    """Run each kernel once, and build what the hot questions look things up in."""
    fast = compiled(model, SECONDS_BEFORE_COMPILING)
    assert fast
    infer.infer(model, pb.InferRequest(text=" ".join(model.vocabulary[:3])))
    infer.text_topics(model, [""])
    if len(model.users):
        interests.batch_interests(model, pb.BatchInterestsRequest())
        fast.user_counts(np.zeros(0), np.zeros(0))
        fast.adoptions(np.zeros(0), 0, (0.0, 0.0))
    if not model.users.is_small:
        fast.nearest(np.zeros(0, np.int64), np.zeros(0, np.float32), model.closeness(), 1)
