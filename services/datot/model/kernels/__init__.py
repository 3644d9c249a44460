"""Compiled twins of the hot questions. They give the same bits as the NumPy code, which a one-off question uses."""

from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy")
checked = njit(cache=True, nogil=True, error_model="numpy", boundscheck=True)  # for indices that come from a file
leaf = njit(error_model="numpy", _nrt=False, forceinline=True, no_cpython_wrapper=True)
