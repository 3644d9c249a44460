"""`helm test`: the master and the query pods answer callers with their own tokens, and nobody else."""

import os
import sys

import datot
from datot.client.jobs import Jobs


def credentials(realm: str, token: str | None) -> dict[str, str | None]:
    return {"tls_ca": f"/credentials/{realm}/ca.crt", "token_file": token and f"/credentials/{token}/token"}


def status(realm: str, token: str | None) -> str:
    try:
        if realm == "master":
            next(Jobs(os.environ["DATOT_MASTER"], **credentials(realm, token)).list(), None)
        else:
            datot.connect(sys.argv[1], **credentials(realm, token)).info()
    except datot.ServiceError as error:
        return error.code.name
    return "OK"


del os.environ["DATOT_TOKEN_FILE"]
for realm, answers in {"master": ["OK"], "query": ["OK", "FAILED_PRECONDITION"]}.items():  # There may be no model yet.
    for token in ("master", "query", None):
        found, expected = status(realm, token), answers if token == realm else ["UNAUTHENTICATED"]
        print(f"{realm}, with {f'the {token}' if token else 'no'} token: {found}")
        if found not in expected:
            sys.exit(f"expected {' or '.join(expected)}")
