"""Mappers and a reducer against threads and against Spark, and what a round costs as the mappers multiply."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import datot
from datot.client.jobs import Job
from datot.corpus.corpus import Corpus
from datot.inference.gibbs.state import row_width
from datot.options import Options
from datot.store import Store
from datot.training.checkpoints import Checkpoints
from datot.training.defaults import resolve
from datot.training.fit import plan_fit
from datot.training.plan import Plan
from datot.training.schedule import Schedule
from datot.training.threads import ThreadWorkers
from tools.bench import corpora, peers
from tools.bench.harness import Figure, main, timed
from tools.bench.sampler import LADDER, PRIORS
from tools.bench.services import Services, cpu_seconds, megabytes
from tools.bench.sizing import Round, calculate

FILES, FILE_DOCUMENTS, FILE_USERS, LENGTH, WORDS, TOPICS = 20, 200_000, 50_000, 25, 200_000, 100
READING = {"tokenizer": "whitespace", "min_count": 1}
SWEEPS = 7  # The first is not timed.
WARM_SWEEPS = 5


@cache
def generated(files: int) -> Store:
    """Five million tokens and 50,000 users a file. Every user has a document, and the rest go by Zipf's law."""
    folder, random = Store.temporary(), np.random.default_rng(0)
    zipf = np.cumsum(1 / np.arange(1, files * FILE_USERS + 1))
    for file in range(files):
        users = np.searchsorted(zipf, random.random(FILE_DOCUMENTS) * zipf[-1])
        users[:FILE_USERS] = file * FILE_USERS + np.arange(FILE_USERS)
        table = corpora.generated_table(FILE_DOCUMENTS, LENGTH, WORDS, seed=file)
        table = table.set_column(0, "user", pa.array(random.permutation(users)).cast(pa.string()))
        pq.write_table(table, f"{folder}/{file:02}.parquet")
    return folder


@cache
def planned(files: int) -> tuple[Plan, Corpus]:
    corpus = datot.read(str(generated(files)), **READING)
    return plan_fit(corpus, resolve(Options(model="atot", topics=TOPICS), corpus)), corpus


def throughput() -> Iterator[Figure]:
    """Threads and mappers take turns at the same sweeps, so both have the same machine and the same moves."""
    plan, corpus = planned(FILES)
    for cores, what, target in ((1, "One mapper against one thread", 85), (2, "Two mappers against two threads", 70)):
        with Services(cores) as services, ExitStack() as stack:
            threads = stack.enter_context(ThreadWorkers(plan, corpus, cores))
            mappers = stack.enter_context(services.driven(plan, corpus, cores))
            threads.start(None)
            mappers.start(None)
            checkpoints = Checkpoints(Store(services.folder), plan.name)
            schedule, turns, saves = Schedule(plan.pace, None), [], []
            for sweep in range(1, SWEEPS + 1):
                measure = schedule.measures(sweep)
                (local, fit), (remote, same) = (timed(lambda: w.sweep(sweep, measure)) for w in (threads, mappers))  # noqa: B023
                assert fit == same
                schedule.record(sweep, fit)
                turns.append((local, remote))
                saves.append(timed(lambda: checkpoints.save_if_due(schedule, mappers))[0])  # noqa: B023
        local, remote = (corpus.tokens / 1e6 / median(seconds) for seconds in zip(*turns[1:], strict=True))
        detail = f"{remote:.1f} against {local:.1f} million tokens a second; {corpus}"
        yield Figure(what, 100 * median(local / remote for local, remote in turns[1:]), "%", detail, at_least=target)
    sampling = sum(remote for _, remote in turns)
    detail = f"{sum(saves):.2f} s, {max(saves):.2f} s at most for one, beside {sampling:.1f} s of sweeps; to a folder"
    yield Figure("Checkpoints of two mappers", 100 * sum(saves) / sampling, "% of the time", detail, at_most=5)


def memory() -> Iterator[Figure]:
    """Whole jobs: one mapper on a tenth of the corpus, and ten on all of it, so that each has as many tokens."""
    small, large = _peaks(FILES // 10, 1), _peaks(FILES, 10)
    for role, most in (("A sampling mapper", 1.1), ("The master", 1.1), ("A mapper", None), ("The reducer", None)):
        detail = f"{large[role]:,.0f} against {small[role]:,.0f} MB at most; an idle mapper has {large['idle']:.0f}"
        yield Figure(f"{role}, with ten times the users", large[role] / small[role], "× the memory", detail, None, most)


def _peaks(files: int, mappers: int) -> dict[str, float]:
    with Services(mappers) as services:
        inputs, idle, sampling = str(generated(files)), max(map(megabytes, services.mappers)), []
        jobs = services.with_master(Path(inputs))
        submitted = jobs.train(inputs, out="model", remote=True, model="atot", topics=TOPICS, sweeps=3, **READING)
        for job in jobs.watch(submitted.id):
            if job.stage == "sampling" and job.sweep < job.sweeps:
                sampling.append(max(map(megabytes, services.mappers)))
        job.raise_unless_succeeded()
        return {
            "idle": idle,
            "A sampling mapper": max(sampling),
            "The master": megabytes(services.master, peak=True),
            "A mapper": max(megabytes(mapper, peak=True) for mapper in services.mappers),
            "The reducer": megabytes(services.reducer, peak=True),
        }


def spark() -> Iterator[Figure]:
    """A whole job, from its submission to the published model, against Spark's training alone."""
    split = corpora.nips()
    peer = peers.spark_lda(split, TOPICS, 100, (PRIORS["alpha"], PRIORS["beta"]))
    goal, options = split.perplexity(peer.topic_words), {"model": "lda", "topics": TOPICS, "tokenizer": "whitespace"}
    with Services(2) as services, tempfile.TemporaryDirectory() as inputs:
        Path(inputs, "nips.jsonl").write_text("\n".join(map(json.dumps, corpora.nips_rows()[0])))
        jobs = services.with_master(Path(inputs))

        def train(sweeps: int) -> Job:
            return jobs.wait(jobs.train("nips.jsonl", out="nips", remote=True, sweeps=sweeps, **options, **PRIORS).id)

        for sweeps in LADDER:
            seconds, job = timed(lambda: train(sweeps))  # noqa: B023
            model = datot.load(job.out)
            assert job.mappers == 2 and list(model.vocabulary) == list(split.corpus.vocabulary)
            if (perplexity := split.perplexity(model.topic_words)) <= goal:
                break
    detail = f"{perplexity:.0f} in {seconds:.2f} s ({sweeps} sweeps) against {goal:.0f} in {peer.seconds:.0f} s"
    yield Figure("NIPS, against Spark MLlib", peer.seconds / seconds * (perplexity <= goal), "× sooner", detail, 20)


def sizing() -> Iterator[Figure]:
    """The same sweep with more and more mappers. Bytes, CPU time and memory do not need a core for each."""
    plan, corpus = planned(FILES)
    rounds, cells = plan.problem.rounds, (plan.problem.words + plan.problem.shared_users) * row_width(TOPICS)
    warm, measured = Store.temporary(), []
    with ThreadWorkers(plan, corpus, 1) as threads:
        threads.start(None)
        for sweep in range(1, WARM_SWEEPS + 1):
            began = time.process_time()
            threads.sweep(sweep, measure=False)
        token_seconds = (time.process_time() - began) / corpus.tokens
        threads.save_assignments(warm)
        threads.save_parameters(warm)
    del threads
    for count in (2, 4, 8, 16):
        with Services(count, "--no-warm-up") as services, services.driven(plan, corpus, count) as mappers:
            mappers.start(warm)
            before = _spent(services)
            mappers.sweep(WARM_SWEEPS + 1, measure=False)
            received, sent, reducing = (_spent(services) - before) / rounds
            largest = max(map(megabytes, services.mappers))
        measured.append(Round(count, received, sent, reducing, 1e6 * largest))
        detail = (
            f"{received / 1e6:.1f} MB in and {sent / 1e6:.1f} MB out, for {cells / 1e6:.1f} million cells; "
            f"{largest:,.0f} MB in the largest mapper"
        )
        yield Figure(f"A round with {count} mappers", reducing, " s of the reducer's CPU", detail)
    yield from calculate(measured, corpus.tokens, cells, token_seconds)


def _spent(services: Services) -> np.ndarray:
    moved = [services.reducer.metric("datot_exchanged_bytes_total", direction=way) for way in ("received", "sent")]
    return np.array([*moved, cpu_seconds(services.reducer)])


if __name__ == "__main__":
    main(throughput, memory, spark, sizing)
