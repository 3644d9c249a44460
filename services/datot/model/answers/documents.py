"""The training documents."""

import zlib

import numpy as np

from datot.errors import NotFoundError
from datot.model.answers.interests import as_interests
from datot.model.answers.pages import Page
from datot.model.stored import WHOLE_SHARE, Stored, quoted
from datot.v1 import query_pb2 as pb

LONGEST_LIST = 50
HASHES_AT_ONCE = 1 << 22


def document(model: Stored, request: pb.DocumentRequest) -> pb.DocumentResponse:
    hashes, wanted = model.documents["id_hashes"], zlib.crc32(request.id.encode())
    for first in range(0, len(hashes), HASHES_AT_ONCE):
        for row in (first + np.flatnonzero(hashes[first : first + HASHES_AT_ONCE] == wanted)).tolist():
            if _text(model, "id", row) == request.id:
                return pb.DocumentResponse(model_version=model.number, document=_described(model, row))
    raise NotFoundError(f"the model has no document {quoted(request.id)}; its ids are like {_text(model, 'id', 0)!r}")


def typical(model: Stored, request: pb.TypicalRequest) -> pb.TypicalResponse:
    topic, page = model.require_topic(request.topic), Page(model, request)
    start, end = model.documents["typical_starts"][topic : topic + 2].tolist()
    distinct: dict[str | int, int] = {}  # A page that was visited often is listed once.
    for row in model.documents["typical"][start:end].tolist():
        distinct.setdefault(_text(model, "excerpt", row) or row, row)
    rows = list(distinct.values())[:LONGEST_LIST]
    return pb.TypicalResponse(
        model_version=model.number,
        topic=topic,
        label=model.labels[topic],
        documents=[_described(model, row) for row in page.of(rows)],
        next_page_token=page.next_token(len(rows)),
    )


def _described(model: Stored, row: int) -> pb.Document:
    part = model.documents
    start, end = part["author_starts"][row : row + 2].tolist()
    topics, shares, time = part["topics"][row], part["shares"][row], part["times"][row]
    shown = (shares > 0) & model.visible[topics]
    return pb.Document(
        id=_text(model, "id", row),
        authors=model.users.names(part["authors"][start:end]),
        time=model.axis.format(time) if model.axis and not np.isnan(time) else None,
        excerpt=_text(model, "excerpt", row),
        tokens=int(part["tokens"][row]),
        topics=as_interests(model, topics[shown], shares[shown] / WHOLE_SHARE),
    )


def _text(model: Stored, column: str, row: int) -> str:
    start, end = model.documents[f"{column}_starts"][row : row + 2].tolist()
    return bytes(model.documents[f"{column}_utf8"][start:end]).decode()
