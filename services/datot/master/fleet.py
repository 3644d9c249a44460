"""Where workers come from."""

from contextlib import suppress
from pathlib import Path
from typing import Protocol

from datot.errors import InputError
from datot.rpc.connection import parse_address


class Fleet(Protocol):
    """The lists are asked for about once a second, from several threads. The master checks who really answers."""

    def mappers(self) -> list[str]:
        """Each as host:port."""

    def reducers(self) -> list[str]: ...

    def want(self, mappers: int | None) -> int:
        """Ask for this many mappers, and return how many to expect. None is the usual number, and 0 means idle."""

    def close(self) -> None: ...


class ListedFleet:
    """Each list is addresses with commas, or @FILE. A file is read again and again, so it can change during a job."""

    def __init__(self, mappers: str, reducers: str) -> None:
        self._lists = mappers, reducers
        self._known = list(map(_addresses, self._lists))

    def mappers(self) -> list[str]:
        return self._read(0)

    def reducers(self) -> list[str]:
        return self._read(1)

    def want(self, mappers: int | None) -> int:
        listed = len(self.mappers())
        return listed if mappers is None else min(mappers, listed)

    def close(self) -> None:
        pass

    def _read(self, role: int) -> list[str]:
        with suppress(InputError):  # An editor may be half way through replacing the file.
            self._known[role] = _addresses(self._lists[role])
        return self._known[role]


def _addresses(listed: str) -> list[str]:
    if listed.startswith("@"):
        try:
            listed = Path(listed[1:]).read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"cannot read {listed[1:]}: {error.strerror}") from error
    addresses = list(dict.fromkeys(listed.replace(",", " ").split()))
    for address in addresses:
        parse_address(address)
    return addresses
