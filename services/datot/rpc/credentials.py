"""Bearer tokens and certificates, for both ends of a connection."""

import ipaddress
import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from datot.errors import InputError

Location = str | os.PathLike[str]

SYSTEM_ROOTS = "system"
_TOKEN = re.compile(r"[!-~]{1,1024}")


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """A server accepts any of the tokens, which lets them be rotated. A client sends the first."""

    token: str | None = field(default=None, repr=False)
    token_file: Location | None = None
    tls_cert: Location | None = None  # This end's certificate and key.
    tls_key: Location | None = None
    tls_client_ca: Location | None = None  # For a server: demand a client certificate that this authority signed.
    tls_ca: Location | None = None  # For a client: use TLS, and trust this authority or SYSTEM_ROOTS.
    tls_name: str | None = None  # For a client: the name in the server's certificate, if not the one dialled.
    plaintext: bool = False  # For a client: allow a token to leave this machine unencrypted.

    @classmethod
    def from_environment(cls, prefix: str = "DATOT_", **given: Any) -> Self:
        """Whatever is not given comes from a variable such as DATOT_TOKEN or DATOT_TLS_CA."""
        found: dict[str, Any] = {each.name: os.environ.get(prefix + each.name.upper()) or None for each in fields(cls)}
        found["plaintext"] = str(found["plaintext"]).lower() in ("1", "true", "yes")
        given = {name: value for name, value in given.items() if value is not None}
        if given.keys() & {"token", "token_file"}:
            found |= {"token": None, "token_file": None}
        return cls(**found | given)

    def authorizations(self) -> list[str]:
        """The value of the `authorization` header for each token."""
        if self.token_file is not None and self.token is not None:
            raise InputError("there is both a token and a token file; give one")
        if self.token_file is not None:
            source, text = f"{self.token_file}", _read(self.token_file).decode("utf-8-sig", "replace")
        elif self.token is not None:
            source, text = "the token", self.token
        else:
            return []
        tokens = [line.strip() for line in text.strip().splitlines() if line.strip()]
        if not tokens:
            raise InputError(f"{source} is empty")
        if not all(map(_TOKEN.fullmatch, tokens)):
            raise InputError(f"{source} must be up to 1,024 ASCII characters without spaces, one token a line")
        return [f"Bearer {token}" for token in tokens]

    def key_pair(self) -> tuple[bytes, bytes] | None:
        """This end's private key and certificate chain."""
        if self.tls_cert is None and self.tls_key is None:
            return None
        if self.tls_cert is None or self.tls_key is None:
            raise InputError("a TLS certificate and its key must be given together")
        import ssl

        pair = _read(self.tls_key), _read(self.tls_cert)
        try:  # gRPC would report only that it cannot listen or connect.
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert, self.tls_key, password="")
        except ssl.SSLError as error:
            raise InputError(
                f"{self.tls_cert} and {self.tls_key} are not a PEM certificate and its unencrypted key"
            ) from error
        return pair


def authority(path: Location) -> bytes:
    """The certificates of a certificate authority."""
    import ssl

    certificates = _read(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError as error:
        raise InputError(f"{path} is not a PEM certificate") from error
    return certificates


def is_loopback(host: str) -> bool:
    """Names are not looked up, since what they stand for can change."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _read(path: Location) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
