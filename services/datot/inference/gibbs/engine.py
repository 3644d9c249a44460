"""The Gibbs engine, for `atot`, `at`, `tot` and `lda`. Its methods are those of `datot.inference.engine.Engine`."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager, nullcontext

import numpy as np

from datot.arrays import Array, Arrays, SparseRows
from datot.errors import StoreError
from datot.inference.engine import Documents, Estimate, Host, Problem
from datot.inference.exact_math import total
from datot.inference.gibbs.counting import Histogram, Tally, bin_light_owners, bin_table, tally_tokens
from datot.inference.gibbs.layout import lay_out
from datot.inference.gibbs.merging import merge_spares
from datot.inference.gibbs.momentum import momentum
from datot.inference.gibbs.moves import Moves, add_moves
from datot.inference.gibbs.parameters import GibbsGlobals, check_parameters, first_parameters
from datot.inference.gibbs.partition import Partition, in_same_teams, load_partition, team_sizes
from datot.inference.gibbs.priors import ALPHA_RANGE, BETA_RANGE, BIN_COUNTS, BINS, Counts
from datot.inference.gibbs.read_out import mean_counts, split_evenly
from datot.inference.gibbs.sampling import sample_round
from datot.inference.gibbs.state import AUTHOR_WEIGHTS, TEAM, Tables, row_width
from datot.inference.lanes import aligned_zeros
from datot.inference.randomness import sweep_key
from datot.inference.time_curves import fit_betas, time_factors

FIRST_LEARNING_SWEEP = 10


class GibbsEngine:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._width = row_width(problem.topics)
        self._positions, self._widths = np.array(problem.slice_positions), np.array(problem.slice_widths)
        self._slices = len(self._positions) + 1
        # Before topics form, counts look so even that a prior would run off to infinity. Later the priors get
        # small, and tokens then change topic slowly, so the first ones are kept for longer.
        self._settled = max(problem.settling, FIRST_LEARNING_SWEEP)

    def load(self, shards: Sequence[int], fetch: Callable[[int], Documents], host: Host) -> Partition:
        return load_partition(self.problem, shards, fetch, host)

    def save(self, local: Partition, shard: int) -> Arrays:
        lead = local.own_lead[local.own_spans[shard]]
        return self._assignments(local, shard) | ({"lead": lead} if lead.any() else {})

    def restore(self, local: Partition, shard: int, saved: Arrays) -> None:
        present, lead = self._assignments(local, shard), local.own_lead[local.own_spans[shard]]
        self._check_saved(saved, present.keys(), len(present["topic"]), self.problem.spare_topics)
        if saved.get("lead", lead).shape != lead.shape:
            raise StoreError("saved assignments do not fit their shard")
        if "seat" in saved and not in_same_teams(local.tokens, local.spans[shard], saved["seat"]):
            raise StoreError("saved assignments give a token to someone who did not write it")
        for name, assignments in present.items():
            assignments[:] = saved[name]
        lead[:] = saved.get("lead", 0)

    def tally(self, local: Partition) -> Arrays:
        counts = aligned_zeros((self.problem.words + self.problem.shared_users) * self._width, np.int32)
        slice_counts = aligned_zeros(self._slices * self._width, np.int64)
        tally_tokens(local.tokens, Tally(counts, slice_counts, self._width))
        return {"counts": counts, "slice_counts": slice_counts}

    def start(self, totals: Arrays, parameters: Arrays | None) -> GibbsGlobals:
        problem, width = self.problem, self._width
        tables = Tables(
            counts=totals["counts"],
            slice_counts=totals["slice_counts"],
            topic_counts=totals["slice_counts"].reshape(-1, width).sum(axis=0),
            time_factor=aligned_zeros(self._slices * width, np.float32),
            alpha=aligned_zeros(width, np.float32),
            alpha_sum=np.float32(0),
            beta=np.float32(0),
            topics=problem.topics,
            width=width,
            words=problem.words,
            slices=self._slices,
            author_weights=AUTHOR_WEIGHTS.index(problem.author_weights),
        )
        tables.time_factor[:] = 1
        if parameters:
            check_parameters(parameters, problem)
        globals = GibbsGlobals(tables, **(parameters or first_parameters(problem)))
        self._derive_factors(globals)
        return globals

    @contextmanager
    def sweeping(self, local: Partition | None, globals: GibbsGlobals, sweep: int) -> Iterator[None]:
        last = self.problem.momentum_sweeps
        with momentum(globals, local, again=sweep < last) if sweep <= last else nullcontext():
            yield
        if sweep == self._settled and self.problem.spare_topics:
            merge_spares(globals, local, self.problem.topics)
            self._derive_factors(globals)

    def map(self, local: Partition, globals: GibbsGlobals, sweep: int, round: int, thread: int) -> Moves:
        key = sweep_key(self.problem.seed, sweep)
        sample_round(local.tokens, globals.tables, local.scratch[thread], local.moves, key, round, thread)
        return local.moves

    def reduce(self, globals: GibbsGlobals, delta: Moves, thread: int) -> None:
        if thread < delta.parts:
            add_moves(globals.tables, delta, thread)

    def measure(self, local: Partition) -> Arrays:
        owners = self._histogram(local.tokens.own_counts)
        scratch = np.zeros(local.light_rows * self._width, np.int32)
        bin_light_owners(local.tokens, owners._replace(table=scratch), np.zeros(local.light_rows, np.int64))
        return {"cells": owners.cells, "rows": owners.rows}

    def refit(self, globals: GibbsGlobals, sweep: int, statistics: Arrays | None) -> float | None:
        fit = None
        if statistics is not None:
            problem, tables = self.problem, globals.tables
            by_word, by_user = map(self._histogram, np.split(tables.counts, [problem.words * self._width]))
            owner_cells = self._rows(statistics["cells"] + by_user.cells, tables.topics)
            owners = Counts.of(owner_cells, BIN_COUNTS, statistics["rows"] + by_user.rows)
            word_cells = self._rows(by_word.cells, tables.topics).sum(axis=1, keepdims=True)
            topics = Counts.of(word_cells, tables.topic_counts, np.ones(self._width))
            if problem.learn_alpha and sweep >= self._settled:
                globals.alpha = owners.improve(globals.alpha, ALPHA_RANGE)
            if problem.learn_beta and sweep >= 2 * self._settled:
                globals.beta = topics.improve(globals.beta, BETA_RANGE, problem.words)
            joint = owners.log_likelihood(globals.alpha) + topics.log_likelihood(globals.beta, problem.words)
            fit = joint / problem.tokens
        self._derive_factors(globals)
        return fit

    def average(self, globals: GibbsGlobals) -> None:
        counts = globals.tables.counts[: self.problem.words * self._width].view(np.uint32)
        if not globals.averaged:
            globals.word_sums = np.zeros(len(counts), np.uint32)
        globals.averaged = np.array(globals.averaged + 1)
        if globals.averaged * globals.tables.topic_counts.max() >= 2**32:
            globals.word_sums = globals.word_sums.astype(np.uint64, copy=False)
        globals.word_sums += counts
        globals.slice_sums += globals.tables.slice_counts

    def parameters(self, globals: GibbsGlobals) -> Arrays:
        return {name: value for name, value in vars(globals).items() if name != "tables"}

    def estimate(self, globals: GibbsGlobals) -> Estimate:
        word_counts = self._rows(globals.word_sums).astype(np.float32)
        word_counts /= np.float32(globals.averaged)
        slice_counts = self._rows(globals.slice_sums) / globals.averaged
        psi = fit_betas(slice_counts[:-1], self._positions, self._widths)
        return Estimate(word_counts, slice_counts, globals.alpha, float(globals.beta[0]), psi)

    def read_out(
        self, globals: GibbsGlobals, shard: Documents, samples: Sequence[Arrays]
    ) -> tuple[SparseRows, SparseRows]:
        layout, one_each = lay_out(shard, self.problem), np.arange(len(shard.token_starts))
        with_teams = TEAM in layout.block_kind
        for sample in samples:
            self._check_saved(sample, {"topic", "seat"} if with_teams else {"topic"}, len(layout.word))
        topics = np.stack([sample["topic"] for sample in samples], axis=1)
        documents = mean_counts(shard.token_starts, one_each, layout.position, topics, topics, self.problem.topics)
        if not with_teams:
            return documents, split_evenly(documents, shard.byline_starts)
        ranks = np.stack([sample["seat"] - layout.seat for sample in samples], axis=1)
        if (ranks >= team_sizes(layout)[:, None]).any():
            raise StoreError("saved assignments give a token to someone who did not write it")
        bylines = mean_counts(
            shard.token_starts, shard.byline_starts, layout.position, topics, ranks, self.problem.topics
        )
        return documents, bylines

    def _assignments(self, local: Partition, shard: int) -> Arrays:
        names = ("topic", "seat") if shard in local.shards_with_teams else ("topic",)
        return {name: getattr(local.tokens, name)[local.spans[shard]] for name in names}

    def _check_saved(self, saved: Arrays, names: Set[str], tokens: int, spare_topics: int = 0) -> None:
        """The kernels index with assignments unchecked."""
        whole = saved.keys() - {"lead"} == names and all(array.dtype == np.uint16 for array in saved.values())
        fitting = whole and all(saved[name].shape == (tokens,) for name in names)
        if not fitting or saved["topic"].max() >= self.problem.topics + spare_topics:
            raise StoreError("saved assignments do not fit their shard")

    def _rows(self, table: Array, topics: int | None = None) -> Array:
        return table.reshape(-1, self._width)[:, : topics or self.problem.topics]

    def _histogram(self, table: Array) -> Histogram:
        histogram = Histogram(np.zeros(BINS * self._width, np.int64), np.zeros(BINS, np.int64), table, self._width)
        bin_table(histogram)
        return histogram

    def _derive_factors(self, globals: GibbsGlobals) -> None:
        tables, topics, weight = globals.tables, len(globals.alpha), self.problem.time_weight
        tables.alpha[:topics], tables.alpha[topics:] = globals.alpha, 0
        alpha_sum, beta = np.float32(total(globals.alpha)), np.float32(globals.beta[0])
        globals.tables = tables._replace(topics=topics, alpha_sum=alpha_sum, beta=beta)
        if weight > 0:
            psi = fit_betas(self._rows(tables.slice_counts, topics)[:-1], self._positions, self._widths)
            self._rows(tables.time_factor, topics)[:-1] = time_factors(psi, self._positions, weight)
