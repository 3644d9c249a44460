"""Publishing what a fit has learned, with the state that `update` and `forget` start from."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from datot.corpus.corpus import Corpus
from datot.inference.engine import Estimate
from datot.model.forgotten import require_no_more_forgotten
from datot.model.publish import publish_segments
from datot.model.readout import TopicReadout
from datot.model.segments import Segment
from datot.model.versions import require_current
from datot.store import Store
from datot.training.plan import Plan
from datot.training.schedule import Schedule
from datot.training.workers import assignments_key


def publish_fit(
    out: Store,
    corpus: Corpus,
    plan: Plan,
    schedule: Schedule,
    estimate: Estimate,
    segments: Iterable[Segment],
    assignments: Store,
    seal: Callable[[Store], None] = lambda _: None,
) -> int:
    """`seal` is given the state just before the version appears, and may refuse by raising."""

    def write_state(state: Store) -> None:
        corpus.copy_to(state.child("corpus"))
        for key in map(assignments_key, range(len(corpus.shard_tokens))):
            state.put(key, assignments.get(key))  # The read-out has checked it.
        seal(state)

    def allow() -> None:
        if plan.replaces is None:
            require_no_more_forgotten(out, corpus.ledger.forgotten)
        require_current(out, plan.replaces)

    topics = TopicReadout(
        options=replace(plan.options, sweeps=schedule.total), history=schedule.history, **vars(estimate)
    )
    return publish_segments(
        out, corpus, topics, segments, write_state, names=plan.names, hidden=plan.hidden, allow=allow
    )
