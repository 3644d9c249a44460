"""How a service listens, and the command-line flags that say so. Importing this does not import gRPC."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, field, fields
from typing import Any, Self

from datot.options import option
from datot.rpc.credentials import Credentials

DEFAULT_PORT = 50051
_PORT: dict[str, Any] = {"bounds": (0, 65535), "metavar": "N"}
_SECONDS: dict[str, Any] = {"bounds": (0, 86400), "metavar": "SECONDS"}
_CREDENTIAL_FLAGS = {
    "token_file": "demand one of the bearer tokens in this file (or set DATOT_TOKEN)",
    "tls_cert": "serve TLS with this PEM certificate",
    "tls_key": "the certificate's key",
    "tls_client_ca": "demand a client certificate that this authority signed",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = option("any but loopback needs a token or mutual TLS", str, "127.0.0.1", metavar="ADDRESS")
    port: int = option("0 takes a free one", int, DEFAULT_PORT, **_PORT)
    probe_port: int | None = option("also answer health checks here, without TLS", int, **_PORT)
    metrics_port: int | None = option("serve Prometheus metrics here", int, **_PORT)
    max_calls: int = option("refuse calls while this many are unanswered", int, 256, bounds=(1, 1e5), metavar="N")
    max_streams: int = option("refuse streams while this many are open", int, 64, bounds=(1, 1e4), metavar="N")
    connection_age: float = option("make clients reconnect this often; 0 is never", float, 120, **_SECONDS)
    drain_delay: float = option("after SIGTERM, go on taking calls for this long", float, 0, **_SECONDS)
    drain_timeout: float = option("then give open calls this long to finish", float, 20, **_SECONDS)
    credentials: Credentials = field(default_factory=Credentials)

    def __post_init__(self) -> None:
        for name, (declared, _) in _OPTIONS.items():
            if getattr(self, name) is not None:
                declared.checked(name.replace("_", "-"), getattr(self, name))

    @classmethod
    def from_arguments(cls, args: Namespace, prefix: str = "DATOT_") -> Self:
        credentials = Credentials.from_environment(prefix, **{name: getattr(args, name) for name in _CREDENTIAL_FLAGS})
        return cls(**{name: getattr(args, name) for name in _OPTIONS}, credentials=credentials)


_OPTIONS = {each.name: (each.metadata["option"], each.default) for each in fields(Settings) if each.metadata}


def add_server_flags(parser: ArgumentParser, **defaults: Any) -> None:
    """Add the flags that `Settings.from_arguments` reads. A service may change their defaults."""
    group = parser.add_argument_group("listening")
    for name, (declared, default) in _OPTIONS.items():
        default = defaults.get(name, default)
        help = declared.help + ("" if default is None else f" (default: {default})")
        group.add_argument(_flag(name), type=declared.kind, default=default, metavar=declared.metavar, help=help)
    group = parser.add_argument_group("credentials", "each can also be a variable, such as DATOT_TLS_CERT")
    for name, help in _CREDENTIAL_FLAGS.items():
        group.add_argument(_flag(name), metavar="FILE", help=help)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
