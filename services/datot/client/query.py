"""`datot.connect`: a model's query methods, answered by a Query service."""

from itertools import chain, islice
from typing import Any

from datot.model.questions import Questions
from datot.rpc.connection import TIMEOUT, Closing, Connection
from datot.rpc.credentials import Credentials
from datot.v1 import query_pb2 as pb


class Client(Questions, Closing):
    """Any number of threads may share a client. It cannot be carried across a fork."""

    def __init__(self, connection: Connection, timeout: float, stream_timeout: float) -> None:
        self._connection = connection
        self._timeout = timeout
        self._stream_timeout = stream_timeout

    def ask(self, method: str, request: Any) -> Any:
        if method != "Audience":
            return self._connection.call(method, request, self._timeout)
        replies = self._connection.call(method, request, self._timeout if request.limit else self._stream_timeout)
        return chain(list(islice(replies, 1)), replies)  # A bad request fails now, not when the stream is read.

    def close(self) -> None:
        self._connection.close()

    def __repr__(self) -> str:
        return f"<datot client of {self._connection.address}>"


def connect(
    address: str, *, timeout: float = 30, stream_timeout: float = 3600, retry: bool = True, **credentials: Any
) -> Client:
    """A client of `datot serve` at "host:port", with a model's query methods and errors.

    `timeout` is each call's deadline in seconds, retries included; an audience without a limit has `stream_timeout`.
    A call that the service could not answer raises `datot.ServiceError`, whose `code` is the gRPC status.

    Credentials are `token`, `token_file`, `tls_ca`, `tls_name`, `tls_cert`, `tls_key` and `plaintext`. Any that are
    not given come from the environment, as DATOT_TOKEN and so on.
    """
    deadlines = TIMEOUT.checked("timeout", timeout), TIMEOUT.checked("stream_timeout", stream_timeout)
    service = pb.DESCRIPTOR.services_by_name["Query"]
    return Client(Connection(address, service, Credentials.from_environment(**credentials), retry), *deadlines)
