"""The Query service's handlers: each passes its request to whichever model is current."""

from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from grpc import ServicerContext
from prometheus_client import Counter

from datot.query.follower import Follower
from datot.rpc.routing import Handler
from datot.rpc.server import Server
from datot.rpc.settings import Settings
from datot.store import Location
from datot.v1 import query_pb2 as pb

QUERY = pb.DESCRIPTOR.services_by_name["Query"]
_TOKENS = Counter("datot_query_tokens", "Tokens in the texts and URLs of requests.")
_UNKNOWN_TOKENS = Counter("datot_query_unknown_tokens", "Those of them that are not in the model's vocabulary.")


def serve(location: Location, settings: Settings, wait: bool, poll: float) -> None:
    """Serve the model at a location until the process is told to stop."""
    follower = Follower(location)
    server = Server(QUERY, {method.name: _handler(follower, method) for method in QUERY.methods}, settings)
    server.run(lambda: follower.start(wait, poll, server.stopping))


def _handler(follower: Follower, descriptor: MethodDescriptor) -> Handler:
    method = descriptor.name

    def answer(request: Any, _: ServicerContext) -> Any:
        return follower.model().ask(method, request)

    def answer_in_bytes(request: Any, _: ServicerContext) -> bytes:
        return follower.model().ask_serialized(method, request)

    def answer_about_text(request: Any, context: ServicerContext) -> Any:
        reply = answer(request, context)
        results = reply.results if method == "BatchInfer" else [reply]
        tokens = sum(result.tokens for result in results)
        _TOKENS.inc(tokens)
        _UNKNOWN_TOKENS.inc(tokens - sum(result.known_tokens for result in results))
        return reply

    if method in ("Attribute", "Infer", "BatchInfer"):
        return answer_about_text
    return answer if descriptor.server_streaming else answer_in_bytes
