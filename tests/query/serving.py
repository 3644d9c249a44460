"""`datot serve` as a process, and steady calls to it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from tests.rpc.processes import Service

TOKEN = "open-sesame"


def serve(location, *flags, env=None):
    return Service("-m", "datot", "serve", location, "--poll", 0.02, *flags, env=env)


@contextmanager
def under_load(call, threads=3):
    """Repeat a call until the block ends, collecting its replies. Any failed call fails the block."""
    replies, done = [], Event()

    def repeat():
        while not done.wait(0.001):
            try:
                replies.append(call())
            except Exception as error:
                failures.append(error)

    failures = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(threads):
            pool.submit(repeat)
        try:
            yield replies
        finally:
            done.set()
    assert not failures, failures[:3]
