"""A service's process: its ports, its health, and how it starts and stops."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2
from prometheus_client import start_http_server

from datot.errors import InputError
from datot.rpc.credentials import Credentials, authority, is_loopback
from datot.rpc.logs import log
from datot.rpc.pools import Pool
from datot.rpc.routing import Handler, Router
from datot.rpc.settings import Settings
from datot.rpc.transport import KEEPALIVE, MAX_REQUEST_BYTES

LIVENESS = "liveness"  # A health name that is SERVING from first to last. The name "" is readiness.
_HEALTH_THREADS = 32
_LARGEST_BURST = 10_000  # Beyond this many unread calls, gRPC cancels them before they can be refused as overload.
_SIGNAL_SECONDS = 0.2
_SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Server:
    """One service with health, reflection and metrics. Its ports are taken at once, and answer after `start`.

    `servicer` is an object with the service's methods, or a mapping from their names. A method fails by raising
    one of datot's errors. Unary calls share `threads`, and each stream has a thread of its own.
    """

    def __init__(self, service: ServiceDescriptor, servicer: object, settings: Settings, threads: int = 16) -> None:
        self.stopping = threading.Event()  # Endless streams and background threads must end when this is set.
        self._settings = settings
        self._host = "127.0.0.1" if settings.host.lower() == "localhost" else settings.host.strip("[]")
        self._stop_requests: SimpleQueue[None] = SimpleQueue()  # Unlike an Event, safe in a signal handler.
        self._readiness = ("", service.full_name)
        self._health = health.HealthServicer()
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        self.set_ready(False)

        authorizations, tls = settings.credentials.authorizations(), _tls(settings.credentials)
        if not is_loopback(self._host):
            if not authorizations and settings.credentials.tls_client_ca is None:
                raise InputError(
                    f"will not listen on {settings.host!r} without credentials, since anyone could call: "
                    "give --token-file (or DATOT_TOKEN), or --tls-client-ca for mutual TLS"
                )
            if tls is None:
                log("traffic and tokens are not encrypted: give --tls-cert and --tls-key", logging.WARNING)
        self._security: dict[str, Any] = {"token": bool(authorizations), "tls": tls is not None}

        self._server, self.port = self._listen(settings.port, tls)
        self._pools = self._route(service, servicer, Router(authorizations), threads)
        self._probes = self.probe_port = self._metrics = self.metrics_port = None
        if settings.probe_port is not None:  # kubelet's gRPC probe has neither a token nor TLS.
            self._probes, self.probe_port = self._listen(settings.probe_port, None)
            self._probes.start()
        if settings.metrics_port is not None:
            try:
                self._metrics, _ = start_http_server(settings.metrics_port, self._host)
            except OSError as error:
                raise self._cannot_listen(settings.metrics_port) from error
            self.metrics_port = self._metrics.server_port

    @property
    def address(self) -> str:
        return self._address(self.port)

    def set_ready(self, ready: bool) -> None:
        status = health_pb2.HealthCheckResponse
        for name in self._readiness:
            self._health.set(name, status.SERVING if ready else status.NOT_SERVING)

    def start(self) -> None:
        self.set_ready(True)
        self._server.start()
        ports: dict[str, Any] = {"port": self.port, "probe_port": self.probe_port, "metrics_port": self.metrics_port}
        log("ready", address=self.address, **ports, **self._security)

    def run(self, prepare: Callable[[], object] = lambda: None) -> None:
        """On the main thread: prepare, serve until SIGTERM, SIGINT or `request_stop`, and drain."""
        try:
            _on_signals(lambda *_: sys.exit(0))  # A container's first process has no default action.
            prepare()
            _on_signals(lambda *_: self.request_stop())
            self.start()
            self._await_stop_request()
            _on_signals(signal.SIG_DFL)  # A second signal does not wait.
            self.set_ready(False)
            log("draining")
            time.sleep(self._settings.drain_delay)  # Callers take a while to learn that this address is going.
        finally:
            self.stop()
        log("stopped")

    def request_stop(self) -> None:
        self._stop_requests.put(None)

    def stop(self) -> None:
        """Take no more calls, and wait for the open ones."""
        self.set_ready(False)
        stopped = self._server.stop(self._settings.drain_timeout)
        self.stopping.set()
        stopped.wait()
        for pool in self._pools:
            pool.close()
        if self._probes:
            self._probes.stop(None)
        if self._metrics:
            self._metrics.shutdown()
            self._metrics.server_close()

    def _await_stop_request(self) -> None:
        """A signal may go to any thread, and its handler then runs only when the main thread next wakes."""
        while True:
            with suppress(Empty):
                return self._stop_requests.get(timeout=_SIGNAL_SECONDS)

    def _route(self, service: ServiceDescriptor, servicer: object, router: Router, threads: int) -> list[Pool]:
        calls = Pool(threads, self._settings.max_calls)
        streams = Pool(self._settings.max_streams, self._settings.max_streams)  # A queued stream might wait for ever.
        for method in service.methods:
            handler: Handler = (
                servicer[method.name] if isinstance(servicer, Mapping) else getattr(servicer, method.name)
            )
            router.add(method, handler, streams if method.client_streaming or method.server_streaming else calls)
        mirror = reflection.ReflectionServicer([service.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME])
        reflect: Any = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"].methods[0]
        router.add(reflect, mirror.ServerReflectionInfo, streams)
        self._server.add_generic_rpc_handlers([router])
        return [calls, streams, router.refusals]

    def _listen(self, port: int, tls: grpc.ServerCredentials | None) -> tuple[grpc.Server, int]:
        """A gRPC server whose own threads answer nothing but health checks."""
        options = KEEPALIVE | {
            "grpc.so_reuseport": 0,
            "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
            "grpc.server.max_pending_requests": _LARGEST_BURST,
            "grpc.server.max_pending_requests_hard_limit": _LARGEST_BURST,
        }
        if self._settings.connection_age:  # Clients find new replicas when they reconnect. Open calls are not cut.
            options["grpc.max_connection_age_ms"] = round(self._settings.connection_age * 1000)
        server = grpc.server(ThreadPoolExecutor(_HEALTH_THREADS), options=list(options.items()))
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        address = self._address(port)
        try:
            return server, server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
        except RuntimeError as error:
            raise self._cannot_listen(port) from error

    def _address(self, port: int) -> str:
        return f"[{self._host}]:{port}" if ":" in self._host else f"{self._host}:{port}"

    def _cannot_listen(self, port: int) -> InputError:
        return InputError(
            f"cannot listen on {self._address(port)}: the port is in use or reserved, or the address is not local"
        )


def _tls(credentials: Credentials) -> grpc.ServerCredentials | None:
    pair, clients = credentials.key_pair(), credentials.tls_client_ca
    if pair is None:
        if clients is not None:
            raise InputError("mutual TLS also needs the server's own --tls-cert and --tls-key")
        return None
    if clients is None:
        return grpc.ssl_server_credentials([pair])
    return grpc.ssl_server_credentials([pair], authority(clients), require_client_auth=True)


def _on_signals(handler: Any) -> None:
    for number in _SIGNALS:
        signal.signal(number, handler)
