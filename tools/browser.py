"""Chromium for the report's tests and picture. It opens local files, and has no network."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--metrics-recording-only",
    "--no-first-run",
    "--no-pings",
]


def find_chromium() -> str | None:
    return shutil.which(os.environ.get("CHROMIUM", "chromium"))


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := find_chromium()):
        raise SystemExit("this needs chromium on PATH, or CHROMIUM set to its path")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=QUIET) as browser:
        yield browser


def settle(page: Page) -> None:
    """Charts are drawn in the frame after their layout."""
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
