"""What both ends of a connection must agree on."""

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

MAX_REQUEST_BYTES = 20 << 20  # The largest request that a model accepts, in four-byte characters, fits.
MAX_REPLY_BYTES = 1 << 30
_PING_MS = 10_000

# A frozen or unreachable peer is noticed within 30 seconds, even in the middle of a silent stream.
KEEPALIVE = {
    "grpc.keepalive_time_ms": _PING_MS,
    "grpc.keepalive_timeout_ms": 2 * _PING_MS,
    "grpc.http2.ping_timeout_ms": 2 * _PING_MS,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.min_ping_interval_without_data_ms": _PING_MS // 2,  # A server hangs up on more frequent pings.
}


def encoded(message: Message | bytes) -> bytes:
    return message if isinstance(message, bytes) else message.SerializeToString()


def kind_of(method: MethodDescriptor) -> str:
    """gRPC's name for a method's shape, such as "unary_stream"."""
    return "_".join("stream" if streams else "unary" for streams in (method.client_streaming, method.server_streaming))
