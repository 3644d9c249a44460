import grpc
import pytest
import trustme
from grpc import StatusCode
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from datot.errors import InputError
from datot.rpc.connection import Connection
from datot.rpc.credentials import Credentials
from datot.rpc.server import Server
from datot.rpc.settings import Settings
from datot.rpc.status import ServiceError
from tests.rpc import toy_service
from tests.rpc.processes import Service, health, raw_channel
from tests.rpc.toy_service import TOY, Text, Toy


def outcome(service, **credentials):
    with Connection(service.address, TOY, Credentials(**credentials), retry=False) as connection:
        try:
            connection.call("Do", Text(), 30)
        except ServiceError as error:
            return error.code.name
    return "OK"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pem")
    ours, theirs = trustme.CA(), trustme.CA()
    ours.cert_pem.write_to_path(folder / "ca")
    theirs.cert_pem.write_to_path(folder / "other-ca")
    for name, signer in [("server", ours), ("client", ours), ("stranger", theirs)]:
        issued = signer.issue_cert(f"{name}.test")
        issued.cert_chain_pems[0].write_to_path(folder / f"{name}.crt")
        issued.private_key_pem.write_to_path(folder / f"{name}.key")
    return folder


def pair(pem, name):
    return {"tls_cert": pem / f"{name}.crt", "tls_key": pem / f"{name}.key"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    tokens = tmp_path_factory.mktemp("tokens") / "tokens"
    tokens.write_bytes(b"\xef\xbb\xbfnew-secret\r\nold-secret \r\n\r\n")  # As Notepad saves it.
    with Service(toy_service.__file__, "--token-file", tokens) as service:
        yield service


def test_only_the_listed_tokens_are_accepted(guarded):
    assert [outcome(guarded, token=token) for token in ("new-secret", "old-secret\n")] == ["OK", "OK"]
    for token in (None, "new", "new-secrets", "NEW-SECRET"):
        assert outcome(guarded, token=token) == "UNAUTHENTICATED"
    assert "secret" not in "".join(guarded.lines) + guarded.metrics()


@pytest.mark.parametrize("method", ["Do", "Count", "Join", "Echo"])
def test_every_shape_of_call_needs_the_token(guarded, method):
    with raw_channel(guarded.address) as channel:
        call = channel.stream_stream(f"/toy.Toy/{method}")
        assert call(iter([b""]), timeout=30).code() == StatusCode.UNAUTHENTICATED
        assert list(call(iter([b""]), timeout=30, metadata=[("authorization", "bearer new-secret")]))


def test_health_needs_no_token_but_reflection_does(guarded):
    assert health(guarded.port) == health(guarded.port, "toy.Toy") == "SERVING"
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    with raw_channel(guarded.address) as channel:
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        assert reflect(iter([request]), timeout=30).code() == StatusCode.UNAUTHENTICATED
        (reply,) = reflect(iter([request]), timeout=30, metadata=[("authorization", "Bearer new-secret")])
    assert "toy.Toy" in [service.name for service in reply.list_services_response.service]


def test_tls_with_a_token_from_the_environment_and_a_plain_port_for_probes(pem):
    env = {"DATOT_TOKEN": "t", "DATOT_TLS_CERT": pem / "server.crt", "DATOT_TLS_KEY": pem / "server.key"}
    with Service(toy_service.__file__, "--probe-port", 0, env=env) as service:
        trusting = {"tls_ca": pem / "ca", "tls_name": "server.test", "token": "t"}
        assert outcome(service, **trusting) == "OK"
        assert outcome(service, **trusting | {"token": None}) == "UNAUTHENTICATED"
        for change in ({"tls_ca": pem / "other-ca"}, {"tls_ca": "system"}, {"tls_name": None}):
            assert outcome(service, **trusting | change) == "UNAVAILABLE"
        assert outcome(service, token="t") == "UNAVAILABLE"

        probe = service.event("ready")["probe_port"]
        assert health(probe) == "SERVING"
        with raw_channel(f"127.0.0.1:{probe}") as channel, pytest.raises(grpc.RpcError) as failure:
            channel.unary_unary("/toy.Toy/Do")(b"", timeout=30, metadata=[("authorization", "Bearer t")])
        assert failure.value.code() == StatusCode.UNIMPLEMENTED
        assert all(line.startswith("{") for line in service.lines)


def test_mutual_tls_admits_only_clients_of_its_authority(pem):
    flags = ["--tls-cert", pem / "server.crt", "--tls-key", pem / "server.key", "--tls-client-ca", pem / "ca"]
    with Service(toy_service.__file__, *flags) as service:
        trusting = {"tls_ca": pem / "ca", "tls_name": "server.test"}
        assert outcome(service, **trusting, **pair(pem, "client")) == "OK"
        assert outcome(service, **trusting, **pair(pem, "stranger")) == outcome(service, **trusting) == "UNAVAILABLE"


@pytest.fixture
def no_sockets(monkeypatch):
    """Should a guard let something through, the test fails before anything is bound or dialled."""
    for name in ("server", "insecure_channel", "secure_channel"):
        monkeypatch.setattr(grpc, name, lambda *_, **__: pytest.fail("the guard let it through"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "[::]", "", "192.0.2.1", "localhost.test"])
def test_listening_beyond_loopback_needs_a_token_or_mutual_tls(no_sockets, pem, host):
    for credentials in (Credentials(), Credentials(**pair(pem, "server"))):
        with pytest.raises(InputError, match="will not listen"):
            Server(TOY, Toy(), Settings(host=host, credentials=credentials))


def test_a_token_does_not_leave_the_machine_unencrypted(no_sockets):
    with pytest.raises(InputError, match="unencrypted"):
        Connection("query.test:50051", TOY, Credentials(token="t"))


def test_faulty_credentials_are_named(no_sockets, pem):
    (pem / "empty").write_text("\n")
    for credentials, message in [
        ({"token_file": pem / "empty"}, "empty"),
        ({"token_file": pem / "absent"}, "cannot read"),
        ({"token": "two words"}, "without spaces"),
        ({"token": "t", "token_file": pem / "empty"}, "give one"),
        ({"tls_cert": pem / "server.crt"}, "together"),
        ({"tls_cert": pem / "server.crt", "tls_key": pem / "client.key"}, "not a PEM certificate and its"),
        ({"tls_client_ca": pem / "ca"}, "server's own"),
        ({**pair(pem, "server"), "tls_client_ca": pem / "empty"}, "not a PEM certificate"),
    ]:
        with pytest.raises(InputError, match=message):
            Server(TOY, Toy(), Settings(credentials=Credentials(**credentials)))


def test_what_is_given_beats_the_environment(monkeypatch):
    monkeypatch.setenv("OTHER_TOKEN_FILE", "absent")
    monkeypatch.setenv("OTHER_TLS_NAME", "name")
    monkeypatch.setenv("OTHER_PLAINTEXT", "0")
    credentials = Credentials.from_environment("OTHER_", token="secret", tls_name=None)
    assert credentials == Credentials(token="secret", tls_name="name")
    assert "secret" not in repr(credentials)
