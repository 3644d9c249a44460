"""Choosing how profiles are smoothed and how fast activity ages, by predicting some users' later documents.

Those documents were trained on, and it shows in two ways that must be kept out. They steered the assignments of
their users' earlier tokens, so those are inferred afresh. And they placed their own rare words, so only common words
are predicted.
"""

from dataclasses import dataclass

import numpy as np

from datot.arrays import Array, Arrays, starts_of
from datot.corpus.corpus import Corpus
from datot.corpus.shard import Shard
from datot.model.profiles import profile_weights
from datot.model.ranking import owners, places, ranges, run_starts
from datot.model.readout import TopicReadout
from datot.model.users import Columns

MOST_DOCUMENTS, MOST_WORDS = 40, 32  # sampled from a user, and from a document
EARLIER_SHARE = 0.7
COMMON_SHARE = 0.3  # Common words make up this share of all tokens, or average COMMON_USES a topic.
COMMON_USES = 20
EM_STEPS = 6
LEAST_TARGETS = 100
SMOOTHINGS = 2 ** np.arange(6, -4.5, -0.5)
HALF_LIVES = 2.0 ** -np.arange(1, 8)  # as shares of the training window
NEARLY_EQUAL = 0.001  # nats a token. Of choices this close, the most cautious is taken.
# The topics themselves were fitted to these users, which makes their histories look more telling than they will be
# of documents yet to come. docs/model.md has the measurements behind this allowance.
CAUTION = 2.0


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

    kept = np.minimum(lengths[document], MOST_WORDS)
    row = np.repeat(np.arange(len(kept)), kept)
    positions = ranges(np.zeros_like(kept), kept) * lengths[document][row] // kept[row]
    return {
        "user_starts": starts_of(np.bincount(user[row])),
        "words": shard.words[shard.token_starts[document][row] + positions].astype(np.uint32),
        "stands_for": (lengths[document] / kept / np.diff(shard.byline_starts)[document])[row],
        "slices": shard.slices[document][row].astype(np.int64),
        "later": later[row],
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
    firsts, baseline = run_starts(user[earlier]), unseen @ population

    def predictions(weights: Array, fading: Array | float, smoothing: Array | float) -> Array:
        counts = np.add.reduceat(shares * weights.astype(np.float32)[:, None], firsts)
        own = np.einsum("ik,ik->i", counts[user[targets]], unseen) * fading
        tokens = counts.sum(axis=1, dtype=np.float64)[user[targets]] * fading
        return profile_weights(own, tokens, baseline, smoothing)

    smoothing = CAUTION * SMOOTHINGS[_most_cautious(predictions(stands_for[earlier], 1.0, SMOOTHINGS[:, None]))]
    periods = len(corpus.time_axis or ())
    if periods < 4:
        return Tuning(float(smoothing))
    # Ages count from a user's last earlier document, and the time from there to a target fades all of them.
    slices = np.where(slices < periods, slices, 0)
    latest = np.maximum.reduceat(slices[earlier], firsts)
    ages, waits = latest[user[earlier]] - slices[earlier], np.maximum(slices[targets] - latest[user[targets]], 0)
    halves = [periods * share for share in HALF_LIVES if periods * share >= 1]
    aged = [predictions(stands_for[earlier] * 0.5 ** (ages / h), 0.5 ** (waits / h), smoothing) for h in halves]
    return Tuning(float(smoothing), float(HALF_LIVES[_most_cautious(np.array(aged))]))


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


def _most_cautious(probabilities: Array) -> int:
    """The first row that predicts nearly as well as the best."""
    fits = np.log(probabilities).mean(axis=1)
    return int(np.argmax(fits >= fits.max() - NEARLY_EQUAL))
