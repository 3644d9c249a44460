"""Limits on lists, and the tokens that continue them."""

import base64
import hashlib
from typing import Any

from datot.errors import InputError
from datot.model.stored import Stored

MOST_IN_A_PAGE = 10_000
_OFFSET_BYTES = 5


def within(name: str, value: int, default: int, most: int) -> int:
    """A request's count, in which 0 means the default."""
    if value > most:
        raise InputError(f"{name} is {value:,}, and may be at most {most:,}")
    return value or default


class Page:
    """The places `start` up to `end` of the list that a request asks for."""

    def __init__(self, model: Stored, request: Any, default: int = 10) -> None:
        self._model, self._request, self.start = model, request, 0
        if token := request.page_token:
            self.start = int.from_bytes(_decoded(token)[:_OFFSET_BYTES])
            if token != self._token(self.start):
                raise InputError("the page token is not of this request, or the model has changed: start again")
        self.end = self.start + within("limit", request.limit, default, MOST_IN_A_PAGE)

    def of(self, entries: Any) -> Any:
        return entries[self.start : self.end]

    def next_token(self, length: int) -> str:
        """What continues a list that has at least this many entries."""
        return self._token(self.end) if length > self.end else ""

    def _token(self, offset: int) -> str:
        question = type(self._request)()
        question.CopyFrom(self._request)
        question.limit, question.page_token = 0, ""
        manifest = self._model.manifest
        subject = f"{manifest['fingerprint']} {manifest['hidden']} {type(question).__name__} {offset} ".encode()
        seal = hashlib.sha256(subject + question.SerializeToString(deterministic=True)).digest()[:10]
        return base64.b32encode(offset.to_bytes(_OFFSET_BYTES) + seal).decode()


def _decoded(token: str) -> bytes:
    try:
        return base64.b32decode(token)
    except ValueError:
        return b""
