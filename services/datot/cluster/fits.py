"""The start of a fit on a mapper or a reducer."""

from dataclasses import dataclass
from typing import Any

from datot.corpus.corpus import Corpus
from datot.errors import StoreError
from datot.inference.engine import Engine
from datot.inference.replica import Replica
from datot.store import Store
from datot.training.defaults import pose
from datot.training.engines import ENGINES
from datot.training.plan import Plan
from datot.v1.worker_pb2 import LoadRequest


@dataclass(frozen=True)
class Fit:
    plan: Plan
    corpus: Corpus
    engine: Engine[Any, Any, Any]
    replica: Replica[Any, Any]
    checkpoint: Store | None


def open_fit(request: LoadRequest) -> Fit:
    """Kernels trust the plan's sizes, so it is posed again. That also refuses tables too large for this worker."""
    plan, corpus = Plan.from_json(request.plan), Corpus.open(Store(request.corpus))
    if pose(plan.options, corpus, carried=bool(plan.start)) != plan.problem:
        raise StoreError(f"the corpus in {request.corpus} is not the one that the job was planned for")
    engine = plan.engine()
    checkpoint = Store(request.checkpoint) if request.checkpoint else None
    return Fit(plan, corpus, engine, ENGINES[plan.options.engine].replica_of(engine), checkpoint)


def segment_key(shard: int) -> str:
    return f"{shard:06}.arrays"
