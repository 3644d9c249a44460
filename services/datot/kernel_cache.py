"""numba's cache of compiled kernels, less two ways in which it can load the wrong code.

It looks only at a kernel's own file, so after an upgrade the old callees and constants of other files would live on.
And it numbers its files as they come, so two processes that compile different signatures can mix them up.
"""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from datot\.([\w.]+) import", re.MULTILINE)


class Decorator(Protocol):
    def __call__(self, function: Function, /) -> Function: ...


def cached_njit(**options: Any) -> Decorator:
    """As `njit(cache=True, nogil=True)`. What a kernel uses must be imported as `from datot.module import name`."""

    def decorate(function: Any) -> Any:
        dispatcher, kept = njit(nogil=True, **options)(function), FunctionCache(function)
        kept._cache_file = _Files(kept.cache_path, kept._impl.filename_base, _stamp(Path(inspect.getfile(function))))
        dispatcher._cache = kept
        return dispatcher

    return decorate


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    def __init__(self, folder: str, name: str, stamp: bytes) -> None:
        super().__init__(folder, name, stamp)
        # Compared before the index's types, which may be gone, are read.
        self._version: Any = (self._version, stamp)

    def save(self, key: Any, data: Any) -> None:
        """The index comes last, so that it never names a file which still holds earlier code."""
        name = self._data_name(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:6]))
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})


@cache
def _stamp(file: Path) -> bytes:
    """A hash of the file and of all that it imports from this package, at any remove."""
    files = [file]
    for each in files:
        files += [imported for imported in _read(each)[1] if imported not in files]
    return hashlib.sha256(b"".join(_read(each)[0] for each in files)).digest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    source = file.read_bytes()
    modules = [_PACKAGE.joinpath(*name.split(".")) for name in dict.fromkeys(_IMPORT.findall(source.decode()))]
    imported = [module / "__init__.py" if module.is_dir() else module.with_suffix(".py") for module in modules]
    return hashlib.sha256(source).digest(), imported
