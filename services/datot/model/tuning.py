"""Choosing how profiles are smoothed and how fast activity ages, by predicting some users' later documents.

Those documents were trained on, and it shows in two ways that must be kept out. They steered the assignments of
their users' earlier tokens, so those are inferred afresh. And they placed their own rare words, so only common words
are predicted.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.corpus.corpus import Corpus
from datot.corpus.shard import Shard
from datot.corpus.time_axis import TimeAxis
from datot.inference.time_curves import time_factors
from datot.model.profiles import mixed, prior_tokens, profile_weights
from datot.model.ranking import owners, places, ranges, run_starts
from datot.model.readout import TopicReadout
from datot.model.users import Columns

MOST_DOCUMENTS, MOST_WORDS = 40, 32  # sampled from a user, and from a document
EARLIER_SHARE = 0.7
COMMON_SHARE = 0.3  # Common words make up this share of all tokens, or average COMMON_USES a topic.
COMMON_USES = 20
EM_STEPS = 6
LEAST_TARGETS = 100
SMOOTHINGS = 2 ** np.arange(5, -5.5, -0.5)
HALF_LIVES = 2.0 ** -np.arange(1, 8)  # as shares of the training window
NEARLY_EQUAL = 0.001  # nats a token. Of choices this close, the most cautious is taken.
# The topics themselves were fitted to these users, which makes their histories look more telling than they will be
# of documents yet to come.
CAUTION = 3.0
MOST_DOCUMENTS_WORTH = 3.0  # The population counts as at most 3√d documents beside a user's own d.
LEAST_TILT = 0.02


@dataclass(frozen=True)
class Tuning:
    smoothing: float = 1.0
    half_life: float = 0.5  # as a share of the training window


def sample_size(corpus: Corpus, topics: int) -> int:
    """Tokens enough for a steady choice, and few enough to cost a small part of training."""
    return min(3_000 + 3 * corpus.users, 60_000, 6_000_000 // topics)


def sample_users(shard: Shard, times: Array, tokens: float, seed: int) -> Arrays:
    """About so many tokens of a shard's users who have several documents: by user, earliest first."""
    random, documents = np.random.default_rng(seed), owners(shard.byline_starts)
    written = np.bincount(shard.authors)
    users = random.permutation(np.flatnonzero(written > 1))[: int(tokens) + 1]
    turn = np.full(len(written), len(users))
    turn[users] = np.arange(len(users))
    bylines = random.permutation(np.flatnonzero(turn[shard.authors] < len(users)))
    bylines = bylines[np.argsort(turn[shard.authors[bylines]], kind="stable")]
    bylines = bylines[places(shard.authors[bylines]) < MOST_DOCUMENTS]
    user, document, lengths = turn[shard.authors[bylines]], documents[bylines], np.diff(shard.token_starts)
    within_budget = starts_of(np.bincount(user, np.minimum(lengths[document], MOST_WORDS)).astype(int))[user] < tokens
    user, document = user[within_budget], document[within_budget]
    document = document[np.lexsort((document, np.nan_to_num(times[document], nan=-np.inf), user))]
    later = places(user) >= np.maximum(np.bincount(user)[user] * EARLIER_SHARE, 1).astype(int)

    kept, own_share = np.minimum(lengths[document], MOST_WORDS), 1 / np.diff(shard.byline_starts)[document]
    row = np.repeat(np.arange(len(kept)), kept)
    positions = ranges(np.zeros_like(kept), kept) * lengths[document][row] // kept[row]
    return {
        "user_starts": starts_of(np.bincount(user[row])),
        "words": shard.words[shard.token_starts[document][row] + positions].astype(np.uint32),
        "stands_for": (lengths[document] / kept * own_share)[row],
        "own_share": own_share[row],
        "slices": shard.slices[document][row].astype(np.int64),
        "later": later[row],
        "opens": positions == 0,  # a document
    }


def tune(sample: Columns, corpus: Corpus, topics: TopicReadout, totals: Array, population: Array) -> Tuning:
    starts = sample["user_starts"]
    starts = starts[: np.searchsorted(starts, 2 * sample_size(corpus, len(population))) + 1]
    user = owners(starts)
    words, stands_for, slices, later = (
        sample[name][: len(user)] for name in ("words", "stands_for", "slices", "later")
    )
    earlier = np.flatnonzero(~later)
    targets = np.flatnonzero(later & (corpus.word_counts[words] >= _common_count(corpus, len(population))))
    if len(targets) < LEAST_TARGETS:
        return Tuning()

    scale = (1 / (totals + len(corpus.vocabulary) * topics.beta)).astype(np.float32)
    seen, unseen = ((topics.word_counts[words[rows]] + np.float32(topics.beta)) * scale for rows in (earlier, targets))
    shares = _topics_of_tokens(seen, user[earlier], stands_for[earlier], topics.alpha)
    history = _History(user[earlier], slices[earlier], stands_for[earlier], shares)
    trial = _Trial(history, user[targets], slices[targets], sample["own_share"][targets], unseen, population)
    tilts = _tilts(corpus.time_axis, topics.psi, population)
    document_tokens = stands_for.sum() / sample["opens"][: len(user)].sum()
    smoothing = min(CAUTION * trial.smoothing(tilts), MOST_DOCUMENTS_WORTH * np.sqrt(document_tokens))
    return Tuning(float(smoothing), trial.half_life(smoothing, len(tilts) - 1))


class _History(NamedTuple):
    """The earlier tokens, by user."""

    users: Array
    slices: Array
    stands_for: Array
    shares: Array  # p(topic | token)

    def by_user(self, rows: Array, weights: Array | float = 1.0) -> Array:
        weighted = rows * (self.stands_for * weights).astype(np.float32)[:, None]
        return np.asarray(np.add.reduceat(weighted, run_starts(self.users)))


@dataclass(frozen=True)
class _Trial:
    """The later tokens, to be predicted from a history."""

    history: _History
    users: Array
    slices: Array
    own_share: Array  # the chance that the user wrote the token, and not a co-author
    likelihoods: Array  # p(word | topic)
    population: Array

    def smoothing(self, tilts: Array) -> float:
        """A change that the whole crowd makes says nothing against a history, so the prediction is told of it."""
        counts, exposure = self.history.by_user(self.history.shares), self.history.by_user(tilts[self.history.slices])
        tokens, then = counts.sum(axis=1, keepdims=True), tilts[self.slices]
        fits, tilted = [], self.likelihoods * then
        baseline = tilted @ self.population
        for smoothing in SMOOTHINGS:
            prior = prior_tokens(tokens, smoothing)
            liking = mixed(counts, exposure, self.population, prior).astype(np.float32)[self.users]
            fits.append(self._fit(np.vecdot(liking, tilted) / np.vecdot(liking, then), baseline))
        return float(SMOOTHINGS[_most_cautious(fits)])

    def half_life(self, smoothing: float, periods: int) -> float:
        """Ages count from a user's last earlier document, and the wait from there to a target fades all of them."""
        history, baseline, fits = self.history, self.likelihoods @ self.population, []
        dated = np.where(history.slices < periods, history.slices, 0)
        latest = np.maximum.reduceat(dated, run_starts(history.users))
        ages, waits = latest[history.users] - dated, np.maximum(self.slices - latest[self.users], 0)
        for half_life in periods * HALF_LIVES[periods * HALF_LIVES >= 1]:
            counts, faded = history.by_user(history.shares, 0.5 ** (ages / half_life)), 0.5 ** (waits / half_life)
            own, tokens = np.vecdot(counts[self.users], self.likelihoods), counts.sum(axis=1)[self.users]
            fits.append(self._fit(profile_weights(own * faded, tokens * faded, baseline, smoothing), baseline))
        return float(HALF_LIVES[_most_cautious(fits or [0.0])])

    def _fit(self, by_user: Array, by_anyone: Array) -> float:
        return float(np.log(self.own_share * by_user + (1 - self.own_share) * by_anyone).mean())


def _tilts(axis: TimeAxis | None, psi: Array, population: Array) -> Array:
    """How much more than usual the crowd takes up each topic in each slice, by the topics' Betas, as [T + 1, K]."""
    tilts = np.ones((len(axis or ()) + 1, len(population)), np.float32)
    if axis:
        densities = time_factors(psi, axis.positions, 1.0)
        tilts[:-1] = LEAST_TILT + (1 - LEAST_TILT) * densities / (densities @ population)[:, None]
    return tilts


def _common_count(corpus: Corpus, topics: int) -> int:
    counts = np.sort(corpus.word_counts)[::-1]
    return min(int(counts[np.searchsorted(np.cumsum(counts), COMMON_SHARE * counts.sum())]), COMMON_USES * topics)


def _topics_of_tokens(probabilities: Array, user: Array, stands_for: Array, alpha: Array) -> Array:
    """p(topic | token) as [tokens, K], by EM on each user's mixture."""
    firsts, shares = run_starts(user), probabilities * alpha.astype(np.float32)
    for _ in range(EM_STEPS):
        shares *= (stands_for / shares.sum(axis=1)).astype(np.float32)[:, None]
        np.take(np.add.reduceat(shares, firsts) + alpha.astype(np.float32), user, axis=0, out=shares, mode="clip")
        shares *= probabilities
    shares /= shares.sum(axis=1, keepdims=True)
    return np.asarray(shares)


def _most_cautious(fits: list[float]) -> int:
    """The first choice that predicts nearly as well as the best."""
    return int(np.argmax(np.array(fits) >= max(fits) - NEARLY_EQUAL))
