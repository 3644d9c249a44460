"""When a model changes from NumPy to compiled kernels, and what it hands them.

Loading the kernels takes several times as long as a whole one-off command, so they are loaded only once the time
spent without them has reached about that much.
"""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from datot.arrays import Array, starts_of
from datot.model.stored import Stored
from datot.v1 import query_pb2 as pb

SECONDS_BEFORE_COMPILING = 0.4


def compiled(model: Stored, seconds: float) -> "Compiled | None":
    """The kernels if they are worth it by now, given about how long NumPy would take over this question."""
    if model.compiled is None:
        model.seconds_uncompiled += seconds
        if model.seconds_uncompiled >= SECONDS_BEFORE_COMPILING:
            model.compiled = Compiled(model)
    kernels: Compiled | None = model.compiled
    return kernels


def user_counts(model: Stored, users: Array, slice_weights: Array | None = None) -> Array:
    """`Users.counts`, by the kernel if it is loaded."""
    fast: Compiled | None = model.compiled
    if fast is None:
        return model.users.counts(users, slice_weights)
    return fast.user_counts(users, np.ones(model.users.grid.slices) if slice_weights is None else slice_weights)


class Compiled:
    def __init__(self, model: Stored) -> None:
        from datot.model.kernels import adopters, infer, interests, nearest, wire

        self._interests, self._user_counts, self._nearest = interests.interests, interests.user_counts, nearest.nearest
        self._inferences, self._job_counts, part = infer.inferences, infer.job_counts, model.parts["users"]
        self._adoptions, self._shape = adopters.adoptions, (model.topics, model.users.grid.slices - 1)
        part.verify()  # The kernels read memory directly.
        model.tables.verify()
        names = ("buckets", "by_hash", "name_starts", "name_utf8", "record_starts", "records")
        self._table = tuple(part[name] for name in names)
        self._postings = part["posting_users"], part["posting_counts"], part["posting_starts"]
        encoded = [
            pb.Interest(topic=topic, label=label).SerializeToString() for topic, label in enumerate(model.labels)
        ]
        lengths = np.array(list(map(len, encoded)))
        self._labels = wire.Labels(
            model.population.copy(),
            np.flatnonzero(model.visible),
            starts_of(lengths),
            np.frombuffer(b"".join(encoded), np.uint8),
        )
        self._longest, self._smoothing, self._topics = int(lengths.max()), model.smoothing, tuple(model.folding)
        self._version, self._prior = model.number, model.alpha_sum * model.population

    def interests(self, users: Sequence[str], slice_weights: Array, common: bytes, limit: int, nested: bool) -> bytes:
        names = list(map(str.encode, users))
        keys = np.array([*map(zlib.crc32, names), *map(len, names)], np.int64)
        settings = self._smoothing, limit, self._longest, nested
        reply = self._interests(self._table, self._labels, b"".join(names), keys, slice_weights, common, settings)
        return reply.tobytes()

    def user_counts(self, users: Array, slice_weights: Array) -> Array:
        return self._user_counts(self._table, users.astype(np.int64), slice_weights, len(self._prior))

    def adoptions(self, users: Array, topic: int, least: tuple[float, float]) -> Array:
        return self._adoptions(self._table, users.astype(np.int64), self._shape, topic, least)

    def inferences(self, jobs: list[Any], nested: bool) -> bytes:
        settings = self._version, self._longest, nested
        reply = self._inferences(self._topics, self._prior, self._labels, np.array(jobs, np.float64), settings)
        return reply.tobytes()

    def job_counts(self, job: list[Any]) -> Array:
        return self._job_counts(self._topics, self._prior, np.array(job, np.float64))

    def nearest(self, topics: Array, query: Array, factors: Array, most: int) -> tuple[Array, Array]:
        users, counts, starts = self._postings
        keys = self._nearest(users, counts, starts[topics], starts[topics + 1], query, factors, most)
        keys = np.sort(keys)[::-1][:most]
        return ~keys & 0xFFFFFFFF, (keys >> 32).astype(np.int32).view(np.float32)
