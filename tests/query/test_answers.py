"""One suite of questions, put to a local model and to its service."""

import json
import socket

import pytest
from grpc import StatusCode

import datot
from datot.errors import InputError, NotFoundError
from datot.query.service import QUERY
from tests.query.serving import TOKEN
from tests.rpc.processes import eventually

TEXT = "waaa waab waac waad waae waaf waag waah waai waaj confidential"
QUESTIONS = {
    "Info": lambda model: model.info(),
    "Topics": lambda model: model.topics(words=4),
    "Document": lambda model: model.document("d7"),
    "Typical": lambda model: model.typical(0),
    "Interests": lambda model: model.interests("user3"),
    "Interests at a time": lambda model: model.interests("user3", 500, limit=2),
    "Interests now": lambda model: model.interests("user3", "now"),
    "BatchInterests": lambda model: model.batch_interests(["user1", "nobody", "user2"]),
    "Timeline": lambda model: model.timeline("user3"),
    "Similar": lambda model: model.similar("user3"),
    "Similar, second page": lambda model: model.similar("user3", page_token=model.similar("user3").next_page_token),
    "Attribute": lambda model: model.attribute(TEXT),
    "Influencers": lambda model: model.influencers(0, 500),
    "Adopters": lambda model: model.adopters(0),
    "Infer": lambda model: model.infer(TEXT),
    "Infer for a user": lambda model: model.infer(user="user3", events=[{"text": TEXT, "time": 900}]),
    "BatchInfer": lambda model: model.batch_infer([TEXT, "", {"user": "nobody", "text": TEXT}]),
    "Audience": lambda model: model.audience([0, 1], limit=7),
    "Audience without a limit": lambda model: model.audience(0, limit=0),
}
MISTAKES = {
    "unknown user": (NotFoundError, lambda model: model.interests("nobody")),
    "unknown user, not in ASCII": (NotFoundError, lambda model: model.similar("誰\n%41")),
    "unknown document": (NotFoundError, lambda model: model.document("nothing")),
    "no such topic": (InputError, lambda model: model.influencers(99)),
    "no such topic, streamed": (InputError, lambda model: model.stream_audience(99)),
    "negative topic": (InputError, lambda model: model.typical(-1)),
    "bad time": (InputError, lambda model: model.interests("user3", "teatime")),
    "bad page": (InputError, lambda model: model.similar("user3", page_token="nonsense")),
    "batch too large": (InputError, lambda model: model.batch_interests(["user3"] * 10_001)),
    "text too long": (InputError, lambda model: model.infer("𝔁" * 4_000_001)),
}


def test_the_suite_covers_the_service():
    assert set(QUERY.methods_by_name) <= set(QUESTIONS)


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_client_gives_the_models_answer(model, client, question):
    answer = QUESTIONS[question](client)
    assert answer == QUESTIONS[question](model)
    assert answer.model_version == model.version and len(answer.ListFields()) > 1


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_client_raises_the_models_error(model, client, mistake):
    kind, ask = MISTAKES[mistake]
    with pytest.raises(kind) as local:
        ask(model)
    with pytest.raises(kind) as remote:
        ask(client)
    assert (type(remote.value), str(remote.value)) == (type(local.value), str(local.value))


def test_the_largest_batch_fits_through(model, client):
    assert client.batch_interests(["user3"] * 10_000) == model.batch_interests(["user3"] * 10_000)


def test_tokens_calls_and_latency_are_counted(service, client):
    def counts():
        return [service.metric("datot_query_tokens_total"), service.metric("datot_query_unknown_tokens_total")]

    tokens, unknown = counts()
    replies = [client.infer(TEXT), client.attribute(TEXT), *client.batch_infer([TEXT, TEXT]).results]
    missed = sum(reply.tokens - reply.known_tokens for reply in replies)
    assert counts() == [tokens + 4 * len(TEXT.split()), unknown + missed] and missed >= 4
    eventually(lambda: service.metric("datot_rpc_calls_total", grpc_method="Attribute", grpc_code="OK"))
    assert service.metric("datot_rpc_seconds_bucket", grpc_method="Attribute", le="+Inf") > 0


def test_logs_and_metrics_hold_no_user_text_or_token(service, client):
    client.infer(TEXT, user="user3")
    with pytest.raises(NotFoundError):
        client.interests("nobody")
    written = json.dumps([json.loads(line) for line in service.lines]) + service.metrics()
    assert not [secret for secret in ("user3", "nobody", "confidential", TOKEN) if secret in written]


def test_the_token_can_come_from_the_environment(service, monkeypatch):
    monkeypatch.setenv("DATOT_TOKEN", TOKEN)
    with datot.connect(service.address) as client:
        assert client.info().topics == 5
    with datot.connect(service.address, token="wrong") as client, pytest.raises(datot.ServiceError) as failure:
        client.info()
    assert failure.value.code == StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize("question", ["Info", "Audience"])
def test_a_silent_server_does_not_hang_the_client(question):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with datot.connect(address, timeout=0.1) as client, pytest.raises(datot.ServiceError, match=address) as failure:
            QUESTIONS[question](client)
    assert failure.value.code == StatusCode.DEADLINE_EXCEEDED
