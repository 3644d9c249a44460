"""The steps of preparing a corpus that any mapper can take a part of.

The leading mapper writes a step's *orders* to the scratch store, and each part leaves its *result* there.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa

from datot.arrays import Strings
from datot.cluster.shapes import are_starts, is_table
from datot.corpus.buckets import BUCKETS, SLOTS, Buckets, ParsedSource
from datot.corpus.counting import count_tokens
from datot.corpus.pieces import Scratch
from datot.corpus.prepare import MOST_THREADS, parse_files
from datot.corpus.reading.events import EventReader
from datot.corpus.reading.sources import Source
from datot.corpus.reading.tally import Tally
from datot.corpus.sharding import Dealt, assemble, deal
from datot.corpus.threads import mapped, ranges
from datot.corpus.time_axis import TimeAxis
from datot.corpus.vocabulary import PRUNED, Vocabulary
from datot.errors import InputError, StoreError
from datot.mapper import inputs
from datot.options import ReadOptions, SourceOptions
from datot.store import Store
from datot.text.bulk import TokenCoder
from datot.text.columns import Texts
from datot.text.tokenizer import Tokenizer
from datot.v1.mapper_pb2 import HelpRequest

Facts = dict[str, Any]  # of arrays, and of whatever JSON can hold


class Reader(EventReader):
    """A reader that can be stopped."""

    def __init__(self, sources: list[inputs.Input], options: SourceOptions, check: Callable[[], None]) -> None:
        super().__init__([], options)
        self.sources, self._check = list(sources), check

    def read_source(self, source: Source, tally: Tally) -> Iterator[pa.RecordBatch]:
        for batch in super().read_source(source, tally):
            self._check()
            yield batch


class SharedScratch(Scratch):
    """Pieces that other processes wrote. Kernels index with their words, so each ends with a checksum."""

    def __init__(self, store: Store, check: Callable[[], None]) -> None:
        super().__init__(store)
        self.store, self._check = store, check

    def get(self, key: str) -> pa.RecordBatch:
        self._check()
        try:
            rows = super().get(key)
            rows.validate(full=True)
        except (pa.ArrowException, StopIteration) as error:
            raise StoreError(f"{self.store}/{key} is damaged") from error
        return rows

    def write(self, name: str, facts: Facts) -> None:
        arrays = {key: value for key, value in facts.items() if isinstance(value, np.ndarray)}
        rest = json.dumps({key: value for key, value in facts.items() if key not in arrays}, default=int)
        self.store.put_arrays(f"steps/{name}.arrays", arrays | {"json": np.frombuffer(rest.encode(), np.uint8)})

    def read(self, name: str) -> Facts:
        arrays = self.store.get_arrays(f"steps/{name}.arrays")
        return {**json.loads(arrays.pop("json").tobytes()), **arrays}

    def results(self, step: str) -> Iterator[Facts]:
        return (self.read(f"{step}-{part}") for part in range(self.read(step)["parts"]))

    def buckets(self) -> Buckets:
        parsed = [ParsedSource(part["words"], part["counts"], part["pieces"]) for part in self.results("parse")]
        for source in parsed:
            self.require("parse", is_table(source.counts, "i8", len(source.words)) and len(source.pieces) == BUCKETS)
        return _CheckedBuckets(self, parsed)

    def require(self, step: str, sound: bool) -> None:
        if not sound:
            raise StoreError(f"{self.store}/steps is damaged: the arrays of step {step!r} do not fit together")

    def strings(self, step: str, facts: Facts) -> Strings:
        starts, utf8 = facts["starts"], facts["utf8"]
        self.require(step, is_table(utf8, "u1", np.size(utf8)) and are_starts(starts, np.size(starts) - 1, len(utf8)))
        return Strings(starts, utf8)

    def _write(self, key: str, data: memoryview) -> None:
        self.store.put(key, b"".join([data, _checksum(data)]))

    def _read(self, key: str) -> memoryview:
        stored = self.store.get(key)
        if stored[-4:] != _checksum(stored[:-4]):
            raise StoreError(f"{self.store}/{key} is damaged")
        return stored[:-4]


class _CheckedBuckets(Buckets):
    def read(self, share: Iterable[int] = range(BUCKETS)) -> Iterator[pa.RecordBatch]:
        try:
            for rows in super().read(share):
                if np.any(Texts.of(rows["words"]).numbers >= len(self.words)):
                    raise IndexError
                yield rows
        except IndexError as error:  # Arrow's too, when it renumbers a later source's words.
            raise StoreError("the parsed files are damaged: a document has a word that is not listed") from error


def _checksum(data: memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def help_with(request: HelpRequest, check: Callable[[], None], threads: int) -> None:
    if request.step not in _STEPS:
        raise InputError(f"there is no step {request.step!r}")
    scratch = SharedScratch(Store(request.scratch), check)
    result = _STEPS[request.step](scratch, scratch.read(request.step), request.part, min(threads, MOST_THREADS), check)
    scratch.write(f"{request.step}-{request.part}", result)
    pa.default_memory_pool().release_unused()


@contextmanager
def reading_options(given: Facts, files: Facts) -> Iterator[Facts]:
    """The options, with those that name files pointing to copies on this machine."""
    with inputs.downloaded([inputs.file_from_json(file) for file in files.values()]) as local:
        yield given | {name: file.path for name, file in zip(files, local, strict=True)}


def _parse(scratch: SharedScratch, orders: Facts, part: int, threads: int, check: Callable[[], None]) -> Facts:
    sources = list(map(inputs.from_json, orders["sources"]))
    with reading_options(orders["options"], orders["files"]) as options:
        reader = Reader(sources, ReadOptions(**options), check)
    own = {index: Tally() for index in ranges(len(sources), orders["parts"])[part]}
    files = [reader.read_source(sources[index], tally) for index, tally in own.items()]
    known = [orders["known"][index] for index in own]
    parsed, trails = parse_files(files, known, Tokenizer.from_json(orders["tokenizer"]), scratch, str(part), threads)
    return vars(parsed) | {"tallies": [tally.to_json() for tally in own.values()], "trails": trails}


def _count(scratch: SharedScratch, orders: Facts, part: int, threads: int, _: object) -> Facts:
    buckets = scratch.buckets()
    count = partial(count_tokens, buckets, TokenCoder(Tokenizer.from_json(orders["tokenizer"]), buckets.words))
    return vars(reduce(add, mapped(count, _shares(BUCKETS, orders["parts"], part, threads), threads)))


def _deal(scratch: SharedScratch, orders: Facts, part: int, threads: int, _: object) -> Facts:
    buckets = scratch.buckets()
    coder = TokenCoder(Tokenizer.from_json(scratch.read("count")["tokenizer"]), buckets.words)
    words, word_of_token = scratch.strings("deal", orders), orders["word_of_token"]
    scratch.require(
        "deal",
        is_table(word_of_token, "u4", len(coder.tokens))
        and bool(np.all(word_of_token[word_of_token != PRUNED] < len(words)))
        and is_table(orders["counts"], "i8", len(words))
        and is_table(orders["slot_tokens"], "i8", SLOTS),
    )
    given: Facts = orders | {"tokenizer": coder.tokenizer, "coder": coder, "words": words}
    vocabulary, dealt = Vocabulary(**{each.name: given[each.name] for each in fields(Vocabulary)}), Dealt()
    for share in mapped(partial(deal, buckets, vocabulary), _shares(BUCKETS, orders["parts"], part, threads), threads):
        dealt.add(share)
    found = {"pieces": list(dealt.pieces.items()), "shared_users": sorted(dealt.shared_users)}
    return found | {"documents": dealt.documents, "emptied": dealt.emptied} | vars(dealt.times)


def _assemble(scratch: SharedScratch, orders: Facts, part: int, threads: int, _: object) -> Facts:
    pieces, axis = orders["pieces"], orders["axis"] and TimeAxis.from_json(orders["axis"])
    join = partial(assemble, scratch, pieces, scratch.strings("assemble", orders), axis, Store(orders["corpus"]))
    return {"shards": list(mapped(join, ranges(len(pieces), orders["parts"])[part], threads))}


def _shares(size: int, parts: int, part: int, threads: int) -> list[range]:
    own = ranges(size, parts)[part]
    return [own[share.start : share.stop] for share in ranges(len(own), 2 * threads)]


_STEPS: dict[str, Callable[..., Facts]] = {"parse": _parse, "count": _count, "deal": _deal, "assemble": _assemble}
