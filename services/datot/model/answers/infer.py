"""The profile of text and events that the model has not seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from datot.arrays import Array
from datot.errors import InputError
from datot.model.answers.interests import activity, check_batch, profile_fields
from datot.model.answers.pages import MOST_IN_A_PAGE, within
from datot.model.fold_in import fold_in
from datot.model.periods import fading, recency, span_of
from datot.model.profiles import mixed, prior_tokens
from datot.model.speed import Compiled, compiled
from datot.model.stored import Stored
from datot.v1 import query_pb2 as pb

MOST_CHARACTERS, MOST_EVENTS = 4_000_000, 10_000
MOST_CELLS = 50_000_000  # distinct words times topics
SECONDS_A_REQUEST, SECONDS_A_CELL = 6e-4, 4e-8  # without the kernels


@dataclass(slots=True)
class Observation:
    """What a request says of someone."""

    words: dict[int, float]  # each known word's weight
    limit: int = 10
    tokens: int = 0  # in the request, and
    known: int = 0  # how many of them are in the vocabulary
    documents: int = 0
    weight: float = 0.0  # of the words and the earlier counts
    prior: float = 0.0  # tokens of the population's profile
    earlier: Array | None = None  # a known user's tokens by topic
    unknown_user: bool = False

    def add(self, model: Stored, tokens: list[str], weight: float = 1.0) -> None:
        words, known = self.words, 0
        for word in map(model.word_numbers.get, tokens):
            if word is not None:
                words[word] = words.get(word, 0.0) + weight
                known += 1
        self.tokens += len(tokens)
        self.known += known
        self.documents += known > 0
        self.weight += known * weight
        if len(words) * model.topics > MOST_CELLS:
            raise InputError(
                f"with this many topics, a request has at most {MOST_CELLS // model.topics:,} distinct words"
            )

    def counts(self, model: Stored) -> Array:
        """Tokens by topic."""
        earlier = np.zeros(model.topics) if self.earlier is None else self.earlier
        rows = model.folding.word_counts[np.array(list(self.words), np.int64)]
        prior = earlier + model.alpha_sum * model.population
        return earlier + fold_in(rows, model.folding, np.array(list(self.words.values())), prior)

    def job(self) -> list[Any]:
        """The same as a flat list of numbers, for the kernel."""
        earlier = () if self.earlier is None else self.earlier.tolist()
        header = len(self.words), len(earlier), self.limit, self.documents, self.tokens, self.known, self.unknown_user
        return [*header, self.weight, self.prior, *self.words, *self.words.values(), *earlier]


def infer(model: Stored, request: pb.InferRequest) -> pb.InferResponse | bytes:
    check_size(len(request.text), request.events)
    seen = observe(model, request)
    if seen.unknown_user:
        model.require_user(request.user)
    if fast := _compiled_for(model, seen):
        return fast.inferences(seen.job(), False)
    return _reply(model, seen)


def batch_infer(model: Stored, request: pb.BatchInferRequest) -> pb.BatchInferResponse | bytes:
    requests = request.requests[: MOST_EVENTS + 1]
    check_batch(len(request.requests), sum(min(each.limit or 10, model.topics) for each in requests))
    check_size(sum(len(each.text) for each in requests), [event for each in requests for event in each.events])
    reply = pb.BatchInferResponse(model_version=model.number)
    if fast := compiled(
        model, SECONDS_A_REQUEST * len(requests) + SECONDS_A_CELL * model.topics * request.ByteSize() / 8
    ):
        pieces, jobs = [reply.SerializeToString()], []
        for each in requests:
            jobs += observe(model, each).job()
            if len(jobs) > 100_000:
                pieces.append(fast.inferences(jobs, True))
                jobs = []
        return b"".join([*pieces, fast.inferences(jobs, True)])
    reply.results.extend(_reply(model, observe(model, each)) for each in requests)
    return reply


def text_topics(model: Stored, texts: Iterable[str]) -> Array:
    rows = []
    for text in texts:
        seen = Observation({})
        seen.add(model, tokens_of(model, text))
        fast = _compiled_for(model, seen)
        counts = fast.job_counts(seen.job()) if fast else seen.counts(model)
        rows.append(mixed(counts, seen.weight, model.population, model.alpha_sum))
    return np.array(rows).reshape(-1, model.topics)


def _compiled_for(model: Stored, seen: Observation) -> Compiled | None:
    return compiled(model, SECONDS_A_REQUEST + SECONDS_A_CELL * len(seen.words) * model.topics)


def check_size(characters: int, events: Sequence[pb.Event] = ()) -> None:
    if events:
        if len(events) > MOST_EVENTS:
            raise InputError(f"a request has at most {MOST_EVENTS:,} events, and this one has {len(events):,}")
        characters += sum(len(event.text) + len(event.url) for event in events)
    if characters > MOST_CHARACTERS:
        raise InputError(f"a request has at most {MOST_CHARACTERS:,} characters, and this one has {characters:,}")


def tokens_of(model: Stored, text: str) -> list[str]:
    """A model that was trained on URLs takes a lone URL as one, however it was passed."""
    tokenizer = model.tokenizer
    if tokenizer.kind == "urls" and "/" in text and len(text.split(maxsplit=1)) == 1:
        return tokenizer.url_tokens(text.strip())
    return tokenizer.tokens(text)


def observe(model: Stored, request: pb.InferRequest) -> Observation:
    seen = Observation({}, within("limit", request.limit, 10, MOST_IN_A_PAGE))
    seen.add(model, tokens_of(model, request.text))
    if not (request.events or request.user):
        seen.prior = model.alpha_sum  # A text's own topics are asked for, and not its writer's future.
        return seen
    user = model.users.find(model.users.spelling(request.user)) if request.user else None
    if request.user and user is None:
        return Observation({}, unknown_user=True)

    axis = model.axis
    times = [span_of(event.time, axis)[0] if axis and event.time else None for event in request.events]
    dated = [time for time in times if time is not None]
    latest = max([*dated, axis.last] if axis and user is not None else dated, default=0.0)
    for event, time in zip(request.events, times, strict=True):
        tokens = model.tokenizer.url_tokens(event.url) if event.url else tokens_of(model, event.text)
        seen.add(model, tokens, 1.0 if time is None else fading(latest - time, model.half_life))
    if user is not None:
        weights = np.ones(model.users.grid.slices)
        if axis and dated:
            weights = recency(axis, model.half_life, len(axis) - 1) * fading(latest - axis.last, model.half_life)
        seen.earlier, weight, documents = activity(model, user, weights)
        seen.weight += weight
        seen.documents += documents
    seen.prior = prior_tokens(seen.weight, model.smoothing)
    return seen


def _reply(model: Stored, seen: Observation) -> pb.InferResponse:
    if seen.unknown_user:
        return pb.InferResponse(model_version=model.number, unknown_user=True)
    profile = profile_fields(model, seen.counts(model), seen.weight, seen.documents, seen.prior, seen.limit)
    return pb.InferResponse(model_version=model.number, tokens=seen.tokens, known_tokens=seen.known, **profile)
