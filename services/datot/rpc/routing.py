"""From an arriving call to its handler: the token is checked and overload refused before it takes a thread."""

import hmac
import logging
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode

from datot.errors import DatotError, InputError
from datot.rpc.logs import log
from datot.rpc.metrics import meter_of
from datot.rpc.pools import Entrance, Pool, outcome
from datot.rpc.status import status_of
from datot.rpc.transport import encoded, kind_of

# As in any gRPC servicer: a request or an iterator of them and the context, to a reply or an iterator of them.
# A reply is a message, or its bytes.
Handler = Callable[[Any, grpc.ServicerContext], Any]


class _Route(NamedTuple):
    pool: Pool
    accepted: Any
    unauthenticated: Any
    overloaded: Any


class Router(grpc.GenericRpcHandler):
    def __init__(self, authorizations: list[str]) -> None:
        self._authorizations = [value.encode() for value in authorizations]
        self._routes: dict[str, _Route] = {}
        self.refusals = Pool(1, math.inf, timed=False)

    def add(self, method: MethodDescriptor, handler: Handler, pool: Pool) -> None:
        service = method.containing_service.full_name
        meter = meter_of(service, method.name)

        def bind(kind: str, behaviour: Any, where: Pool) -> Any:
            # grpcio has no stable way to give a method its own threads, so pyproject.toml bounds its version.
            behaviour.experimental_thread_pool = Entrance(where, meter)
            return getattr(grpc, f"{kind}_rpc_method_handler")(behaviour)

        def refusal(code: StatusCode, details: str) -> Any:
            # As a stream, it is answered without waiting for the request.
            return bind("stream_stream", lambda _, context: _abort(context, code, details), self.refusals)

        self._routes[f"/{service}/{method.name}"] = _Route(
            pool,
            bind(kind_of(method), _guarded(method, handler), pool),
            refusal(StatusCode.UNAUTHENTICATED, "the bearer token is missing or wrong"),
            refusal(StatusCode.RESOURCE_EXHAUSTED, "the server is overloaded; try again shortly"),
        )

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
        route = self._routes.get(handler_call_details.method)
        if route is None:
            return None
        if self._authorizations and not self._is_authorized(handler_call_details.invocation_metadata):
            return route.unauthenticated
        return route.overloaded if route.pool.is_full() else route.accepted

    def _is_authorized(self, metadata: Any) -> bool:
        for key, value in metadata:
            if key == "authorization":
                offered = (value[:6].title() + value[6:]).encode(errors="replace")  # "bearer" has no case.
                return any([hmac.compare_digest(offered, accepted) for accepted in self._authorizations])  # noqa: C419
        return False


def _guarded(method: MethodDescriptor, handler: Handler) -> Handler:
    """A handler of bytes, whose errors become status codes. gRPC would decode on the thread that all calls share."""
    decode = GetMessageClass(method.input_type).FromString

    def parse(data: bytes) -> Any:
        try:
            return decode(data)
        except DecodeError as error:
            raise InputError(f"not a valid {method.input_type.name}") from error

    read: Callable[[Any], Any] = (lambda stream: map(parse, stream)) if method.client_streaming else parse

    def reply(request: Any, context: grpc.ServicerContext) -> Any:
        try:
            data = encoded(handler(read(request), context))
        except Exception as error:
            _fail(method, context, error)
        outcome.code = "OK"
        return data

    def replies(request: Any, context: grpc.ServicerContext) -> Iterator[bytes]:
        try:
            yield from map(encoded, handler(read(request), context))
        except Exception as error:
            _fail(method, context, error)
        outcome.code = "OK"

    return replies if method.server_streaming else reply


def _fail(method: MethodDescriptor, context: grpc.ServicerContext, error: Exception) -> NoReturn:
    if isinstance(error, DatotError):
        _abort(context, *status_of(error))
    if isinstance(error, grpc.RpcError) and not context.is_active():
        _abort(context, StatusCode.CANCELLED, "the caller left")
    log("call failed", logging.ERROR, error, method=method.full_name)
    _abort(context, StatusCode.INTERNAL, f"unexpected {type(error).__name__}; the server's log has the stack")


def _abort(context: grpc.ServicerContext, code: StatusCode, details: str) -> NoReturn:
    outcome.code = code.name
    context.abort(code, details)
