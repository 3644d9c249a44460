"""The metrics that every service has. A service adds its own to prometheus_client's default registry."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from threading import Lock

from grpc import StatusCode
from prometheus_client import REGISTRY, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

_BOUNDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)
# Prometheus's rate() misses the first increase of a series that did not start at zero.
_ALERTED_CODES = (StatusCode.OK, StatusCode.INTERNAL, StatusCode.RESOURCE_EXHAUSTED)


class Meter:
    """One method's calls. It takes one lock a call, where a library counter, gauge and histogram take five."""

    def __init__(self) -> None:
        self.lock = Lock()
        self.started = 0  # Only gRPC's polling thread adds to it.
        self.codes = Counter({code.name: 0 for code in _ALERTED_CODES})
        self.buckets = [0] * (len(_BOUNDS) + 1)
        self.seconds = 0.0

    def finish(self, code: str, seconds: float | None) -> None:
        """A refused call has no duration: it would flatter the latency of an overloaded server."""
        with self.lock:
            self.codes[code] += 1
            if seconds is not None:
                self.buckets[bisect_left(_BOUNDS, seconds)] += 1
                self.seconds += seconds


class _Meters(Collector):
    def __init__(self) -> None:
        self.by_method: dict[tuple[str, str], Meter] = {}

    def collect(self) -> Iterator[Metric]:
        names = ["grpc_service", "grpc_method"]
        calls = CounterMetricFamily("datot_rpc_calls", "Finished calls.", labels=[*names, "grpc_code"])
        open_calls = GaugeMetricFamily("datot_rpc_open_calls", "Calls that are waiting or running.", labels=names)
        latency = HistogramMetricFamily("datot_rpc_seconds", "From a call's arrival to its reply.", labels=names)
        for labels, meter in list(self.by_method.items()):
            with meter.lock:
                codes, buckets, seconds = meter.codes.copy(), list(accumulate(meter.buckets)), meter.seconds
            for code, count in codes.items():
                calls.add_metric([*labels, code], count)
            open_calls.add_metric(labels, meter.started - codes.total())
            latency.add_metric(labels, list(zip([*map(str, _BOUNDS), "+Inf"], buckets, strict=True)), seconds)
        yield from (calls, open_calls, latency)


_METERS = _Meters()
REGISTRY.register(_METERS)


def meter_of(service: str, method: str) -> Meter:
    return _METERS.by_method.setdefault((service, method), Meter())
