"""A report's data, styles and scripts as one file, and the ways to see it."""

import base64
import hashlib
import html
import os
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from datot.errors import InputError
from datot.model.report.values import encoded

STYLES = ("theme", "layout", "charts")
# Joined in this order, they share one scope.
SCRIPTS = (
    *("data", "dom", "format", "widgets", "plot", "stream", "map_layout"),
    *("overview", "topic", "user", "map", "training", "search", "app"),
)
OPENING = b"<!doctype html><!-- datot report -->"
NOTEBOOK_HEIGHT = 760


class Report:
    """What `Model.report` returns. As the last value of a notebook's cell, it shows itself."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.topics, self.users, self.named = len(data["topics"]), len(data["users"]), bool(data["named"])
        style = "\n".join(_asset(f"{name}.css") for name in STYLES)
        script = "\n".join(_asset(f"{name}.js") for name in SCRIPTS)
        policy = (
            f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        )
        self.html = Template(_asset("page.html")).substitute(
            opening=OPENING.decode(), policy=policy, style=style, script=script, data=encoded(data).decode()
        )

    def __repr__(self) -> str:
        return f"<Report: {self.topics:,} topics and {self.users:,} users; `save` writes it to a file>"

    def _repr_html_(self) -> str:
        """The frame keeps the notebook and the report from reaching each other."""
        frame = f'width="100%" height="{NOTEBOOK_HEIGHT}" style="border:1px solid #8884;border-radius:8px"'
        return (
            f'<iframe title="datot report" sandbox="allow-scripts" {frame} srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write the file. It replaces an earlier report, and any other file only with `force`."""
        target = destination(path, force)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".datot-", dir=target.parent) as scratch:  # A failure replaces nothing.
            draft = Path(scratch, "report")
            draft.write_bytes(self.html.encode())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        return target


def destination(path: str | os.PathLike[str], force: bool = False) -> Path:
    """The file that a report may be written to."""
    if "://" in os.fspath(path):
        raise InputError(f"{path} is not a file on this machine: write the report to one, then upload it")
    target = Path(os.path.realpath(Path(path).expanduser()))
    if os.fspath(path).endswith(("/", os.sep)) or (target.exists() and not target.is_file()):
        raise InputError(f"{os.fspath(path)!r} is not a file's name; a report is one file, such as report.html")
    if target.exists() and not force:
        with target.open("rb") as file:
            if file.read(len(OPENING)) not in (OPENING, b""):
                raise InputError(
                    f"{path} exists and is not a report; choose another name, or use `datot report --force`"
                )
    return target


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
