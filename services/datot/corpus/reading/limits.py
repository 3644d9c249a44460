"""The limits of reading, as docs/limits.md states them."""

MAX_DOCUMENT = 128 << 20  # bytes in a line, a record or a text file
MAX_BYLINE = 1 << 20  # bytes in a cell of authors
MAX_NESTING = 100
MAX_EXPANSION = 200  # times a compressed file's size, once it has passed FREE_EXPANSION bytes
FREE_EXPANSION = 1 << 30
MAX_WORKBOOK = 512 << 20  # bytes, unzipped
MAX_CELLS = 50_000_000
MAX_BAD_SHARE = 0.05
HOPELESS_ROWS = 10_000  # A file is given up once this many of its rows, and most of them, are unreadable.

TOO_LONG = f"is longer than the limit of {MAX_DOCUMENT >> 20} MiB"
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"
