"""`datot.corpus.prepare.prepare`, with each step shared out among mappers. The corpus is the same."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields
from functools import partial, reduce
from itertools import chain, islice
from operator import add

from datot.cluster.shapes import is_table
from datot.corpus import counting
from datot.corpus.buckets import BUCKETS, FOLDER, SLOTS
from datot.corpus.corpus import Corpus
from datot.corpus.ledger import Ledger, remembered
from datot.corpus.lexicon import first_tokenizer
from datot.corpus.prepare import finish
from datot.corpus.reading.tally import Tally
from datot.corpus.repeats import Trail, without_copies
from datot.corpus.sharding import Dealt, ShardSummary
from datot.corpus.time_slices import TimeSummary
from datot.corpus.vocabulary import merge_vocabulary
from datot.mapper import inputs
from datot.mapper.steps import Facts, Reader, SharedScratch
from datot.options import ReadOptions
from datot.store import Store
from datot.text.bulk import TokenCoder

Spread = Callable[[str, int], None]  # Has a step's parts done, each by another mapper.


def prepare_across(
    mappers: int,
    spread: Spread,
    read: Callable[[], Reader],
    sources: Sequence[inputs.Input],
    options: ReadOptions,
    option_files: Facts,
    scratch: SharedScratch,
    store: Store,
) -> Corpus:
    def step(name: str, most_parts: int, orders: Facts) -> Iterator[Facts]:
        parts = min(mappers, most_parts)
        scratch.write(name, orders | {"parts": parts})
        spread(name, parts)
        return scratch.results(name)

    def count(coder: TokenCoder) -> counting.Tally:
        of_urls = len(coder.tokens) * (coder.tokenizer.kind == "urls")
        sizes = {"uses": len(coder.tokens), "slot_tokens": SLOTS, "token_events": of_urls, "token_users": of_urls}

        def checked(part: Facts) -> counting.Tally:
            scratch.require("count", all(is_table(part[name], "i8", size) for name, size in sizes.items()))
            return counting.Tally(**part)

        return reduce(add, map(checked, step("count", BUCKETS, {"tokenizer": coder.tokenizer.to_json()})))

    def assemble(work: "partial[ShardSummary]", shards: range) -> list[ShardSummary]:
        _, pieces, shared_users, axis, _ = work.args
        orders = {"pieces": pieces, "axis": axis.to_json() if axis else None, "corpus": str(store)}
        parts = step("assemble", len(shards), orders | vars(shared_users))
        return [ShardSummary(*shard) for part in parts for shard in part["shards"]]

    opening, events = read(), read()
    batches = opening.batches()
    first = list(islice(batches, 1))
    tokenizer, _ = first_tokenizer(chain(first, batches), opening.content, options)
    del opening, batches, first, _
    orders = {"sources": list(map(inputs.to_json, sources)), "options": asdict(options), "files": option_files}

    def parse(known: list[list[str]], total: Tally) -> list[Trail]:
        trails = []
        for part in step("parse", len(sources), orders | {"tokenizer": tokenizer.to_json(), "known": known}):
            trails += [Trail(*trail) for trail in part["trails"]]
            for tally in part["tallies"]:
                total.add(Tally.from_json(tally))
        total.check()
        return trails

    trails = parse([[]] * len(sources), events.tally)
    marks, copies = without_copies(trails, events.tally.content, partial(parse, total=Tally()))

    vocabulary, dealt = merge_vocabulary(scratch.buckets(), tokenizer, options, count), Dealt()
    plain = {name: value for name, value in vars(vocabulary).items() if name not in ("tokenizer", "coder", "words")}
    for part in step("deal", BUCKETS, plain | vars(vocabulary.words)):
        times = TimeSummary(**{each.name: part[each.name] for each in fields(TimeSummary)})
        pieces, shared_users = defaultdict(list, part["pieces"]), set(part["shared_users"])
        dealt.add(Dealt(pieces, shared_users, times, part["documents"], part["emptied"]))
    scratch.clear(FOLDER)
    ledger = Ledger(events.settled() | remembered(options), marks).having_read(events.names)
    notices = events.notices() + copies
    corpus = finish(scratch, dealt, vocabulary, events.time_kind, notices, store, assemble, ledger=ledger)
    scratch.store.clear("")
    return corpus
