"""Workers as pods: found through their Services' endpoints, with the mappers' Deployment scaled for each job."""

import logging
import threading
from collections.abc import Iterable
from pathlib import Path

from kubernetes import client, config
from kubernetes.client import ApiClient, V1EndpointSlice
from kubernetes.client.exceptions import ApiException
from kubernetes.watch import Watch

from datot.errors import DatotError, InputError
from datot.master.scale import Scale
from datot.rpc.logs import log

PORT_NAME = "grpc"
WATCH_SECONDS = 60  # Then the endpoints are listed again, which also bounds the harm of a connection that died unseen.
CALL_SECONDS = 10
RETRY_SECONDS = 1.0
_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class Endpoints:
    """The ready addresses of a Service. While the API server is away, they stay as they last were."""

    def __init__(self, api: ApiClient, namespace: str, service: str) -> None:
        self.addresses: list[str] = []
        self._list = client.DiscoveryV1Api(api).list_namespaced_endpoint_slice
        self._namespace, self._service = namespace, service
        self._watch, self._closed = Watch(), threading.Event()  # type: ignore[no-untyped-call]
        self._trouble = ""  # The last one logged.
        threading.Thread(target=self._keep_following, name="datot-endpoints", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._watch.stop()  # type: ignore[no-untyped-call]

    def _keep_following(self) -> None:
        while not self._closed.is_set():
            try:
                self._follow()
                self._trouble = ""
            except Exception as error:
                trouble, expired = _reason(error), isinstance(error, ApiException) and error.status == 410
                if trouble != self._trouble and not expired and not self._closed.is_set():
                    log("cannot watch endpoints", logging.WARNING, endpoints=self._service, reason=trouble)
                self._trouble = trouble
            self._closed.wait(RETRY_SECONDS)

    def _follow(self) -> None:
        """List, then apply the changes until the watch ends or expires."""
        selector = f"kubernetes.io/service-name={self._service}"
        listing = self._list(self._namespace, label_selector=selector, _request_timeout=CALL_SECONDS)
        assert listing.metadata
        slices = {each.metadata.name: each for each in listing.items or [] if each.metadata}
        self.addresses = _ready(slices.values())
        for event in self._watch.stream(  # type: ignore[no-untyped-call]
            self._list,
            self._namespace,
            label_selector=selector,
            resource_version=listing.metadata.resource_version,
            timeout_seconds=WATCH_SECONDS,
            _request_timeout=(CALL_SECONDS, WATCH_SECONDS + CALL_SECONDS),
        ):
            if event["type"] == "DELETED":
                slices.pop(event["object"].metadata.name, None)
            elif event["type"] in ("ADDED", "MODIFIED"):
                slices[event["object"].metadata.name] = event["object"]
            self.addresses = _ready(slices.values())


class KubernetesFleet:
    """`mappers` names a Service and the Deployment behind it, and `reducers` a Service."""

    def __init__(self, api: ApiClient, namespace: str, mappers: str, reducers: str, scale: Scale) -> None:
        self._mappers, self._reducers = Endpoints(api, namespace, mappers), Endpoints(api, namespace, reducers)
        self._apps, self._namespace, self._deployment = client.AppsV1Api(api), namespace, mappers
        self._scale = scale
        self._asked: int | None = None  # For the job in hand.

    def mappers(self) -> list[str]:
        return self._mappers.addresses

    def reducers(self) -> list[str]:
        return self._reducers.addresses

    def want(self, mappers: int | None) -> int:
        """A job asks again whenever its workers change, and that must not undo an operator's `kubectl scale`."""
        replicas = self._scale.replicas(mappers)
        if mappers == 0:
            self._asked = None
        if replicas != self._asked:
            body = {"spec": {"replicas": replicas}}
            try:
                self._apps.patch_namespaced_deployment_scale(
                    self._deployment, self._namespace, body, _request_timeout=CALL_SECONDS
                )
            except Exception as error:
                log("cannot scale the mappers", logging.WARNING, reason=_reason(error))
                raise DatotError(f"cannot scale {self._deployment}: {_reason(error)}") from error
            self._asked = None if mappers == 0 else replicas
        return replicas

    def close(self) -> None:
        self._mappers.close()
        self._reducers.close()


def in_this_namespace(mappers: str, reducers: str, scale: Scale) -> KubernetesFleet:
    """Only the pod's own account is used: a kubeconfig that happens to be at hand could name any cluster."""
    try:
        config.load_incluster_config()  # type: ignore[no-untyped-call]
    except config.ConfigException as error:
        raise InputError(f"--kubernetes works only in a pod that has its service account's token: {error}") from error
    return KubernetesFleet(ApiClient(), _NAMESPACE.read_text().strip(), mappers, reducers, scale)


def _ready(slices: Iterable[V1EndpointSlice]) -> list[str]:
    """A pod can be in two slices for a moment. Kubernetes asks that unknown readiness be taken as ready."""
    found = {
        f"[{host}]:{port.port}" if ":" in host else f"{host}:{port.port}"
        for each in slices
        for port in each.ports or []
        if port.name == PORT_NAME
        for endpoint in each.endpoints or []
        if not endpoint.conditions or endpoint.conditions.ready is not False
        for host in endpoint.addresses[:1]
    }
    return sorted(found)


def _reason(error: Exception) -> str:
    return f"{error.status} {error.reason}" if isinstance(error, ApiException) else type(error).__name__
