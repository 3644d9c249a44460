"""Results go to standard output, and notices to standard error."""

import argparse
import json
import os
import shlex
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from datot.model.results import as_text
from datot.model.tables import UNPRINTABLE, printable

FIRST_SIGN_SECONDS, SIGN_SECONDS_APART = 10.0, 30.0


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def show(reply: Any, as_json: bool = False) -> None:
    """Print a reply of the Query service, or an evaluation."""
    if as_json:
        print(to_json(reply.to_dict()))
    elif sys.stdout.isatty():
        styled = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        print(as_text(reply, shutil.get_terminal_size().columns, styled))
    else:
        print(as_text(reply))


def to_json(data: Any) -> str:
    """One line of JSON that is safe to print."""
    text = json.dumps(data, ensure_ascii=sys.stdout.encoding.lower() != "utf-8", allow_nan=False)
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def notify(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def notify_saved(out: str) -> None:
    notify(f"Saved in {out}. `datot topics {shlex.quote(out)}` shows the topics.")


@contextmanager
def signs_of_life(doing: str) -> Iterator[Callable[[str], None]]:
    """Say now and then that a long step goes on, until it ends or gives a notice through the function yielded."""
    began, over = time.monotonic(), threading.Event()

    def remind() -> None:
        wait = FIRST_SIGN_SECONDS
        while not over.wait(wait):
            notify(f"Still {doing}, after {timedelta(seconds=round(time.monotonic() - began))}.")
            wait = SIGN_SECONDS_APART

    def end_with(notice: str) -> None:
        over.set()
        notify(notice)

    threading.Thread(target=remind, daemon=True).start()
    try:
        yield end_with
    finally:
        over.set()
