"""What mappers and reducers report to Prometheus."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

from prometheus_client import Counter, Gauge

SWEEP = Gauge("datot_worker_sweep", "The sweep in progress; 0 when idle.")
ROUND = Gauge("datot_worker_round", "The round in progress, from 0.")
TOKENS = Counter("datot_sampled_tokens", "Tokens resampled.")
_SECONDS = Counter("datot_worker_seconds", "Time spent in sweeps.", ["activity"])
SAMPLING, WAITING, EXCHANGING, REFITTING = map(_SECONDS.labels, ("sampling", "waiting", "exchanging", "refitting"))
_BYTES = Counter("datot_exchanged_bytes", "Counts and priors on the wire.", ["direction"])
SENT, RECEIVED = map(_BYTES.labels, ("sent", "received"))


@contextmanager
def spent(activity: Counter) -> Iterator[None]:
    began = perf_counter()
    try:
        yield
    finally:
        activity.inc(perf_counter() - began)
