"""The URL scanner, compiled for whole columns."""

from inspect import isfunction

import numpy as np
from numba.extending import register_jitable

from datot.arrays import Strings
from datot.kernel_cache import cached_njit
from datot.text import url_scanner

for _function in filter(isfunction, vars(url_scanner).values()):
    register_jitable(_nrt=False, forceinline=_function is not url_scanner._field)(_function)
_scan_all = cached_njit(_nrt=False)(url_scanner.scan_all)


def scan_column(urls: Strings) -> Strings:
    starts = np.zeros(len(urls) + 1, np.int64)
    out = np.empty(len(urls.utf8) + url_scanner.MOST_GROWTH * len(urls), np.uint8)
    utf8 = urls.utf8.view()
    utf8.flags.writeable = False  # One signature, and so one compilation.
    _scan_all(urls.starts, utf8, starts, out)
    return Strings(starts, out[: starts[-1]])
