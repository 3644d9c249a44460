import json
import queue
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc import StatusCode

from datot.errors import DamagedModelError, InputError, NotFoundError
from datot.rpc.connection import Connection
from datot.rpc.credentials import Credentials
from datot.rpc.status import ServiceError
from datot.rpc.transport import MAX_REQUEST_BYTES
from tests.rpc import toy_service
from tests.rpc.processes import Service, eventually, health, raw_channel
from tests.rpc.toy_service import TOY, Text


def start(*flags):
    return Service(toy_service.__file__, *flags)


def connect(service, retry=False):
    return Connection(service.address, TOY, Credentials(), retry)


def do(connection, text, timeout=30):
    return connection.call("Do", Text(value=text), timeout).value


def code_of(call):
    with pytest.raises(ServiceError) as failure:
        call()
    return failure.value.code


@pytest.fixture(scope="module")
def service():
    with start() as service:
        yield service


@pytest.fixture
def toy(service):
    with connect(service) as connection:
        yield connection


def test_calls_of_all_four_shapes(toy):
    texts = [Text(value="a"), Text(), Text(value="é")]
    assert do(toy, "") == ""
    assert [reply.value for reply in toy.call("Count", Text(value="end"), 30)] == ["0", "1", "end"]
    assert toy.call("Join", texts, 30).value == "aé"
    assert list(toy.call("Echo", texts, 30)) == texts


def test_grpcio_still_runs_a_handler_on_the_threads_that_it_names(toy):
    threads = {do(toy, "thread"), list(toy.call("Count", Text(value="thread"), 30))[-1].value}
    assert threads == {"datot-call"}, "grpcio ignores experimental_thread_pool: calls are not limited or counted"


@pytest.mark.parametrize("kind", [InputError, NotFoundError])
def test_errors_cross_the_wire_unchanged_even_within_a_stream(toy, kind):
    request = Text(value=f"{kind.__name__} no user 'Zoë\n100%'")
    for call in (lambda: toy.call("Do", request, 30), lambda: list(toy.call("Count", request, 30))):
        with pytest.raises(kind) as failure:
            call()
        assert (type(failure.value), str(failure.value)) == (kind, "no user 'Zoë\n100%'")


def test_damage_crosses_the_wire(toy):
    with pytest.raises(DamagedModelError, match=r"^the model is damaged: s3://a/b: torn: badly$"):
        do(toy, "damaged torn: badly")


def test_a_huge_error_message_keeps_its_code(toy):
    with pytest.raises(NotFoundError):
        do(toy, "NotFoundError " + "語" * 100_000)


def test_a_crash_is_logged_and_counted_without_the_request(service, toy):
    with pytest.raises(ServiceError) as failure:
        do(toy, "crash alice")
    entry = service.event("call failed")
    assert (failure.value.code, entry["error"], entry["method"]) == (StatusCode.INTERNAL, "KeyError", "toy.Toy.Do")
    eventually(lambda: service.metric("datot_rpc_calls_total", grpc_method="Do", grpc_code="INTERNAL") == 1)
    assert "alice" not in "".join(service.lines) + service.metrics() + str(failure.value)
    assert all(json.loads(line)["service"] == "toy" for line in service.lines)


def test_a_deadline_ends_a_call(toy):
    assert code_of(lambda: do(toy, "sleep 0.5", timeout=0.05)) == StatusCode.DEADLINE_EXCEEDED


def test_retries_are_made_only_when_asked_for(service, toy):
    with connect(service, retry=True) as patient:
        assert do(patient, "flaky") == "flaky"
    assert code_of(lambda: do(toy, "flaky")) == StatusCode.UNAVAILABLE


def test_malformed_and_oversized_requests_are_refused(service, toy):
    with raw_channel(service.address) as channel:
        for data, code in [(b"\xff", "INVALID_ARGUMENT"), (bytes(MAX_REQUEST_BYTES + 1), "RESOURCE_EXHAUSTED")]:
            assert channel.unary_unary("/toy.Toy/Do").future(data, timeout=30).code().name == code
        assert channel.unary_unary("/toy.Toy/Other").future(b"", timeout=30).code() == StatusCode.UNIMPLEMENTED
    with pytest.raises(InputError, match="at most"):
        do(toy, "x" * MAX_REQUEST_BYTES)


def test_a_proxy_in_the_environment_is_not_used(service, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with connect(service) as connection:
            assert do(connection, "direct", timeout=10) == "direct"


@pytest.mark.parametrize("flag", ["--port", "--metrics-port"])
def test_a_port_is_never_shared(service, flag):
    with start(flag, service.port) as second:
        assert second.exit_status() == 2
        assert second.lines == [second.lines[0]] and "in use" in second.lines[0]


def test_overload_is_refused_while_health_and_streams_still_answer():
    with start("--max-calls", 3, "--max-streams", 1) as service, connect(service) as toy:
        with raw_channel(service.address) as channel:
            request = Text(value="sleep 600").SerializeToString()
            held = [channel.unary_unary("/toy.Toy/Do").future(request) for _ in range(3)]
            eventually(lambda: service.metric("datot_rpc_open_calls") == len(held))
            assert code_of(lambda: do(toy, "more")) == StatusCode.RESOURCE_EXHAUSTED
            assert health(service.port) == "SERVING"

        outbox = queue.SimpleQueue()
        outbox.put(Text(value="open"))
        stream = toy.call("Echo", iter(outbox.get, None), 30)
        assert next(stream).value == "open"
        assert code_of(lambda: toy.call("Join", [], 30)) == StatusCode.RESOURCE_EXHAUSTED
        stream.cancel()
        outbox.put(None)
        eventually(lambda: service.metric("datot_rpc_calls_total", grpc_method="Echo") == 1)
        assert toy.call("Join", [Text(value="room")], 30).value == "room"
        assert service.metric("datot_rpc_calls_total", grpc_code="RESOURCE_EXHAUSTED") == 2
        assert not service.events("call failed")


@pytest.mark.slow
def test_a_burst_is_answered_or_refused_but_not_dropped():
    with start("--max-calls", 4) as service, raw_channel(service.address) as channel:
        call, request = channel.unary_unary("/toy.Toy/Do"), Text(value="sleep 0.05").SerializeToString()
        assert call(b"", timeout=30) == b""
        service.process.send_signal(signal.SIGSTOP)  # So that the calls arrive all at once.
        burst = [call.future(request, timeout=120) for _ in range(4000)]
        service.process.send_signal(signal.SIGCONT)
        assert {each.code().name for each in burst} == {"OK", "RESOURCE_EXHAUSTED"}


@pytest.mark.slow
def test_a_frozen_server_is_noticed_long_before_the_deadline():
    with start() as service, connect(service) as toy:
        stream = toy.call("Count", Text(value="sleep 600"), 150)
        assert [next(stream).value, next(stream).value] == ["0", "1"]
        service.process.send_signal(signal.SIGSTOP)
        assert code_of(lambda: next(stream)) == StatusCode.UNAVAILABLE


def test_sigterm_reports_not_ready_and_finishes_open_calls():
    with start("--probe-port", 0) as service, connect(service) as toy, ThreadPoolExecutor() as threads:
        slow = threads.submit(do, toy, "sleep 2")
        service.event("sleeping")
        service.process.terminate()
        service.event("draining")
        probe = service.event("ready")["probe_port"]
        assert (health(probe), health(probe, "liveness")) == ("NOT_SERVING", "SERVING")
        assert slow.result() == "sleep 2"
        assert service.exit_status() == 0


def test_sigterm_is_heard_whichever_thread_the_system_gives_it_to():
    with start() as service, connect(service) as toy:
        do(toy, "sigterm")
        assert service.exit_status() == 0


def test_a_stuck_call_does_not_outlast_the_drain():
    with start("--drain-timeout", 0.1) as service, raw_channel(service.address) as channel:
        stuck = channel.unary_unary("/toy.Toy/Do").future(Text(value="sleep 600").SerializeToString())
        service.event("sleeping")
        service.process.terminate()
        assert service.exit_status() == 0
        assert isinstance(stuck.exception(), grpc.RpcError)


def test_it_is_alive_but_not_ready_while_preparing_and_can_be_stopped():
    with start("--probe-port", 0, "--prepare", 600) as service:
        probe = service.event("preparing")["probe_port"]
        assert (health(probe), health(probe, "liveness")) == ("NOT_SERVING", "SERVING")
        service.process.terminate()
        assert service.exit_status() == 0


def test_old_connections_are_replaced_without_a_failed_call():
    with start("--connection-age", 0.1) as service, connect(service) as toy:
        peers = set()
        eventually(lambda: peers.add(do(toy, "peer")) or len(peers) == 3)
        assert do(toy, "sleep 0.4") == "sleep 0.4"


@pytest.mark.slow
def test_keepalive_pings_do_not_end_a_long_silent_call(toy):
    assert do(toy, "sleep 45", timeout=120) == "sleep 45"


@pytest.mark.parametrize("address", ["", "localhost", "http://localhost:1", "localhost:0", "localhost:99999", 50051])
def test_a_malformed_address_is_explained(address):
    with pytest.raises(InputError, match="host:port"):
        Connection(address, TOY, Credentials())
