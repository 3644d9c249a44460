"""A client's connection to one service: credentials, deadlines, retries, balancing and datot's own errors."""

import json
import re
from collections.abc import Iterator
from typing import Any, Self

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from datot.errors import InputError
from datot.options import Option
from datot.rpc.credentials import SYSTEM_ROOTS, Credentials, authority, is_loopback
from datot.rpc.status import error_of
from datot.rpc.transport import KEEPALIVE, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, encoded, kind_of

TIMEOUT = Option("a deadline", float, bounds=(0.001, 1e8))
_ADDRESS = re.compile(r"(?:dns:///)?(?P<host>[\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})", re.ASCII)
_RETRIES = {
    "maxAttempts": 5,
    "initialBackoff": "0.1s",
    "backoffMultiplier": 3,
    "maxBackoff": "2s",
    # A stopping server cancels the calls that it has received but not begun.
    "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"],
}


class Replies(Iterator[Any]):
    """A stream of replies. Dropping it cancels the call, and so does `cancel`, from any thread."""

    def __init__(self, call: Any, address: str) -> None:
        self._call = call
        self._address = address

    def __next__(self) -> Any:
        try:
            return next(self._call)
        except grpc.RpcError as failure:
            raise error_of(failure, self._address) from None

    def cancel(self) -> None:
        self._call.cancel()


class Closing:
    """Closed at the end of a `with`."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Connection(Closing):
    """Calls are spread over all the addresses of a name. Any number of threads may share a connection.

    With `retry`, a call is repeated until its first reply arrives, so every method must be safe to repeat.
    """

    def __init__(self, address: str, service: ServiceDescriptor, credentials: Credentials, retry: bool = True) -> None:
        parts = parse_address(address)
        self.address = address
        self._metadata = tuple(("authorization", value) for value in credentials.authorizations()[:1])
        tls = _tls(credentials)
        if self._metadata and not (tls or credentials.plaintext or is_loopback(parts["host"])):
            raise InputError(
                f"will not send a token to {address} unencrypted: give tls_ca (DATOT_TLS_CA), "
                "or plaintext=True (DATOT_PLAINTEXT=1) on a network that you trust"
            )
        target, options = f"dns:///{parts['host']}:{parts['port']}", _options(credentials, retry)
        self._channel = grpc.secure_channel(target, tls, options) if tls else grpc.insecure_channel(target, options)
        self._methods = {
            method.name: (
                getattr(self._channel, kind_of(method))(
                    f"/{service.full_name}/{method.name}",
                    response_deserializer=GetMessageClass(method.output_type).FromString,
                ),
                method.client_streaming,
                method.server_streaming,
            )
            for method in service.methods
        }

    def call(self, method: str, request: Any, timeout: float | None) -> Any:
        """Send a message, or an iterable of them, and return the reply, or `Replies`.

        `timeout` is in seconds and covers all attempts.
        """
        invoke, sends_stream, receives_stream = self._methods[method]
        data = map(_encode, request) if sends_stream else _encode(request)
        try:
            reply = invoke(data, timeout=timeout, metadata=self._metadata)
        except grpc.RpcError as failure:
            raise error_of(failure, self.address) from None
        return Replies(reply, self.address) if receives_stream else reply

    def close(self) -> None:
        """Cancels every open call."""
        self._channel.close()


def parse_address(address: str) -> re.Match[str]:
    parts = _ADDRESS.fullmatch(address) if isinstance(address, str) else None
    if not parts or not 0 < int(parts["port"]) < 65536:
        raise InputError(f"a service's address is host:port, such as localhost:50051, not {address!r}")
    return parts


def _encode(message: Message | bytes) -> bytes:
    data = encoded(message)
    if len(data) > MAX_REQUEST_BYTES:
        raise InputError(f"a request holds at most {MAX_REQUEST_BYTES:,} bytes, and this one has {len(data):,}")
    return data


def _tls(credentials: Credentials) -> grpc.ChannelCredentials | None:
    trusted = credentials.tls_ca
    if trusted is None:
        if credentials.tls_cert or credentials.tls_name:
            raise InputError(f'TLS needs tls_ca (DATOT_TLS_CA): the authority\'s certificate, or "{SYSTEM_ROOTS}"')
        return None
    key, chain = credentials.key_pair() or (None, None)
    return grpc.ssl_channel_credentials(None if trusted == SYSTEM_ROOTS else authority(trusted), key, chain)


def _options(credentials: Credentials, retry: bool) -> list[tuple[str, Any]]:
    config: dict[str, Any] = {"loadBalancingConfig": [{"round_robin": {}}]}
    if retry:
        config["methodConfig"] = [{"name": [{}], "retryPolicy": _RETRIES}]
    options: dict[str, Any] = {
        **KEEPALIVE,
        "grpc.service_config": json.dumps(config),
        "grpc.service_config_disable_resolution": 1,
        "grpc.enable_http_proxy": 0,  # gRPC would otherwise obey https_proxy, even for a pod next door.
        "grpc.use_local_subchannel_pool": 1,  # A new connection must not inherit another's back-off.
        "grpc.initial_reconnect_backoff_ms": 100,
        "grpc.max_reconnect_backoff_ms": 1000,
        "grpc.dns_min_time_between_resolutions_ms": 1000,
        "grpc.max_receive_message_length": MAX_REPLY_BYTES,
        "grpc.per_rpc_retry_buffer_size": MAX_REQUEST_BYTES if retry else 1 << 18,
    }
    if credentials.tls_name:
        options["grpc.default_authority"] = credentials.tls_name
    return list(options.items())
