"""A model of any number of users, published by the product's own code from made-up read-outs instead of training.

Users are like those of a link-sharing site: half have one event of about five tokens, and a few have hundreds. Each has
three interests. As in a real read-out, a token is spread over several topics, some of them by chance.

    python -m tools.bench.generated_model USERS FOLDER
"""

import sys
from dataclasses import dataclass

import numpy as np

from datot.arrays import SparseRows, Strings, starts_of
from datot.corpus.corpus import Corpus
from datot.corpus.shard import Shard, ShardLabels
from datot.corpus.time_slices import TimeSummary, choose_axis
from datot.inference.time_curves import fit_betas
from datot.model.model import Model
from datot.model.publish import publish_segments
from datot.model.ranking import owners, run_starts
from datot.model.readout import ShardReadout, TopicReadout
from datot.model.segments import segment_of
from datot.options import Options
from datot.store import Store
from datot.text.tokenizer import Tokenizer

USERS_IN_A_SHARD = 25_000
WORDS_IN_A_TOPIC = 200
FIRST_TIME, LAST_TIME = 1_577_836_800.0, 1_640_908_800.0  # two years
PIECES = np.array([5, 2, 1])  # the eighths of a token that go to its own topic, to another interest, and anywhere


@dataclass(frozen=True, eq=False)
class _OneShard(Corpus):
    """The corpus as the publishing of one shard sees it."""

    held: ShardLabels | None = None

    def labels(self, index, spelt_out=True):
        return self.held


def user_name(number: int) -> str:
    return f"user{number:08}"


def generate_model(location, users: int, topics: int = 100) -> Model:
    axis, _ = choose_axis(TimeSummary.of(np.linspace(FIRST_TIME, LAST_TIME, 5_000)), "calendar")
    firsts, words = range(0, users, USERS_IN_A_SHARD), topics * WORDS_IN_A_TOPIC
    sizes = [min(USERS_IN_A_SHARD, users - first) for first in firsts]
    lengths = [_events(first, size)[1] for first, size in zip(firsts, sizes, strict=True)]
    corpus = _OneShard(
        store=Store.temporary(),
        tokenizer=Tokenizer("whitespace"),
        vocabulary=Strings.of(f"w{word}" for word in range(words)),
        word_counts=np.ones(words, np.int64),
        shared_users=Strings.of([]),
        time_axis=axis,
        documents=sum(map(len, lengths)),
        shard_tokens=[int(each.sum()) for each in lengths],
        shard_users=sizes,
        digest="",
        notices=[],
    )
    options = Options(topics=topics, model="atot", sweeps=1, time_weight=0.1)
    tables = np.zeros((words, topics), np.float32), np.zeros((len(axis) + 1, topics))
    learned = TopicReadout(options, *tables, np.full(topics, 0.05), 0.02, np.ones((topics, 2)), [])

    def segments():
        """The corpus-wide tables fill up on the way. Publishing reads them after the last segment."""
        for index, (first, size) in enumerate(zip(firsts, sizes, strict=True)):
            shard, labels, rows = _shard(first, size, topics, axis)
            counts = np.bincount(shard.words, minlength=words)
            corpus.word_counts[:] += counts
            learned.word_counts[np.arange(words), np.arange(words) % topics] += counts
            np.add.at(
                learned.slice_counts, (shard.slices[owners(rows.starts)], rows.columns), rows.values.astype(float)
            )
            part = _OneShard(**vars(corpus) | {"held": labels})
            yield segment_of(part, index, shard, ShardReadout(rows, rows), topics)
        learned.psi[:] = fit_betas(learned.slice_counts[:-1], axis.positions, axis.widths)

    store = Store(location)
    return Model(store, publish_segments(store, corpus, learned, segments(), lambda state: None))


def _events(seed: int, users: int):
    """Each event's user and length."""
    random = np.random.default_rng([seed, 0])
    events = np.minimum(random.zipf(2.0, users), 500)
    return np.repeat(np.arange(users, dtype=np.int32), events), (1 + random.poisson(4.5, events.sum())).astype(np.uint8)


def _shard(first: int, users: int, topics: int, axis):
    random, (authors, lengths) = np.random.default_rng([first, 1]), _events(first, users)
    token_starts = starts_of(lengths)
    event = owners(token_starts)
    popular = np.repeat(np.arange(topics), (300 / np.sqrt(np.arange(topics) + 3)).astype(int) + 1)
    interests, favouring = random.choice(popular, (users, 3)), np.array([0, 0, 0, 1, 1, 2])

    def drawn(chance: float):
        own = interests[authors[event], random.choice(favouring, len(event))]
        return np.where(random.random(len(event)) < chance, random.choice(popular, len(event)), own)

    pieces = np.stack([drawn(0.25), drawn(0.5), random.choice(popular, len(event))], axis=1)
    packed = np.sort(((event[:, None] * topics + pieces) * 8 + PIECES).ravel())
    starts = run_starts(packed >> 3)
    rows, columns = np.divmod(packed[starts] >> 3, topics)
    counts = np.add.reduceat(packed & 7, starts).astype(np.float32) / 8
    ranks = (WORDS_IN_A_TOPIC ** random.random(len(event))).astype(int) - 1
    times = np.floor(random.uniform(FIRST_TIME, LAST_TIME, len(authors)))
    words = (ranks * topics + pieces[:, 0]).astype(np.uint32)
    shard = Shard(token_starts, words, np.arange(len(authors) + 1), authors, axis.slice_of(times))
    ids = Strings.of(f"{first}:{number}" for number in range(len(authors)))
    excerpts = Strings(np.zeros(len(authors) + 1, np.int64), np.zeros(0, np.uint8))
    labels = ShardLabels(Strings.of(map(user_name, range(first, first + users))), ids, excerpts, times)
    return shard, labels, SparseRows(starts_of(np.bincount(rows)), columns.astype(np.uint16), counts)


if __name__ == "__main__":
    print(generate_model(sys.argv[2], int(sys.argv[1])))
