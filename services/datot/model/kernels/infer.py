"""From new words to serialized profiles. A *job* is an `Observation` as a flat list of numbers."""

from typing import Any, NamedTuple

import numpy as np

from datot.arrays import Array
from datot.inference.compiled import pointers
from datot.inference.lanes import first_lane, load, splat, store, sum_across, where
from datot.model.fold_in import LANES, MOST_STEPS, SETTLED
from datot.model.kernels import compiled, leaf
from datot.model.kernels.wire import (
    INTEREST_BYTES,
    PROFILE_BYTES,
    Labels,
    close_nested,
    open_nested,
    put_integer,
    put_profile,
)

WORDS, EARLIER, LIMIT, DOCUMENTS, TOKENS, KNOWN, UNKNOWN_USER, WEIGHT, PRIOR, HEADER = range(10)


class _Folding(NamedTuple):
    rows: Array  # float32[words * width]
    weights: Array
    scale: Array  # this and the rest are float32[width]
    prior: Array
    counts: Array
    mixture: Array
    sums: Array


@leaf
def _fold_in(folding: _Folding, words: int, width: int) -> None:
    f, zero = pointers(folding), splat(np.float32(0))
    for k in range(0, width, LANES):
        store(f.counts, k, zero)
    for _ in range(MOST_STEPS if words else 0):
        for k in range(0, width, LANES):
            store(f.mixture, k, (load(f.counts, k) + load(f.prior, k)) * load(f.scale, k))
            store(f.sums, k, zero)
        for word in range(words):
            total = zero
            for k in range(0, width, LANES):
                total = total + load(f.rows, word * width + k) * load(f.mixture, k)
            share = splat(f.weights[word]) / sum_across(total)
            for k in range(0, width, LANES):
                store(f.sums, k, load(f.sums, k) + load(f.rows, word * width + k) * share)
        moved = everything = zero
        for k in range(0, width, LANES):
            counts = load(f.sums, k) * load(f.mixture, k)
            change = counts - load(f.counts, k)
            moved = moved + where(zero <= change, change, zero - change)
            everything = everything + (counts + load(f.prior, k))
            store(f.counts, k, counts)
        if first_lane(sum_across(moved)) <= SETTLED * first_lane(sum_across(everything)):
            break


@compiled
def job_counts(topics: Any, prior: Array, job: Array) -> Array:
    """Tokens by topic: `Observation.counts`."""
    word_counts, beta, scale = topics
    words, width = int(job[WORDS]), -(-len(scale) // LANES) * LANES
    v = np.zeros((5, width), np.float32)
    f = _Folding(np.zeros(words * width, np.float32), np.empty(words, np.float32), v[0], v[1], v[2], v[3], v[4])
    for i in range(words):
        source, row = word_counts[int(job[HEADER + i])], f.rows[i * width :]
        for k in range(len(scale)):
            row[k] = source[k] + beta
        f.weights[i] = job[HEADER + words + i]
    counts, earlier = np.zeros(len(scale)), job[HEADER + 2 * words :]
    for k in range(len(scale)):
        counts[k] = earlier[k] if job[EARLIER] else 0.0
        f.scale[k], f.prior[k] = scale[k], counts[k] + prior[k]
    _fold_in(f, words, width)
    for k in range(len(scale)):
        counts[k] += f.counts[k]
    return counts


@leaf
def _next_job(jobs: Array, read: int) -> int:
    return read + HEADER + 2 * int(jobs[read + WORDS]) + int(jobs[read + EARLIER])


@compiled
def inferences(topics: Any, prior: Array, labels: Labels, jobs: Array, settings: Any) -> Array:
    """An InferResponse, or with `nested` the `results` of a batch."""
    version, longest_label, nested = settings
    size = read = 0
    while read < len(jobs):
        size += PROFILE_BYTES + min(int(jobs[read + LIMIT]), len(prior)) * (longest_label + INTEREST_BYTES)
        read = _next_job(jobs, read)
    out, top = np.empty(size, np.uint8), np.empty(len(prior), np.int64)
    at = read = 0
    while read < len(jobs):
        job, read = jobs[read:], _next_job(jobs, read)
        start = at = open_nested(out, at, 2) if nested else at
        at = put_integer(out, at, 1, version)
        if job[UNKNOWN_USER]:
            at = put_integer(out, at, 6, 1)
        else:
            evidence = job[WEIGHT], int(job[DOCUMENTS]), job[PRIOR]
            at = put_profile(out, at, 2, labels, job_counts(topics, prior, job), evidence, int(job[LIMIT]), top)
            at = put_integer(out, put_integer(out, at, 4, int(job[TOKENS])), 5, int(job[KNOWN]))
        if nested:
            close_nested(out, start, at)
    return out[:at]
