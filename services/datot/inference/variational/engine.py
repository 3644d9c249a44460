"""The variational engine, for `lda` and `at`. Its methods are those of `datot.inference.engine.Engine`.

A sweep is one iteration of EM: `map` is E1, `reduce` is E2, and `refit` is M. Each maximises the bound over some
of its arguments with the others fixed.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, Arrays, SparseRows
from datot.inference.engine import Documents, Estimate, Host, Problem
from datot.inference.exact_math import digamma, log_gamma, total
from datot.inference.gibbs.read_out import split_evenly
from datot.inference.lanes import aligned_zeros, padded
from datot.inference.randomness import sweep_key
from datot.inference.time_curves import fit_betas
from datot.inference.variational.blocks import map_block
from datot.inference.variational.dirichlet import WordRows, prior_of, weigh_words
from datot.inference.variational.layout import lay_out, restore_kept, saved_like
from datot.inference.variational.partition import Partition, load_partition
from datot.inference.variational.priors import MeanLogs, negative_divergence
from datot.inference.variational.read_out import document_counts
from datot.inference.variational.start import scatter_words
from datot.inference.variational.state import ONE, Prior, Tables, empty_scratch

FIRST_LEARNING_SWEEP = 10  # Before topics form, mixtures look so even that α would grow and keep them so.
FRESH_SWEEPS, FRESH_EVERY = 15, 3  # Owners try a fresh start in all the early sweeps, and then in some.


class Effort(NamedTuple):
    """How far E1 goes for one owner in one sweep."""

    warm_steps: int = 3  # at most, from the last γ
    fresh_steps: int = 16  # at most, from γ = α
    settled: float = 0.003  # It stops at a step that moves less than this share of the owner's tokens.


class Counts(NamedTuple):
    """Some shards' expected tokens by topic, as int64 [rows, width] in units of 1 / ONE."""

    words: Array
    shared_users: Array
    slices: Array


class Derived(NamedTuple):
    """What follows from the counts and priors."""

    tables: Tables
    alpha: Prior
    bound: float  # all of it that mappers do not add up
    user_logs: Array  # float64[K]: Σ E[ln θ_k] over shared users
    word_log: float  # the mean of E[ln β_kw]


@dataclass
class VariationalGlobals:
    counts: Counts
    word_tokens: Array  # int64[V]
    alpha: Array  # float64[K]
    beta: Array  # float64[1]
    derived: Derived = field(init=False)
    stale: bool = True  # whether the counts are the last sweep's, which the next delta replaces


class VariationalEngine:
    def __init__(self, problem: Problem, effort: Effort | None = None) -> None:
        self.problem, self._effort = replace(problem, rounds=1), effort or Effort()
        self._width = padded(problem.topics)

    def load(self, shards: Sequence[int], fetch: Callable[[int], Documents], host: Host) -> Partition:
        return load_partition(self.problem, shards, fetch, host)

    def save(self, local: Partition, shard: int) -> Arrays:
        return {"kept": local.shards[shard].kept}

    def restore(self, local: Partition, shard: int, saved: Arrays) -> None:
        restore_kept(local.shards[shard], saved, self.problem.topics)

    def tally(self, local: Partition) -> Arrays:
        tokens = np.zeros(self.problem.words, np.int64)
        for entries in local.shards.values():
            tokens += np.bincount(entries.word, entries.repeats, len(tokens)).astype(np.int64)
        return {"word_tokens": tokens}

    def start(self, totals: Arrays, parameters: Arrays | None) -> VariationalGlobals:
        problem, word_tokens = self.problem, totals["word_tokens"]
        rows = problem.words + problem.shared_users + len(problem.slice_positions) + 1
        counts = self._split(aligned_zeros(rows * self._width, np.int64))
        alpha, beta = np.full(problem.topics, problem.alpha), np.array([problem.beta])
        if parameters:
            for name, array in {"alpha": alpha, "beta": beta, **counts._asdict()}.items():
                array[:] = saved_like(array, parameters, name)
        else:
            scatter_words(word_tokens, counts.words, problem.topics, sweep_key(problem.seed, 0))
        globals = VariationalGlobals(counts, word_tokens, alpha, beta)
        self._derive(globals, aligned_zeros(counts.words.size, np.float32))
        return globals

    def sweeping(
        self, local: Partition | None, globals: VariationalGlobals, sweep: int
    ) -> AbstractContextManager[None]:
        return nullcontext()

    def map(self, local: Partition, globals: VariationalGlobals, sweep: int, round: int, thread: int) -> Counts:
        scratch = local.scratch[thread]
        scratch.log_sums[:], scratch.bound[:] = 0, 0
        tables = globals.derived.tables
        # Under a small learned α, fresh starts would send a carried fit's new owners to the largest topics.
        if self.problem.carried or (sweep > FRESH_SWEEPS and sweep % FRESH_EVERY):
            tables = tables._replace(fresh_steps=0)
        for entries, first, last, stamp in local.take_blocks():
            map_block(entries, tables, globals.derived.alpha, scratch, local.sums, first, last, stamp)
        return self._split(local.sums.counts)

    def reduce(self, globals: VariationalGlobals, delta: Counts, thread: int) -> None:
        """The first delta of a sweep replaces the counts, and those of other mappers add to it."""
        if thread == 0:
            for table, part in zip(globals.counts, delta, strict=True):
                if globals.stale:
                    table[:] = part
                else:
                    table += part
            globals.stale = False

    def measure(self, local: Partition) -> Arrays:
        return {
            "bound": np.sum([scratch.bound for scratch in local.scratch]),
            "log_sums": np.sum([scratch.log_sums for scratch in local.scratch], axis=0),
            "owners": np.array(sum(np.count_nonzero(entries.shared_user < 0) for entries in local.shards.values())),
        }

    def refit(self, globals: VariationalGlobals, sweep: int, statistics: Arrays | None) -> float | None:
        """The fit is the bound a token after this sweep's E1, before its E2 and M."""
        problem, derived, fit = self.problem, globals.derived, None
        if statistics is not None:
            fit = (int(statistics["bound"]) / ONE + derived.bound) / problem.tokens
            if problem.learn_alpha and sweep >= FIRST_LEARNING_SWEEP:
                logs = statistics["log_sums"][: problem.topics] / ONE + derived.user_logs
                globals.alpha = MeanLogs(logs / (statistics["owners"] + problem.shared_users)).best_prior(globals.alpha)
            if problem.learn_beta and sweep >= FIRST_LEARNING_SWEEP:
                globals.beta = MeanLogs(np.array([derived.word_log]), problem.words).best_prior(globals.beta)
        self._derive(globals, derived.tables.word_weights)
        globals.stale = True
        return fit

    def average(self, globals: VariationalGlobals) -> None:
        """The last sweep is the best one, so there is nothing to average."""

    def parameters(self, globals: VariationalGlobals) -> Arrays:
        return {"alpha": globals.alpha, "beta": globals.beta, **globals.counts._asdict()}

    def estimate(self, globals: VariationalGlobals) -> Estimate:
        problem = self.problem
        word_counts = globals.counts.words[:, : problem.topics].astype(np.float32)
        word_counts /= np.float32(ONE)
        slice_counts = globals.counts.slices[:, : problem.topics] / ONE
        psi = fit_betas(slice_counts[:-1], np.array(problem.slice_positions), np.array(problem.slice_widths))
        return Estimate(word_counts, slice_counts, globals.alpha, float(globals.beta[0]), psi)

    def read_out(
        self, globals: VariationalGlobals, shard: Documents, samples: Sequence[Arrays]
    ) -> tuple[SparseRows, SparseRows]:
        layout, derived = lay_out(shard, self.problem), globals.derived
        restore_kept(layout.entries, samples[-1], self.problem.topics)
        documents = document_counts(shard, layout, derived.tables._replace(fresh_steps=0), derived.alpha)
        return documents, split_evenly(documents, shard.byline_starts)

    def _split(self, table: Array) -> Counts:
        words = self.problem.words
        return Counts(*np.split(table.reshape(-1, self._width), [words, words + self.problem.shared_users]))

    def _derive(self, globals: VariationalGlobals, word_weights: Array) -> None:
        problem, width, counts = self.problem, self._width, globals.counts
        topics, words, mass = problem.topics, problem.words, globals.beta * problem.words
        topic_tokens = counts.words.sum(axis=0)[:topics] / ONE
        log_totals = digamma(mass + topic_tokens)
        scratch, tops = empty_scratch(width), np.empty(words, np.float32)
        beta = prior_of(globals.beta.repeat(topics), log_totals, mass[0], width)
        weigh_words(WordRows(counts.words.ravel(), word_weights, tops, width), beta, scratch)
        # As `dirichlet_term` of each topic's total, in float64.
        totals = log_gamma(mass + topic_tokens) - log_gamma(mass) - topic_tokens * (log_totals - 1)
        user_bound, user_logs = negative_divergence(counts.shared_users[:, :topics] / ONE, globals.alpha)
        tables = Tables(
            word_weights=word_weights,
            user_counts=(counts.shared_users / ONE).astype(np.float32).ravel(),
            words=words,
            shared_users=problem.shared_users,
            width=width,
            warm_steps=self._effort.warm_steps,
            fresh_steps=self._effort.fresh_steps,
            settled=np.float32(self._effort.settled),
        )
        globals.derived = Derived(
            tables=tables,
            alpha=prior_of(globals.alpha, np.zeros(topics), float(total(globals.alpha)), width),
            bound=float(scratch.bound.sum() / ONE - total(totals) + total(globals.word_tokens * tops) + user_bound),
            user_logs=user_logs,
            word_log=float(total(scratch.log_sums / ONE)) / (topics * words),
        )
