import ast
import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from datot.corpus.reading.authors import _listed


def test_threads_read_lists_of_authors_while_garbage_is_collected():
    def read(depth):
        return read(depth - 1) if depth else _listed("['Ann', 'Bob']")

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
    assert results == [["Ann", "Bob"]] * 20
