"""The part of step 2 that reads the whole corpus: counting tokens. The counts of shares of the buckets add up."""

from dataclasses import dataclass, fields

import numpy as np

from datot.arrays import Array
from datot.corpus.buckets import SLOTS, Buckets, owners_of, slots_of
from datot.corpus.visits import distinct, distinct_uses, mark_reloads, read_visits, signed
from datot.text.bulk import TokenCoder
from datot.text.columns import Texts

MERGED_USES = 1 << 21


@dataclass(frozen=True)
class Tally:
    uses: Array  # of each of the coder's tokens
    slot_tokens: Array
    # The rest is counted only for URLs, without the reloads.
    token_events: Array
    token_users: Array
    events: int = 0
    users: int = 0
    reloads: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))


def count_tokens(buckets: Buckets, coder: TokenCoder, share: range) -> Tally:
    urls = coder.tokenizer.kind == "urls"
    reloads = sum(mark_reloads(buckets, bucket) for bucket in share) if urls else 0
    uses, slot_tokens = np.zeros(len(coder.tokens), np.int64), np.zeros(SLOTS, np.int64)
    token_events, token_users = np.zeros((2, len(coder.tokens) * urls), np.int64)
    events, users, user_uses = 0, [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for rows in read_visits(buckets, share) if urls else buckets.read(share):
        tokens = coder.encode(Texts.of(rows["words"]))
        lengths = np.diff(tokens.starts)
        np.add.at(uses, tokens.numbers, 1)
        np.add.at(slot_tokens, slots_of(rows), lengths)
        if urls:
            events += int(np.count_nonzero(lengths))
            np.add.at(token_events, distinct_uses(tokens, np.arange(len(rows))).astype(np.uint32), 1)
            known = signed(rows)
            users.append(distinct(owners_of(rows)[known]))
            user_uses.append(distinct_uses(tokens.of_texts(known), owners_of(rows)[known]))
            if sum(map(len, user_uses[1:])) > max(len(user_uses[0]), MERGED_USES):  # A proxy's log is one bucket.
                user_uses = [distinct(np.concatenate(user_uses))]
    np.add.at(token_users, distinct(np.concatenate(user_uses)).astype(np.uint32), 1)
    return Tally(uses, slot_tokens, token_events, token_users, events, len(distinct(np.concatenate(users))), reloads)
