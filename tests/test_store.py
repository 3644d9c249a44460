import ast
import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from datot.store import Store


def test_threads_read_arrays_while_garbage_is_collected():
    store = Store.temporary()
    store.put_arrays("key", {"numbers": np.arange(3)})

    def read(depth):
        return read(depth - 1) if depth else store.get_arrays("key")["numbers"].tolist()

    def let_others_run(*_):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(1e-3)

    thresholds = gc.get_threshold()
    gc.callbacks.append(let_others_run)
    gc.set_threshold(1, 10**6, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(read, [0, 5, 10, 15] * 5))
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(let_others_run)
    assert results == [[0, 1, 2]] * 20
