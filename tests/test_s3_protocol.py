"""What the store asks of S3, and makes of its answers: the real client, against a stand-in on loopback."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

from datot.model.parts import PartWriter
from datot.model.versions import check_writable
from datot.store import AccessError, Store
from tests.s3 import S3

PAGE = 1000


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        prefix, first = query.get("prefix", ""), int(query.get("continuation-token", 0))
        keys = [key for key in sorted(self.server.keys) if key.startswith(prefix)]
        if "delimiter" in query:
            keys = sorted({prefix + "".join(key.removeprefix(prefix).partition("/")[:2]) for key in keys})
        entries = [
            f"<CommonPrefixes><Prefix>{key}</Prefix></CommonPrefixes>"
            if "delimiter" in query and key.endswith("/") and key != prefix
            else f"<Contents><Key>{key}</Key><Size>0</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
            for key in keys[first : first + PAGE]
        ]
        more = f"<NextContinuationToken>{first + PAGE}</NextContinuationToken>" * (first + PAGE < len(keys))
        self.reply(f"<ListBucketResult>{''.join(entries)}{more}</ListBucketResult>")

    def do_POST(self):
        body = self.body()
        if "delete" in urlsplit(self.path).query:
            keys = re.findall("<Key>(.*?)</Key>", body.decode())
            self.server.deletions.append(len(keys))
            self.server.keys -= set(keys)
            self.reply(
                f"<DeleteResult>{''.join(f'<Deleted><Key>{key}</Key></Deleted>' for key in keys)}</DeleteResult>"
            )
        else:
            self.reply("<Result><UploadId>1</UploadId><ETag>1</ETag></Result>")

    def do_PUT(self):
        self.server.parts.append(len(self.body()))
        self.reply("")

    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, xml):
        self.server.connections.add(self.client_address)
        data = f'<?xml version="1.0" encoding="UTF-8"?>\n{self.server.refusal or xml}'.encode()
        self.send_response(403 if self.server.refusal else 200)
        self.send_header("Content-Length", len(data))
        self.send_header("ETag", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def s3(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.keys, server.connections, server.deletions, server.parts, server.refusal = set(), set(), [], [], None
        for name, value in S3(server.server_port, "secret").environment().items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_folder_that_was_made_in_a_console_is_empty(s3):
    s3.keys = {"models/", "models/main/"}
    models = Store("s3://bucket/models")
    assert models.names() == ["main"]
    for empty in (models.child("main"), Store("s3://bucket/models/main")):
        assert empty.names() == empty.keys() == []
        check_writable(empty)
    assert models.names("main") == models.keys("main") == []


def test_listings_go_on_past_a_page_and_deletions_take_a_thousand_at_once(s3):
    names = [f"{number:04}" for number in range(2500)]
    s3.keys = {"a/b/cd", *(f"a/b/c/{name}" for name in names)}
    store = Store("s3://bucket/a").child("b")
    assert store.names("c") == store.child("c").keys() == names
    store.clear("c")
    assert (s3.keys, sorted(s3.deletions)) == ({"a/b/cd"}, [500, 1000, 1000])


def test_children_share_their_parents_client(s3):
    """Each new client connects again, and in a pod fetches its credentials again."""
    store = Store("s3://bucket/model")
    for number in range(20):
        store.child("versions").child(str(number)).names()
    assert len(s3.connections) < 10


def test_parts_grow_with_a_models_file_so_that_their_number_does_not(s3, monkeypatch):
    monkeypatch.setattr("datot.store.PLANNED_PARTS", 2)
    writer = PartWriter()
    writer.put(whole=np.zeros(8 << 20, np.uint8))
    writer.extend({"pieces": np.zeros(8 << 20, np.uint8)})
    entry = writer.write(Store("s3://bucket/model"), "part")
    assert sorted(s3.parts)[1:] == [8 << 20] * 2 and sum(s3.parts) > entry["bytes"]  # The rest is checksums.


def test_a_refusal_gives_its_code_and_not_the_request_that_it_quotes(s3):
    s3.refusal = "<Error><Code>SignatureDoesNotMatch</Code><CanonicalRequest>token:private</CanonicalRequest></Error>"
    with pytest.raises(AccessError, match=r"403 Forbidden: SignatureDoesNotMatch$"):
        Store("s3://bucket/model").names()
