"""The Query service against an empty grpcio handler, and batches against single calls.

Both servers are processes of their own, and take turns under the same callers. Those send and receive plain bytes,
so that as little as possible of each call is the client's work. datot's server checks a token and keeps metrics.
DATOT_BENCH_SCALE shrinks the generated model, as in tools.bench.queries.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import grpc
import numpy as np

import datot
from datot.model.model import Model
from datot.v1 import query_pb2 as pb
from tools.bench import corpora, harness, queries
from tools.bench.harness import Figure

TURNS = 10
TURN_SECONDS = 0.25
CALLERS = (1, 8)
BATCH = 1000
TOKEN = "benchmark"
METHOD = "/datot.v1.Query/Interests"
EMPTY_SERVER = """
import concurrent.futures, grpc, json, sys
server = grpc.server(concurrent.futures.ThreadPoolExecutor(16))
handler = grpc.unary_unary_rpc_method_handler(lambda request, context: b"")
server.add_registered_method_handlers("datot.v1.Query", {"Interests": handler})
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print(json.dumps({"event": "ready", "address": f"127.0.0.1:{port}"}), file=sys.stderr, flush=True)
server.wait_for_termination()
"""

Load = tuple[Callable[[Any], object], Sequence[Any]]  # a call, and the requests to draw from


@contextmanager
def running(*arguments: str) -> Iterator[str]:
    """A server's address."""
    environment = os.environ | {"DATOT_TOKEN": TOKEN}
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield next(entry["address"] for entry in map(json.loads, server.stderr) if entry["event"] == "ready")
        finally:
            server.kill()


def latencies(load: Load, start: int) -> list[float]:
    """One caller's turn: each call follows the reply to the last."""
    call, requests = load
    times = [time.perf_counter()]
    while times[-1] - times[0] < TURN_SECONDS:
        call(requests[(start + len(times)) % len(requests)])
        times.append(time.perf_counter())
    return np.diff(times).tolist()


def take_turns(loads: list[Load], callers: int) -> list[tuple[float, float]]:
    """Each load's calls a second, and its 99th percentile in milliseconds. A first turn warms up."""
    random = np.random.default_rng(0)
    seconds: list[list[float]] = [[] for _ in loads]
    with ThreadPoolExecutor(callers) as threads:
        for turn in range(TURNS + 1):
            for load, kept in zip(loads, seconds, strict=True):
                for taken in threads.map(partial(latencies, load), random.integers(1 << 30, size=callers).tolist()):
                    kept += taken if turn else []
    return [(callers / np.mean(kept), 1000 * np.quantile(kept, 0.99)) for kept in seconds]


def figures(name: str, model: Model) -> Iterator[Figure]:
    users = [model.users[number] for number in np.random.default_rng(0).integers(len(model.users), size=200 * BATCH)]
    requests = [pb.InterestsRequest(user=user).SerializeToString() for user in users]
    batches = [users[start : start + BATCH] for start in range(0, len(users), BATCH)]
    serve = ["-m", "datot", "serve", str(model.stored.location), "--port", "0", "--metrics-port", "0"]
    with running(*serve) as ours, running("-c", EMPTY_SERVER) as empty, ExitStack() as stack:

        def plain_call(address: str) -> Callable[[bytes], bytes]:
            channel = stack.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
            call = channel.unary_unary(METHOD, _registered_method=True)
            return partial(call, timeout=30, metadata=(("authorization", f"Bearer {TOKEN}"),))

        client = stack.enter_context(datot.connect(ours, token=TOKEN))
        loads = [(plain_call(ours), requests), (plain_call(empty), requests), (client.batch_interests, batches)]
        assert pb.InterestsResponse.FromString(loads[0][0](requests[0])) == model.interests(users[0])
        assert client.batch_interests(batches[0]) == model.batch_interests(batches[0])
        for callers in CALLERS:
            (rate, p99), (empty_rate, empty_p99), (batch_rate, _) = take_turns(loads, callers)
            where = f"{name}, {callers} at once"
            detail = f"{rate:,.0f} against {empty_rate:,.0f} calls/s"
            yield Figure(f"`Interests` rate over an empty handler's ({where})", rate / empty_rate, "×", detail, 0.7)
            detail = f"{p99:.2f} against {empty_p99:.2f} ms"
            yield Figure(f"`Interests` p99 over an empty handler's ({where})", p99 / empty_p99, "×", detail, at_most=2)
            detail = f"{BATCH * batch_rate:,.0f} against {rate:,.0f} users/s"
            yield Figure(
                f"Batches of {BATCH:,} over single calls ({where})", BATCH * batch_rate / rate, "×", detail, 30
            )


def nips() -> Iterator[Figure]:
    yield from figures("NIPS", datot.fit(corpora.nips().corpus, topics=100, sweeps=50, progress=False))


def generated() -> Iterator[Figure]:
    yield from figures(f"{queries.USERS:,} users", datot.load(queries.generated(queries.USERS)))


if __name__ == "__main__":
    harness.main(nips, generated)
