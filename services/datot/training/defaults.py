"""The choices that a user left open, made from the corpus. docs/training.md gives the reasons."""

import math
import sys
from dataclasses import replace

import numpy as np

from datot.corpus.corpus import Corpus
from datot.errors import InputError
from datot.inference.engine import Problem
from datot.inference.gibbs.momentum import MOST_LEAD
from datot.inference.gibbs.state import row_width, spare_topics
from datot.machine import available_cores, memory_bytes
from datot.options import Options
from datot.training.engines import ENGINES

TIME_WEIGHT = 0.1
FEW_USERS, MANY_TOKENS_A_USER, LONG_TEXT = 200, 5_000, 20
SETTLING, MOMENTUM = 30, 40  # sweeps
LEAST_FOR_SPARES = 12  # sweeps; a shorter run would begin to average before the merge
LEAST_FOR_MOMENTUM = 100  # tokens a mixture
ROUND_TOPICS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100)
LEAST_TOKENS_A_THREAD = 50_000
MOST_CELLS, MOST_IN_A_CELL = 2**31 - 1, 2**31 - 1 - MOST_LEAD
_MODELS = {"atot": (True, True), "at": (True, False), "tot": (False, True), "lda": (False, False)}  # users, times


def resolve(options: Options, corpus: Corpus) -> Options:
    """Fill in the model, topics, time weight, priors and threads."""
    model = _variational_model(corpus, options) if options.engine == "variational" else options.model
    model = model or _richest_model(corpus, options)
    by_user, timed = _MODELS[model]
    if by_user and not corpus.users:
        raise InputError(f"the {model} model needs users, and the data has none: name their column with --user")
    if timed and not corpus.time_axis:
        raise InputError(f"the {model} model needs times, and the data has none: name their column with --time")
    if options.time_weight and not timed:
        raise InputError(f"a time weight needs a model with times (atot or tot), and this one is {model}")
    if options.author_weights != "equal" and not by_user:
        raise InputError(f"author weights need a model with users (atot or at), and this one is {model}")
    return replace(
        options,
        model=model,
        topics=options.topics or _suitable_topics(corpus),
        time_weight=TIME_WEIGHT * timed if options.time_weight is None else options.time_weight,
        alpha=options.alpha or "learn",
        beta=options.beta or "learn",
        threads=options.threads or min(available_cores(), corpus.tokens // LEAST_TOKENS_A_THREAD + 1),
    )


def pose(options: Options, corpus: Corpus, carried: bool = False) -> Problem:
    """The problem that resolved options set an engine."""
    assert options.model and options.topics and options.time_weight is not None
    by_user, axis = _MODELS[options.model][0], corpus.time_axis
    kind = ENGINES[options.engine]
    length = corpus.tokens / (corpus.users if by_user else corpus.documents)
    alpha, beta = kind.first_priors(options.topics, length)
    sweeps, fresh = options.sweeps or sys.maxsize, options.engine == "gibbs" and not carried
    long_texts = length >= max(LEAST_FOR_MOMENTUM, row_width(options.topics))
    problem = Problem(
        topics=options.topics,
        words=len(corpus.vocabulary),
        shared_users=len(corpus.shared_users) * by_user,
        shard_tokens=tuple(corpus.shard_tokens),
        slice_positions=tuple(axis.positions.tolist()) if axis else (),
        slice_widths=tuple(axis.widths.tolist()) if axis else (),
        by_user=by_user,
        author_weights=options.author_weights,
        time_weight=options.time_weight,
        alpha=options.alpha if isinstance(options.alpha, float) else alpha,
        beta=options.beta if isinstance(options.beta, float) else beta,
        learn_alpha=options.alpha == "learn",
        learn_beta=options.beta == "learn",
        rounds=16 if corpus.tokens < 20_000_000 else 8 if corpus.tokens < 100_000_000 else 4,
        seed=options.seed,
        settling=min(sweeps // 4, SETTLING),
        spare_topics=spare_topics(options.topics) if fresh and sweeps >= LEAST_FOR_SPARES else 0,
        momentum_sweeps=min(sweeps, MOMENTUM) if fresh and long_texts else 0,
        carried=carried,
    )
    _refuse_oversized(problem, int(corpus.word_counts.max()), kind.cell_bytes)
    return problem


def advice(options: Options, corpus: Corpus) -> list[str]:
    """What the user should hear of a choice that they would not expect."""
    if options.model or _by_user(corpus, options) or corpus.users <= 1:
        return []
    richer = "atot" if corpus.time_axis and options.engine == "gibbs" else "at"
    return [
        f"Only {corpus.users:,} users wrote all these texts, and topics learned by user would be those people and not "
        f"subjects. So they are learned by document, and users still get profiles. --model {richer} learns by user."
    ]


def _by_user(corpus: Corpus, options: Options) -> bool:
    """One user tells topics nothing. A few who own long texts would each get topics of their own."""
    prolific = corpus.tokens >= max(MANY_TOKENS_A_USER * corpus.users, LONG_TEXT * corpus.documents)
    owned = corpus.users <= FEW_USERS and prolific and not corpus.from_urls
    return corpus.users > 1 and not (owned and options.author_weights == "equal")


def _richest_model(corpus: Corpus, options: Options) -> str:
    """One moment tells topics nothing. Where a few users own the texts, a date all but names the user."""
    by_user = _by_user(corpus, options)
    owned = corpus.users > 1 and not by_user
    timed = corpus.time_axis is not None and ((len(corpus.time_axis) > 1 and not owned) or bool(options.time_weight))
    return next(model for model, needs in _MODELS.items() if needs == (by_user, timed))


def _variational_model(corpus: Corpus, options: Options) -> str:
    """Variational EM has no time factor, and gives all of a document to one mixture."""
    if options.model in ("atot", "tot") or options.time_weight:
        asked = f"the {options.model} model" if options.model in ("atot", "tot") else "a time weight"
        raise InputError(f"{asked} needs --engine gibbs: the variational engine fits lda and at, which ignore time")
    if options.model == "lda" or not (options.model or _by_user(corpus, options)):
        return "lda"
    shards = map(corpus.shard, range(len(corpus.shard_tokens) if corpus.shared_users else 0))
    if all(np.diff(shard.byline_starts).max() <= 1 for shard in shards):
        return "at"
    if options.model or options.author_weights != "equal":
        raise InputError(
            "the variational engine fits the at model only with one user a document, and this data has co-authors: "
            "use --model lda, or --engine gibbs"
        )
    return "lda"


def _suitable_topics(corpus: Corpus) -> int:
    wanted = math.isqrt(corpus.tokens) / 15
    return max(topics for topics in ROUND_TOPICS if topics <= max(wanted, 2))


def _refuse_oversized(problem: Problem, commonest_word: int, cell_bytes: int) -> None:
    rows = problem.words + problem.shared_users
    cells = rows * row_width(problem.topics)
    needed = cell_bytes * cells
    if cells > MOST_CELLS or needed > memory_bytes():
        raise InputError(
            f"{problem.topics:,} topics over {rows:,} words and co-authors need {needed / 1e9:,.1f} GB of tables, and "
            f"the limit here is {min(cell_bytes * MOST_CELLS, memory_bytes()) / 1e9:,.1f} GB: "
            "lower --topics or raise --min-count"
        )
    if commonest_word > MOST_IN_A_CELL:
        raise InputError(f"one word occurs {commonest_word:,} times, and the limit is {MOST_IN_A_CELL:,}")
