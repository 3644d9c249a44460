"""Compiled twins of the hot questions. They give the same bits as the NumPy code, which a one-off question uses."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


class _Decorator(Protocol):
    def __call__(self, function: Function, /) -> Function: ...


compiled: _Decorator = njit(cache=True, nogil=True, error_model="numpy")
checked: _Decorator = njit(
    cache=True, nogil=True, error_model="numpy", boundscheck=True
)  # for indices that come from a file
leaf: _Decorator = njit(error_model="numpy", _nrt=False, forceinline=True, no_cpython_wrapper=True)
