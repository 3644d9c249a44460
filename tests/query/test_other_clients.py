"""Clients that share no code with datot."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict

from datot.v1 import query_pb2 as pb
from tests.query.serving import TOKEN

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent
PROTOS = HERE.parents[1] / "protos"


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def output(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js and npm")
def test_node_needs_only_the_proto_files(model, service, tmp_path):
    output(
        "npm",
        "install",
        "--prefix",
        tmp_path,
        "--no-audit",
        "--ignore-scripts",
        "@grpc/grpc-js@1",
        "@grpc/proto-loader@0.8",
    )
    script = shutil.copy(HERE / "client.js", tmp_path)
    text = " ".join(model.vocabulary[number] for number in range(5))
    answers = json.loads(output("node", script, PROTOS, service.address, TOKEN, "user3", text))

    assert ParseDict(answers["interests"], pb.InterestsResponse()) == model.interests("user3")
    assert ParseDict(answers["batch"], pb.BatchInterestsResponse()) == model.batch_interests(["user3", "nobody"])
    assert ParseDict(answers["infer"], pb.InferResponse()) == model.infer(text)
    assert [ParseDict(part, pb.AudienceResponse()) for part in answers["audience"]] == list(model.stream_audience(0))
    assert (answers["unknownUser"], answers["noToken"]) == ("NOT_FOUND", "UNAUTHENTICATED")


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl on PATH (conda-forge has it)")
def test_grpcurl_needs_only_reflection(model, service):
    direct = {"env": {"PATH": os.environ["PATH"]}}
    grpcurl = ["grpcurl", "-plaintext", "-H", f"authorization: Bearer {TOKEN}"]

    def ask(method, **request):
        return run(*grpcurl, "-d", json.dumps(request), service.address, method, **direct)

    assert {"datot.v1.Query", "grpc.health.v1.Health"} <= set(
        output(*grpcurl, service.address, "list", **direct).split()
    )
    assert json.loads(ask("grpc.health.v1.Health/Check").stdout) == {"status": "SERVING"}
    reply = json.loads(ask("datot.v1.Query/Interests", user="user3").stdout)
    assert ParseDict(reply, pb.InterestsResponse()) == model.interests("user3")
    assert sorted(interest["topic"] for interest in reply["interests"]) == [0, 1, 2, 3, 4]
    assert "NotFound" in ask("datot.v1.Query/Interests", user="nobody").stderr
    assert "Unauthenticated" in run("grpcurl", "-plaintext", service.address, "list", **direct).stderr
