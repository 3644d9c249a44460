"""Seeded access logs in the combined format, with planted interests.

python -m tools.bench.generated_logs FOLDER GIGABYTES [--seed S]

Visitors' activity follows Zipf's law, and each has a few of the planted topics. A topic has words of its own and
borrows from all the others. A page view draws one topic and about five words from it, so nearly every URL is new.
"""

import argparse
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datot.arrays import Array
from datot.corpus.reading.cells import TEXT, either, joined, scalar, texts_of
from datot.text.columns import to_column, to_strings

START = np.datetime64("2024-03-01T00:00:00")
DAYS = 10
BATCH_LINES = 50_000
LINE_BYTES = 235  # about
LINES_A_USER = 200
INTERESTS = np.array([0.6, 0.3, 0.1])  # the weights of a user's topics
OWN_WORDS = 0.8  # the share of a topic's tokens
STATIC, ROBOTS, FAILED = 0.35, 0.08, 0.03  # shares of lines, drawn independently

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_BROWSERS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{}.0.0.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:{0}.0) Gecko/20100101 Firefox/{0}.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_{} like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
]
_ROBOTS = ["Mozilla/5.0 (compatible; ExampleBot/2.1; +http://bot.example/about)", "ExampleFeed/1.0", "curl/8.5.0"]
_ASSETS = ["css/site-{}.css", "js/app-{}.js?v=3", "img/photo-{}.jpg", "img/icon-{}.png", "fonts/text-{}.woff2"]
_REFERRERS = ["-", "https://www.example.com/", "https://search.example/", "https://www.example.com/news/today"]
_QUERIES = ["", "", "", "", "", "?page=2", "?utm_source=newsletter&utm_medium=email", "?id=48151623"]


def _zipf(size: int, exponent: float, offset: float) -> Array:
    weights = (np.arange(size) + offset) ** -float(exponent)
    return weights / weights.sum()


def _pick(choices: pa.Array, places: Array) -> pa.Array:
    return choices.take(to_column(places))


def _digits(numbers: Array) -> pa.Array:
    return to_column(numbers).cast(TEXT)


@dataclass(frozen=True)
class Site:
    """The truth behind a log. Word w belongs to topic w % topics."""

    users: int
    topics: int = 100
    words: int = 200_000
    seed: int = 0

    @classmethod
    def for_size(cls, size: float, seed: int = 0) -> "Site":
        """A site whose log of `size` bytes has LINES_A_USER lines a user."""
        return cls(max(100, int(size / LINE_BYTES / LINES_A_USER)), seed=seed)

    @cached_property
    def vocabulary(self) -> list[str]:
        """Words of three syllables and an x, which no language's stop words include."""
        base = len(_SYLLABLES)
        codes = np.random.default_rng([self.seed, 0]).permutation(base**3)[: self.words].tolist()
        return ["".join(_SYLLABLES[code // base**place % base] for place in range(3)) + "x" for code in codes]

    @cached_property
    def user_topics(self) -> Array:
        """[users, 3]: each user's topics, whose weights are INTERESTS."""
        random = np.random.default_rng([self.seed, 1])
        return random.choice(self.topics, (self.users, len(INTERESTS)), p=_zipf(self.topics, 0.5, 5))

    def topic_words(self) -> Array:
        """[topics, words]: the planted distributions."""
        table = np.tile((1 - OWN_WORDS) * _zipf(self.words, 1, 10), (self.topics, 1))
        own = OWN_WORDS * _zipf(self.words // self.topics, 1, 2)
        for topic, row in enumerate(table):
            row[topic :: self.topics][: len(own)] += own
        return table

    @cached_property
    def addresses(self) -> pa.Array:
        numbers = np.arange(self.users)
        return joined("10.", _digits(numbers >> 16), ".", _digits(numbers >> 8 & 255), ".", _digits(numbers & 255))

    @cached_property
    def _cumulative(self) -> dict[str, Array]:
        own, borrowed = _zipf(self.words // self.topics, 1, 2), _zipf(self.words, 1, 10)
        weights = {"user": _zipf(self.users, 1, 20), "interest": INTERESTS, "own": own, "borrowed": borrowed}
        return {name: np.cumsum(shares)[:-1] for name, shares in weights.items()}

    @cached_property
    def _texts(self) -> dict[str, pa.Array]:
        return {
            "words": texts_of(self.vocabulary),
            "agents": texts_of([*_ROBOTS, *(agent.format(version) for agent in _BROWSERS for version in range(300))]),
            "assets": texts_of(f"/static/{asset.format(number)}" for asset in _ASSETS for number in range(400)),
        }

    def lines(self, number: int, count: int, first: float, last: float) -> Array:
        """The bytes of batch `number`: `count` lines between two times in seconds, slightly out of order."""
        random = np.random.default_rng([self.seed, 2, number])

        def draw(name: str, size: int) -> Array:
            # Sorted draws search the table in order, which is several times faster.
            return random.permutation(np.searchsorted(self._cumulative[name], np.sort(random.random(size))))

        def any_of(choices: pa.Array) -> pa.Array:
            return _pick(choices, random.integers(len(choices), size=count))

        users = draw("user", count)
        static, robot, failed = (random.random(count) < share for share in (STATIC, ROBOTS, FAILED))
        sizes = np.where(static, 0, random.integers(3, 8, count))
        topics = np.repeat(self.user_topics[users, draw("interest", count)], sizes)
        words = draw("own", len(topics)) * self.topics + topics
        borrowed = random.random(len(words)) >= OWN_WORDS
        words[borrowed] = draw("borrowed", int(borrowed.sum()))
        starts = to_column(np.append(0, np.cumsum(sizes)))
        slugs = pc.binary_join(pa.LargeListArray.from_arrays(starts, _pick(self._texts["words"], words)), scalar("-"))
        pages = joined("/", _digits(random.integers(2015, 2025, count)), "/", slugs, any_of(texts_of(_QUERIES)))
        seconds = np.maximum(np.linspace(first, last, count) - random.exponential(2, count), 0).astype(np.int64)
        moments, places = np.unique(seconds, return_inverse=True)
        stamps = pc.strftime(to_column(START + moments), "%d/%b/%Y:%H:%M:%S +0000").cast(TEXT)
        browsers = len(self._texts["agents"]) - len(_ROBOTS)
        agents = np.where(robot, random.integers(len(_ROBOTS), size=count), len(_ROBOTS) + users * 7919 % browsers)
        status = np.where(failed, random.choice([404, 404, 403, 500], count), random.choice([200] * 9 + [304], count))
        log = joined(
            *(_pick(self.addresses, users), " - - [", _pick(stamps, places), '] "GET '),
            *(either(static, any_of(self._texts["assets"]), pages), ' HTTP/1.1" ', _digits(status), " "),
            *(_digits(random.integers(200, 90_000, count)), ' "', any_of(texts_of(_REFERRERS)), '" "'),
            *(_pick(self._texts["agents"], agents), '"\n'),
        )
        return to_strings(log).utf8


def write_logs(folder: Path, size: float, site: Site | None = None, files: int = DAYS) -> list[Path]:
    """Write about `size` bytes that span DAYS days, as files of equal spans."""
    site = site or Site.for_size(size)
    folder.mkdir(parents=True, exist_ok=True)
    lines = max(1, round(size / LINE_BYTES / files))
    batches = -(-lines // BATCH_LINES)
    span = DAYS * 86400 / (files * batches)
    paths = [folder / f"access-{number:03}.log" for number in range(files)]
    for place, path in enumerate(paths):
        with path.open("wb") as file:
            for number in range(place * batches, (place + 1) * batches):
                file.write(site.lines(number, lines // batches, number * span, (number + 1) * span).data)
    return paths


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write access logs with planted interests.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("gigabytes", type=float)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    write_logs(given.folder, given.gigabytes * 1e9, Site.for_size(given.gigabytes * 1e9, given.seed))
