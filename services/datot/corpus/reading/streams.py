"""A file's bytes, decompressed and as UTF-8, a chunk or a block of whole lines at a time."""

import codecs
import lzma
import mmap
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from datot.corpus.reading.limits import FREE_EXPANSION, MAX_DOCUMENT, MAX_EXPANSION, TOO_LONG
from datot.corpus.reading.tally import Tally
from datot.errors import InputError

CHUNK_BYTES = 4 << 20
SAMPLE_BYTES = 200_000
FEW_STRAYS = 1000  # bytes that are not UTF-8, beyond which a guess at the encoding stands
UNDECODABLE = "\uffff"  # a noncharacter, put where bytes do not fit the encoding so that their row can be refused
MARK_UNDECODABLE = "datot.mark"
codecs.register_error(MARK_UNDECODABLE, lambda error: (UNDECODABLE, error.end))

_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd", b"\xfd7zXZ\0": "xz"}
_CODECS |= {b"BZh%d1AY" % level: "bz2" for level in range(1, 10)}


class Block(NamedTuple):
    """Whole lines, each ending in a line feed."""

    data: bytes
    line: int  # the number of the first
    unfinished: bool = False  # The file ends here without a line end, so this one line may have been cut.


def decompressed(file: BufferedReader, name: str) -> Iterator[bytes]:
    start = file.peek(8)
    codec = next((codec for magic, codec in _CODECS.items() if start.startswith(magic)), None)
    size = os.fstat(file.fileno()).st_size
    try:
        if not codec:  # A small file does not pay for a large buffer.
            yield from iter(partial(file.read, min(size or CHUNK_BYTES, CHUNK_BYTES)), b"")
            return
        total, unchecked = 0, size > 0 and file.seekable()
        for chunk in _expanded(file, codec):
            total += len(chunk)
            if unchecked and total > MAX_EXPANSION * file.tell():
                _check_expansion(file, codec, name)
                unchecked = False
            yield chunk
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise InputError(f"{name} is damaged or cut short: {error}") from None


def _expanded(file: Any, codec: str) -> Iterator[bytes]:
    stream = lzma.LZMAFile(file) if codec == "xz" else pa.CompressedInputStream(file, codec)  # noqa: SIM115
    while chunk := stream.read(CHUNK_BYTES):
        yield chunk


def _check_expansion(file: BufferedReader, codec: str, name: str) -> None:
    whole = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    check_expansion(map(len, _expanded(pa.BufferReader(whole), codec)), len(whole), name, "decompress it first")


def check_expansion(parts: Iterable[int], size: int, name: str, remedy: str) -> None:
    """Measure a whole file by its parts: parsing a gigabyte of tiny rows on the way to a refusal would take minutes."""
    if any(total > max(FREE_EXPANSION, MAX_EXPANSION * size) for total in accumulate(parts)):
        raise InputError(
            f"{name} expands to more than {FREE_EXPANSION >> 30} GiB and {MAX_EXPANSION} times its size, "
            f"which is the limit; if that is intended, {remedy}"
        )


def as_utf8(chunks: Iterable[bytes], encoding: str | None, tally: Tally) -> Iterator[bytes]:
    """The chunks in UTF-8. Unless it is given, the encoding is named where the text first goes beyond ASCII.

    A guess from a few stray bytes holds only until the characters of UTF-8 outnumber them.
    """
    decoder, lead, guess = None, 0, None
    for chunk in chunks:
        if decoder is None:
            chunk = chunk.lstrip(b"\0") if chunk.startswith(bytes(4)) else chunk  # a hole, and not UTF-32
            wide = b"\0" in chunk[:2] or chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            if encoding is None and chunk.isascii() and not wide:
                yield chunk
                continue
            name = encoding or ("utf-8" if not wide and (lead := _utf8_lead(chunk)) >= 0 else _encoding_of(chunk, wide))
            guess = None if encoding or name.lower().startswith("utf") else name
            decoder = codecs.getincrementaldecoder(name)(MARK_UNDECODABLE)
            tally.count(f"Files read as {name} (see --encoding)", bool(guess))
        elif guess and lead > -FEW_STRAYS and not chunk.isascii() and (lead := lead + _utf8_lead(chunk)) >= 0:
            tally.count(f"Files that went on in UTF-8 after a few bytes of {guess}")
            decoder, guess = codecs.getincrementaldecoder("utf-8")(MARK_UNDECODABLE), None
        try:
            yield decoder.decode(chunk).encode(errors="replace")
        except UnicodeError as error:  # UTF-16 insists on its byte-order mark.
            raise InputError(f"the input is not in {encoding}: {error}; see --encoding") from None
    if decoder:
        yield decoder.decode(b"", final=True).encode()


def _utf8_lead(chunk: bytes) -> int:
    """Its characters of UTF-8 beyond ASCII, less its bytes that are not UTF-8. Other encodings seldom form one."""
    text, used = codecs.utf_8_decode(chunk, "ignore", len(chunk) < CHUNK_BYTES)  # A full chunk may cut a character.
    return len(text) - len(text.encode("ascii", "ignore")) - (used - len(text.encode()))


def _encoding_of(chunk: bytes, wide: bool) -> str:
    import chardet

    first = 0 if wide else int((np.frombuffer(chunk, np.uint8) > 127).argmax())
    sample = chunk[max(first - 1000, 0) :]
    return chardet.detect(sample, max_bytes=SAMPLE_BYTES, prefer_superset=True)["encoding"] or "utf-8"


def with_line_feeds(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks with every kind of line end as a line feed, and without a byte-order mark or holes.

    A hole is the run of zeros that a crash, or logrotate's copytruncate, leaves in a log.
    """
    skipped = codecs.BOM_UTF8
    for chunk in chunks:
        chunk, skipped = chunk.removeprefix(skipped), b"\n" if chunk.endswith(b"\r") else b""
        if chunk := re.sub(rb"\0\0+", b"", chunk) if b"\0" in chunk else chunk:
            yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def blocks_of(chunks: Iterable[bytes], name: str) -> Iterator[Block]:
    rest, line = bytearray(), 1
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > MAX_DOCUMENT:
            raise InputError(f"{name} line {line} {TOO_LONG}")
        if end:
            data, rest = b"".join([rest, memoryview(chunk)[:end]]), bytearray()
            yield Block(data, line)
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        rest += chunk[end:]
    if rest:
        data, rest = b"".join([rest, b"\n"]), bytearray()
        yield Block(data, line, unfinished=True)


@contextmanager
def opened(path: str) -> Iterator[BufferedReader]:
    try:
        file = open(sys.stdin.fileno(), "rb", closefd=False) if path == "-" else open(path, "rb")  # noqa: PTH123, SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with file:
        yield file


def text_of_file(path: str, encoding: str | None, tally: Tally) -> str:
    """A whole file that is no longer than a document."""
    text = bytearray()
    with opened(path) as file:
        for chunk in with_line_feeds(as_utf8(decompressed(file, path), encoding, tally)):
            text += chunk
            if len(text) > MAX_DOCUMENT:
                raise InputError(f"{path} {TOO_LONG}")
    return text.decode()
