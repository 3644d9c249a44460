"""New events in an existing vocabulary, as held-out evaluation needs them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from datot.arrays import Array, Strings
from datot.corpus.buckets import FILE_BYTES, times_of
from datot.corpus.pieces import evened
from datot.corpus.vocabulary import PRUNED
from datot.text.bulk import TokenCoder, WordSplitter
from datot.text.columns import list_starts, to_strings
from datot.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class EncodedEvents:
    """D events in the order of the input. One with no known word is there, and empty."""

    ids: Strings  # [D]
    token_starts: Array  # int64[D + 1], into words
    words: Array  # uint32[N], numbers in the vocabulary
    byline_starts: Array  # int64[D + 1], into users
    users: Strings
    times: Array  # float64[D]; NaN where there is none
    unknown_tokens: int  # how many tokens were left out for not being in the vocabulary


def encode_events(
    events: Iterable[pa.RecordBatch], tokenizer: Tokenizer, vocabulary: Sequence[str], content: str | None = None
) -> Iterator[EncodedEvents]:
    """Encode `EventReader.batches()`, a bounded number of events at a time.

    `content` is "text" or "url", and by default what the tokenizer was made from.
    """
    numbers = {word: number for number, word in enumerate(vocabulary)}
    for rows in evened(events, FILE_BYTES // 4):
        splitter = WordSplitter(tokenizer, content == "url" if content else tokenizer.kind == "urls")
        split = splitter.split(rows["text"])
        coder = TokenCoder(tokenizer, splitter.words)
        tokens = coder.encode(split)
        table = np.array([numbers.get(token, PRUNED) for token in coder.tokens], np.uint32)
        words = tokens.renumbered(table).without(PRUNED)
        yield EncodedEvents(
            ids=to_strings(rows["id"]),
            token_starts=words.starts,
            words=words.numbers,
            byline_starts=list_starts(rows["users"]),
            users=to_strings(rows["users"].flatten()),
            times=times_of(rows),
            unknown_tokens=len(tokens.numbers) - len(words.numbers),
        )
