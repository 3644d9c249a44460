"""The commands that ask a model one question. Each passes its arguments to the method of the same name."""

import argparse
from typing import Any

from datot.cli.render import add_json_flag, show
from datot.model.model import load

Argument = tuple[str, dict[str, Any]]


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder, or its URL in a bucket")


def count(text: str) -> int:
    """A whole number from 0 up. argparse names this function when it refuses a value."""
    if not 0 <= int(text) < 2**32:
        raise ValueError(text)
    return int(text)


def argument(name: str, metavar: str, help: str, **rules: Any) -> Argument:
    return name, {"metavar": metavar, "help": help, **rules}


class Question:
    def __init__(self, method: str, *arguments: Argument) -> None:
        self._method, self._arguments = method, arguments

    def configure(self, parser: argparse.ArgumentParser) -> None:
        add_model(parser)
        for name, rules in self._arguments:
            parser.add_argument(name, **rules)
        add_json_flag(parser)

    def run(self, args: argparse.Namespace) -> None:
        given = {name: value for name, value in vars(args).items() if value is not None}
        model, as_json = load(given.pop("model")), given.pop("json")
        show(getattr(model, self._method)(**given), as_json)


topics = Question(
    "topics",
    argument("topics", "TOPIC", "only these topics", nargs="*", type=count),
    argument("--words", "N", "words for each topic (default: 10)", type=count),
    argument("--users", "N", "people for each topic (default: 5)", type=count),
)
