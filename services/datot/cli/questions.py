"""The commands that ask a model one question. Each passes its arguments to the method of the same name."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from datot.cli.render import add_json_flag, notify, show
from datot.errors import InputError, NotFoundError
from datot.model.model import load
from datot.model.questions import USUAL_AUDIENCE

Argument = tuple[str, dict[str, Any]]
MOST_SEARCHED_NAMES, MOST_SUGGESTED = 20_000, 5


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
        show(self.answer(args), args.json)

    def answer(self, args: argparse.Namespace) -> Any:
        given = {name: value for name, value in vars(args).items() if value is not None and name != "json"}
        model = load(given.pop("model"))
        try:
            return getattr(model, self._method)(**given)
        except NotFoundError as error:
            if "user" in given and len(model.stored.users) <= MOST_SEARCHED_NAMES:  # noqa: SIM102
                if alike := _alike(given["user"], model.users):
                    raise NotFoundError(f"{error}; it has {', '.join(map(repr, alike))}") from error
            raise


def _alike(typed: str, names: Sequence[str]) -> list[str]:
    """The names that hold what was typed, or else those that are spelled nearly so."""
    from difflib import get_close_matches

    part = typed.strip().casefold()
    holding = sorted((name for name in names if part in name.casefold()), key=len)
    return holding[:MOST_SUGGESTED] or get_close_matches(typed[:100], names, MOST_SUGGESTED, 0.75)


class _Inference(Question):
    def run(self, args: argparse.Namespace) -> None:
        if args.text is None and not args.url and not args.user:
            raise InputError("infer needs --text or --url")
        super().run(args)


class _Audience(Question):
    def run(self, args: argparse.Namespace) -> None:
        reply = self.answer(args)
        show(reply, args.json)
        if args.limit is None and len(reply.users) == USUAL_AUDIENCE:
            notify(f"These are the first {USUAL_AUDIENCE}; --limit 0 lists everyone.")


def text(given: str) -> str:
    if given != "-":
        return given
    piped = sys.stdin.buffer.read()
    with suppress(UnicodeDecodeError):  # The readers take a while to import.
        return piped.decode("utf-8-sig")
    from datot.corpus.reading.streams import as_utf8
    from datot.corpus.reading.tally import Tally

    return b"".join(as_utf8([piped], None, Tally())).decode("utf-8-sig")


def _limit(what: str, default: int = 10) -> Argument:
    return argument("--limit", "N", f"how many {what} (default: {default})", type=count)


_USER = argument("user", "USER", "an author or visitor, as the data names them")
_TOPIC = argument("topic", "TOPIC", "a topic's number", type=count)
_PAGE = argument("--page-token", "TOKEN", "continue a list from the next_page_token in its JSON")
_TEXT_HELP = "the text, or - to read it from standard input"

topics = Question(
    "topics",
    argument("topics", "TOPIC", "only these topics", nargs="*", type=count),
    argument("--words", "N", "words for each topic (default: 10)", type=count),
    argument("--users", "N", "people for each topic (default: 5)", type=count),
)
document = Question("document", argument("id", "ID", "a training document's id"))
typical = Question("typical", _TOPIC, _limit("documents"), _PAGE)
interests = Question(
    "interests", _USER, argument("--at", "T", "as of a time, or now; recent activity counts most"), _limit("topics")
)
timeline = Question("timeline", _USER, _limit("of the user's main topics", 5))
similar = Question("similar", _USER, _limit("users"), _PAGE)
attribute = Question(
    "attribute", argument("--text", "TEXT", _TEXT_HELP, type=text, required=True), _limit("users"), _PAGE
)
influencers = Question(
    "influencers", _TOPIC, argument("--at", "T", "in a period, such as 1995, 2020-03 or now"), _limit("users"), _PAGE
)
adopters = Question("adopters", _TOPIC, _limit("users of each group"), _PAGE)
infer = _Inference(
    "infer",
    argument("--text", "TEXT", _TEXT_HELP, type=text),
    argument("--url", "URL", "pages that someone visited", nargs="+", action="extend"),
    argument("--user", "USER", "add them to this known user's activity"),
    _limit("topics"),
)
audience = _Audience(
    "audience",
    argument("topics", "TOPIC", "the topics, whose weights are added up", nargs="+", type=count),
    argument("--min-tokens", "N", "leave out users with less evidence (default: 5)", type=float),
    _limit("users, or 0 for all", USUAL_AUDIENCE),
)
