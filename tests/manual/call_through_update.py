"""Asks about a user without pause while a command updates the model, and prints each version's count of documents.

Run by a Python that has only grpcio, protobuf and generated stubs. It retries nothing.
"""

import json
import subprocess
import sys
import time

import grpc

from datot.v1 import query_pb2, query_pb2_grpc

user, *command = sys.argv[1:]
query = query_pb2_grpc.QueryStub(grpc.insecure_channel("localhost:50051"))
request = query_pb2.InterestsRequest(user=user)
replies = [query.Interests(request, timeout=300, wait_for_ready=True)]
deadline = time.monotonic() + 300
with subprocess.Popen(command, stdout=subprocess.DEVNULL) as update:
    while replies[-1].model_version == replies[0].model_version and not update.poll():
        assert time.monotonic() < deadline
        replies.append(query.Interests(request, timeout=30))
        time.sleep(0.005)
print(json.dumps(sorted({(reply.model_version, reply.evidence.documents) for reply in replies})))
sys.exit(update.returncode)
