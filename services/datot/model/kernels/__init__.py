"""Compiled twins of the hot questions. They give the same bits as the NumPy code, which a one-off question uses."""

from numba import njit

from datot.kernel_cache import Decorator, cached_njit

compiled = cached_njit(error_model="numpy")
checked = cached_njit(error_model="numpy", boundscheck=True)  # for indices that come from a file
leaf: Decorator = njit(error_model="numpy", _nrt=False, forceinline=True, no_cpython_wrapper=True)
