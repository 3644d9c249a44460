"""Mappers and reducers as the training loop's `Workers`."""

import heapq
from collections.abc import Callable, Sequence

from datot.master.crew import Crew
from datot.store import Store
from datot.training.schedule import Schedule
from datot.v1.mapper_pb2 import ReadOutRequest
from datot.v1.reducer_pb2 import OpenRequest, PublishRequest
from datot.v1.worker_pb2 import Destination, LoadRequest, SaveRequest, SweepRequest, TurnRequest

LOADING, READING_OUT, PUBLISHING = "loading", "reading out", "publishing"


def balance(shard_tokens: Sequence[int], threads: Sequence[int]) -> list[list[int]]:
    """Each mapper's shards: one to begin with, and then the largest left to whoever would be done first."""
    largest_first = sorted(range(len(shard_tokens)), key=lambda shard: -shard_tokens[shard])
    shares = [[shard] for shard in largest_first[: len(threads)]]
    loads = [(shard_tokens[share[0]] / threads[mapper], mapper) for mapper, share in enumerate(shares)]
    heapq.heapify(loads)
    for shard in largest_first[len(threads) :]:
        load, mapper = loads[0]
        shares[mapper].append(shard)
        heapq.heapreplace(loads, (load + shard_tokens[shard] / threads[mapper], mapper))
    return [sorted(share) for share in shares]


class RemoteWorkers:
    def __init__(
        self,
        crew: Crew,
        fit: LoadRequest,
        shard_tokens: Sequence[int],
        destination: Destination,
        work: Store,
        enter: Callable[[str], None],
    ) -> None:
        """`fit` has the plan, the corpus and the threads. `enter` is told of each stage but the sweeps."""
        self._crew, self._fit, self._destination, self._work, self._enter = crew, fit, destination, work, enter
        self._first = crew.reducers[0]
        self._shares = balance(shard_tokens, [min(each.threads, fit.threads or each.threads) for each in crew.mappers])

    def start(self, checkpoint: Store | None) -> None:
        crew = self._crew

        def load(mapper: int = 0, shards: Sequence[int] = ()) -> LoadRequest:
            request = LoadRequest(checkpoint=str(checkpoint or ""), mapper=mapper, shards=shards)
            request.reducers.extend(reducer.post.address for reducer in crew.reducers)
            request.MergeFrom(self._fit)
            return request

        self._enter(LOADING)
        crew.begin_epoch()
        crew.call("Open", dict.fromkeys(crew.reducers, OpenRequest(mappers=len(crew.mappers))))
        loads = {member: load(mapper, self._shares[mapper]) for mapper, member in enumerate(crew.mappers)}
        crew.call("Load", loads | {self._first: load()})

    def sweep(self, sweep: int, measure: bool) -> float | None:
        everyone = [*self._crew.mappers, self._first]
        refitted = self._crew.call("Sweep", dict.fromkeys(everyone, SweepRequest(sweep=sweep, measure=measure)))[-1]
        return refitted.fit if refitted.HasField("fit") else None

    def average(self) -> None:
        self._crew.call("Average", {self._first: TurnRequest()})

    def save_assignments(self, store: Store) -> None:
        self._crew.call("Save", dict.fromkeys(self._crew.mappers, SaveRequest(location=str(store))))

    def save_parameters(self, store: Store) -> None:
        self._crew.call("Save", {self._first: SaveRequest(location=str(store))})

    def publish(self, out: Store, schedule: Schedule, samples: Sequence[Store]) -> int:
        segments = str(self._work.child("segments"))
        self._enter(READING_OUT)
        read_out = ReadOutRequest(samples=map(str, samples), segments=segments)
        self._crew.call("ReadOut", dict.fromkeys(self._crew.mappers, read_out))
        self._enter(PUBLISHING)
        request = PublishRequest(
            destination=self._destination, schedule=schedule.progress(), segments=segments, assignments=str(samples[-1])
        )
        return self._crew.call("Publish", {self._first: request})[0].version
