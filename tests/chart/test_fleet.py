"""The master's view of Kubernetes: the real client, against a stand-in for the API server on loopback."""

import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from urllib.parse import parse_qsl, urlsplit

import pytest
from kubernetes.client import ApiClient, Configuration

from datot.errors import DatotError, InputError
from datot.master import kubernetes
from datot.master.scale import Scale
from tests.rpc.processes import eventually

EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}}
END, CUT = "the watch ends", "the connection breaks"


def endpoints(name, *ready, unready=()):
    listed = [{"addresses": [host], "conditions": {"ready": host in ready}} for host in (*ready, *unready)]
    ports = [{"name": "metrics", "port": 9090}, {"name": "grpc", "port": 1}]
    return {"metadata": {"name": name}, "addressType": "IPv4", "ports": ports, "endpoints": listed or None}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        api, query = self.server, dict(parse_qsl(urlsplit(self.path).query))
        assert urlsplit(self.path).path == "/apis/discovery.k8s.io/v1/namespaces/space/endpointslices"
        of_mappers = query["labelSelector"] == "kubernetes.io/service-name=mapper"
        if "watch" not in query:
            api.refusals += api.status != 200
            return self.reply({"metadata": {"resourceVersion": api.version}, "items": api.slices * of_mappers})
        self.begin(200, "Transfer-Encoding", "chunked")
        self.close_connection = True
        if not of_mappers:
            return api.closed.wait()
        api.watched_from.append(query["resourceVersion"])
        while (event := api.events.get()) != CUT:
            line = b"" if event == END else json.dumps(event).encode() + b"\n"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            if event in (END, EXPIRED):
                return

    def do_PATCH(self):
        assert self.path == "/apis/apps/v1/namespaces/space/deployments/mapper/scale"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.scaled_to.append(body["spec"]["replicas"])
        self.reply(body)

    def reply(self, body):
        data = json.dumps(body).encode()
        self.begin(self.server.status, "Content-Length", len(data))
        self.wfile.write(data)

    def begin(self, status, *header):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as api:
        api.status, api.version, api.slices = 200, "1", [endpoints("a", "first", unready=["starting"])]
        api.events, api.closed = SimpleQueue(), threading.Event()
        api.watched_from, api.scaled_to, api.refusals = [], [], 0
        threading.Thread(target=api.serve_forever, args=[0.01]).start()
        yield api
        api.closed.set()
        api.events.put(CUT)
        api.shutdown()


@pytest.fixture
def fleet(api, monkeypatch):
    monkeypatch.setattr(kubernetes, "RETRY_SECONDS", 0.01)
    settings = Configuration(host=f"http://127.0.0.1:{api.server_port}")
    settings.proxy = None
    scale = Scale(job_mappers=2, max_mappers=5)
    with closing(kubernetes.KubernetesFleet(ApiClient(settings), "space", "mapper", "reducer", scale)) as fleet:
        eventually(lambda: api.watched_from)
        yield fleet


def test_it_follows_the_ready_pods_of_its_own_service(api, fleet):
    assert (fleet.mappers(), fleet.reducers()) == (["first:1"], [])
    for kind, changed, expected in [
        ("ADDED", endpoints("b", "first", "::1"), ["[::1]:1", "first:1"]),
        ("MODIFIED", endpoints("a", "starting"), ["[::1]:1", "first:1", "starting:1"]),
        ("DELETED", endpoints("b", "first", "::1"), ["starting:1"]),
        ("MODIFIED", endpoints("a"), []),
    ]:
        api.events.put({"type": kind, "object": changed})
        eventually(lambda expected=expected: fleet.mappers() == expected)
    assert api.watched_from == ["1"]


@pytest.mark.parametrize("ending", [EXPIRED, END, CUT], ids=["expired", "ended", "cut"])
def test_what_a_watch_missed_is_found_by_the_next(api, fleet, ending):
    api.version, api.slices = "7", [endpoints("b", "second")]
    api.events.put(ending)
    eventually(lambda: api.watched_from == ["1", "7"])
    assert fleet.mappers() == ["second:1"]
    api.events.put({"type": "ADDED", "object": endpoints("c", "third")})
    eventually(lambda: fleet.mappers() == ["second:1", "third:1"])


def test_workers_are_kept_while_the_api_server_is_away(api, fleet):
    api.status, api.slices = 503, [endpoints("a", "second")]
    api.events.put(CUT)
    eventually(lambda: api.refusals > 3)
    assert fleet.mappers() == ["first:1"]
    api.status = 200
    eventually(lambda: fleet.mappers() == ["second:1"])


def test_mappers_are_scaled_once_for_a_job_and_to_zero_after_it(api, fleet):
    assert [fleet.want(wanted) for wanted in (None, None, 0, 9, 9, 0)] == [2, 2, 0, 5, 5, 0]
    assert api.scaled_to == [2, 0, 5, 0]


def test_scaling_that_was_refused_is_tried_again(api, fleet):
    api.status = 403
    with pytest.raises(DatotError, match="cannot scale mapper: 403"):
        fleet.want(3)
    api.status = 200
    fleet.want(3)
    assert api.scaled_to == [3]


def test_outside_a_pod_it_says_so(monkeypatch):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(InputError, match="only in a pod"):
        kubernetes.in_this_namespace("mapper", "reducer", Scale())
