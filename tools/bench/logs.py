"""Interests from web logs: how well they predict, how fast the sampler is, and the whole job from raw files."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.optimize import linear_sum_assignment

import datot
from datot.model.model import Model
from tools.bench import peers
from tools.bench.corpora import Split
from tools.bench.generated_logs import Site, write_logs
from tools.bench.harness import Figure, main, timed
from tools.bench.later_visits import LaterVisits, user_histories
from tools.bench.remembered import remembered
from tools.bench.sampler import PEER_SWEEPS, PRIORS, sooner

TOPICS = 100
SETTLED_SWEEPS, GENSIM_PASSES = 500, 10
SAMPLED_BYTES = 2e8
SLIDES_GIGABYTES_A_CORE_HOUR = 0.42
FOUND_OVERLAP = 0.5


def quality() -> Iterator[Figure]:
    """The peers get the number of topics that our defaults choose."""
    visits = LaterVisits.of_links()
    model = datot.fit(visits.corpus, progress=False)
    ours, topics = visits.of_model(model), model.stored.topics
    methods = {
        "word frequencies": visits.of_frequencies,
        "own history": visits.of_own_history,
        "tomotopy with α = 0.5 and β = 0.1": lambda: visits.of_tomotopy(topics, SETTLED_SWEEPS, (0.5, 0.1)),
        "tomotopy with learned priors": lambda: visits.of_tomotopy(topics, SETTLED_SWEEPS, None),
        "gensim": lambda: visits.of_gensim(topics, GENSIM_PASSES),
    }
    theirs = {}
    for number, (name, method) in enumerate(methods.items()):
        key = f"later-visits-{visits.corpus.digest}-{topics}-{number}"
        theirs[name] = remembered(key, lambda: {"perplexity": method()})["perplexity"]  # noqa: B023
    detail = f"{ours:,.0f} at K = {topics}; " + ", ".join(f"{name} {value:,.0f}" for name, value in theirs.items())
    gain = 100 * (1 - ours / min(theirs.values()))
    yield Figure("Users' later URL words, by default", gain, "% lower perplexity than the best", detail, at_least=4)


def sampler() -> Iterator[Figure]:
    """Ours is `atot` on events with their own times. tomotopy has a user as the document, and no times."""
    for name, make in (("Hacker News links", _links), ("Generated logs", _generated)):
        split = make()
        peer = peers.tomotopy_model(list(user_histories(split.corpus).values()), TOPICS, (0.1, PRIORS["beta"]))
        seconds, _ = timed(lambda: peer.train(PEER_SWEEPS, workers=1))  # noqa: B023
        trained = peers.Trained(seconds, peers.tomotopy_words(peer, len(split.corpus.vocabulary)))
        options = {"model": "atot", "topics": TOPICS, "alpha": 0.1, "beta": PRIORS["beta"]}
        yield sooner(f"{name}, K = {TOPICS}", split, trained, 3, **options)


def whole_job() -> Iterator[Figure]:
    """`datot train` on one thread. DATOT_BENCH_GIGABYTES lists the sizes, and the logs need that much free disk."""
    sizes = [float(size) for size in os.environ.get("DATOT_BENCH_GIGABYTES", "1,10").split(",")]
    _Job.run(2e7)  # Fills the kernels' cache.
    jobs = []
    for size in sizes:
        jobs.append(job := _Job.run(size * 1e9))
        rate, name = 3600 * job.gigabytes / job.seconds, f"{job.gigabytes:.3g} GB of logs"
        detail = f"{rate / SLIDES_GIGABYTES_A_CORE_HOUR:.0f}× the slides' figure, from other hardware; {job.summary}"
        yield Figure(f"{name} to a model", rate, " GB a core-hour", detail, at_least=20)
        yield Figure(f"{name}: peak resident memory", job.peak_bytes / 1e9, " GB", "mapped files included", at_most=3)
    if len(jobs) > 1:
        small, large = jobs[0], jobs[-1]
        growth, detail = large.gigabytes / small.gigabytes, f"{small.seconds:.0f} and {large.seconds:.0f} s"
        yield Figure(
            f"{growth:.3g} times the logs", large.seconds / small.seconds, "× the time", detail, at_most=1.1 * growth
        )


@dataclass(frozen=True)
class _Job:
    gigabytes: float
    seconds: float  # of the processor, in all threads and in the kernel
    peak_bytes: int
    summary: str

    @classmethod
    def run(cls, size: float) -> "_Job":
        site = Site.for_size(size)
        with tempfile.TemporaryDirectory() as scratch:
            logs, out = write_logs(Path(scratch, "logs"), size, site), Path(scratch, "model")
            command = [sys.executable, "-c", _TRAIN_SCRIPT, "train", *logs, "--out", out, "--topics", str(TOPICS)]
            began = time.perf_counter()
            done = subprocess.run([*command, "--threads", "1"], capture_output=True, text=True, check=False)
            waited = time.perf_counter() - began
            if done.returncode:
                sys.exit(done.stderr)
            seconds, kibibytes = map(float, done.stdout.split()[-2:])
            model = datot.load(out)
            manifest, overlaps = model.stored.manifest, _overlaps(site, model)
            summary = (
                f"{seconds:.0f} s of processor time in {waited:.0f} s; {manifest['tokens'] / 1e6:.1f} million tokens, "
                f"{manifest['words']:,} words, {manifest['options']['sweeps']} sweeps; "
                f"{np.count_nonzero(overlaps >= FOUND_OVERLAP)} of {site.topics} planted topics over half found, "
                f"median overlap {np.median(overlaps):.2f}"
            )
            return cls(sum(path.stat().st_size for path in logs) / 1e9, seconds, int(1024 * kibibytes), summary)


# A child's ru_maxrss starts from its parent's, so the peak is read from /proc.
_TRAIN_SCRIPT = """
import sys, time
from datot.cli import main
status = main()
print(time.process_time(), next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
sys.exit(status)
"""


def _overlaps(site: Site, model: Model) -> np.ndarray:
    """The probability that each planted topic has in common with the model's topic that is matched to it."""
    number = {word: i for i, word in enumerate(site.vocabulary)}
    planted = site.topic_words()[:, [number[word] for word in model.vocabulary]]
    rows, columns = linear_sum_assignment(np.sqrt(planted) @ np.sqrt(model.topic_words).T, maximize=True)
    return np.asarray(np.minimum(planted[rows], model.topic_words[columns]).sum(axis=1))


def _links() -> Split:
    visits = LaterVisits.of_links()
    return Split(visits.corpus, [visits.later_words[visits.later_users == user] for user in set(visits.later_users)])


def _generated() -> Split:
    """The last day is held out, by user."""
    with tempfile.TemporaryDirectory() as scratch:
        *earlier, last = write_logs(Path(scratch), SAMPLED_BYTES)
        corpus, later = datot.read(earlier), datot.read(last, min_count=1, min_users=1)
    number = {word: i for i, word in enumerate(corpus.vocabulary)}
    renumbered = np.array([number.get(word, -1) for word in later.vocabulary])
    held_out = (renumbered[words] for words in user_histories(later).values())
    return Split(corpus, [words[words >= 0] for words in held_out])


if __name__ == "__main__":
    main(quality, sampler, whole_job)
