"""The questions that can be asked of a model, wherever it is: in this process or behind the Query service."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from numbers import Integral
from typing import Any, TypeVar

from google.protobuf.message import Message

from datot.errors import InputError
from datot.model.results import make_readable
from datot.v1 import query_pb2 as pb

Time = str | int | float | date | None
EventLike = str | Mapping[str, Any] | pb.Event
M = TypeVar("M", bound=Message)
USUAL_AUDIENCE = 100

make_readable()


class Questions(ABC):
    """One method for each question. Results are the messages of protos/datot/v1/query.proto.

    A `limit` of 0 means the default. To continue a list, pass its `next_page_token` as `page_token`.
    """

    @abstractmethod
    def ask(self, method: str, request: Message) -> Any:
        """Answer a method of the Query service, such as "Interests". A streaming one gives an iterator of replies.

        Raises NotFoundError for an unknown user or document, and InputError for any other fault in the request.
        """

    def info(self) -> pb.InfoResponse:
        """What the model was trained on, and how."""
        return self._call(pb.InfoResponse)

    def topics(
        self, topics: int | Iterable[int] = (), *, words: int = 0, users: int = 0, limit: int = 0, page_token: str = ""
    ) -> pb.TopicsResponse:
        """The topics, with their words, leading users and timelines. Without a limit, all of them."""
        fields = {"topics": _several(topics), "words": words, "users": users, "limit": limit}
        result = self._call(pb.TopicsResponse, **fields, page_token=page_token)
        while result.next_page_token and not limit:
            page = self._call(pb.TopicsResponse, **fields, page_token=result.next_page_token)
            result.topics.extend(page.topics)
            result.next_page_token = page.next_page_token
        return result

    def document(self, id: str) -> pb.DocumentResponse:
        """The leading topics of one training document."""
        return self._call(pb.DocumentResponse, id=_name(id))

    def typical(self, topic: int, *, limit: int = 0, page_token: str = "") -> pb.TypicalResponse:
        """The training documents that are most typical of a topic."""
        return self._call(pb.TypicalResponse, topic=topic, limit=limit, page_token=page_token)

    def interests(self, user: str, at: Time = None, *, limit: int = 0) -> pb.InterestsResponse:
        """A user's topics, overall or at a time."""
        return self._call(pb.InterestsResponse, user=_name(user), at=time_in(at), limit=limit)

    def batch_interests(self, users: Iterable[str], at: Time = None, *, limit: int = 0) -> pb.BatchInterestsResponse:
        """Many users' topics, in order. A user whom the model does not know is marked `unknown_user`."""
        return self._call(pb.BatchInterestsResponse, users=map(_name, _several(users)), at=time_in(at), limit=limit)

    def timeline(self, user: str, *, limit: int = 0) -> pb.TimelineResponse:
        """A user's topics in each period in which they were active."""
        return self._call(pb.TimelineResponse, user=_name(user), limit=limit)

    def similar(self, user: str, *, limit: int = 0, page_token: str = "") -> pb.SimilarResponse:
        """The users whose interests are nearest to a user's."""
        return self._call(pb.SimilarResponse, user=_name(user), limit=limit, page_token=page_token)

    def attribute(
        self, text: str, *, exclude: str | Iterable[str] = (), limit: int = 0, page_token: str = ""
    ) -> pb.AttributeResponse:
        """Who is likely to have written a text, and when. To find a paper's reviewers, exclude its authors."""
        cells = _several(exclude) if isinstance(exclude, Iterable) else [exclude]
        fields = {"text": text_in(text), "exclude": list(filter(None, map(user_in, cells)))}
        return self._call(pb.AttributeResponse, **fields, limit=limit, page_token=page_token)

    def influencers(
        self, topic: int, at: Time = None, *, limit: int = 0, page_token: str = ""
    ) -> pb.InfluencersResponse:
        """Who leads a topic, overall or in a period."""
        return self._call(pb.InfluencersResponse, topic=topic, at=time_in(at), limit=limit, page_token=page_token)

    def adopters(self, topic: int, *, limit: int = 0, page_token: str = "") -> pb.AdoptersResponse:
        """A topic's pioneers, mainstream and laggards."""
        return self._call(pb.AdoptersResponse, topic=topic, limit=limit, page_token=page_token)

    def infer(
        self,
        text: str = "",
        *,
        url: str | Iterable[str] = (),
        events: Iterable[EventLike] = (),
        user: str = "",
        limit: int = 0,
    ) -> pb.InferResponse:
        """The profile of a new text, of a new user, or of a known user with new events.

        An event is a text, or a dict with "text" or "url" and perhaps "time". Each `url` is one more event.
        """
        return self._call(pb.InferResponse, **_inference(text, url, events, user, limit))

    def batch_infer(self, requests: Iterable[str | Mapping[str, Any]], *, limit: int = 0) -> pb.BatchInferResponse:
        """Many inferences, in order. Each request is a text, or a dict of `infer`'s arguments."""
        each = (
            _inference(**{"limit": limit, **request})
            if isinstance(request, Mapping)
            else {"text": text_in(request), "limit": limit}
            for request in _several(requests)
        )
        return self._call(pb.BatchInferResponse, requests=each)

    def audience(
        self, topics: int | Iterable[int], *, min_tokens: float | None = None, limit: int = USUAL_AUDIENCE
    ) -> pb.AudienceResponse:
        """The users most interested in some topics. Here, a limit of 0 means everyone."""
        result = pb.AudienceResponse()
        for reply in self.stream_audience(topics, min_tokens=min_tokens, limit=limit):
            result.MergeFrom(reply)
        return result

    def stream_audience(
        self, topics: int | Iterable[int], *, min_tokens: float | None = None, limit: int = 0
    ) -> Iterator[pb.AudienceResponse]:
        """`audience` a part at a time, for audiences too large to hold."""
        request = _message(pb.AudienceRequest, topics=_several(topics), min_tokens=min_tokens, limit=limit)
        replies: Iterator[pb.AudienceResponse] = self.ask("Audience", request)
        return replies

    def _call(self, response: type[M], **fields: Any) -> M:
        method = response.__name__.removesuffix("Response")
        reply: M = self.ask(method, _message(getattr(pb, f"{method}Request"), **fields))
        return reply


def _message(kind: type[M], **fields: Any) -> M:
    try:
        return kind(**fields)
    except (TypeError, ValueError) as error:
        raise InputError(f"not a valid {kind.__name__}: {error}") from error


def _several(values: Any) -> Any:
    return [values] if isinstance(values, str | Mapping | Integral) else values


def _name(name: Any) -> Any:
    """Ids are text, but a data frame's whole numbers are easily passed as they are."""
    return name if isinstance(name, str) or not isinstance(name, Integral) else str(name)


def time_in(time: Time) -> str:
    return "" if time is None else str(time)


def text_in(cell: Any, what: str = "a text") -> str:
    """A column's empty cell is an empty text, however the data frame's library spells it."""
    if isinstance(cell, str):
        return cell
    if cell is None or str(cell) in ("nan", "<NA>"):
        return ""
    raise InputError(f"{what} must be a string, not {type(cell).__name__}")


def user_in(cell: Any) -> str:
    """A column's user. A data frame makes floats of whole numbers when one of them is missing."""
    if isinstance(cell, Integral) or (isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53):
        return str(int(cell))
    return text_in(cell, "a user")


def _event(event: EventLike) -> Any:
    if isinstance(event, pb.Event):
        return event
    fields = dict(event) if isinstance(event, Mapping) else {"text": event}
    content = {name: text for name in ("text", "url") if (text := text_in(fields.pop(name, None)))}
    if len(content) > 1:  # The message holds one, and would drop the other without a word.
        raise InputError('an event has a "text" or a "url", not both: give the one that the model was trained on')
    return fields | content | {"time": time_in(fields.get("time"))}


def _inference(text: str = "", url: Any = (), events: Any = (), user: str = "", limit: int = 0) -> dict[str, Any]:
    happened = [*map(_event, _several(events)), *({"url": address} for address in _several(url))]
    return {"text": text_in(text), "events": happened, "user": _name(user), "limit": limit}
