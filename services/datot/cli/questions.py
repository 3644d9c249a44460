"""The commands that ask a model one question. Each passes its arguments to the method of the same name."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from datot.cli.render import add_json_flag, notify, show
from datot.errors import InputError, NotFoundError
from datot.model.model import Model, load
from datot.model.questions import USUAL_AUDIENCE

Argument = tuple[str, dict[str, Any]]
MOST_SEARCHED_NAMES, MOST_SUGGESTED, MOST_ADVISED = 20_000, 5, 20


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder, or its URL in a bucket")


def count(text: str) -> int:
    with suppress(ValueError):
        if 0 <= int(text) < 2**32:
            return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1:,}")


def topic_number(text: str) -> int:
    with suppress(argparse.ArgumentTypeError):
        return count(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a topic's number; `datot topics MODEL` lists them")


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
        given = {name: value for name, value in vars(args).items() if value is not None and name != "json"}
        model = load(given.pop("model"))
        try:
            reply = getattr(model, self._method)(**given)
        except NotFoundError as error:
            if "user" in given and (alike := _alike(given["user"], model)):
                raise NotFoundError(f"{error}; it has {alike}") from error
            raise
        show(reply, args.json)
        self.advise(args, model, reply)

    def advise(self, args: argparse.Namespace, model: Model, reply: Any) -> None:
        """Say what the user may want to do next."""


def _alike(typed: str, model: Model) -> str:
    """The names that hold what was typed, or else share a word with it, or else are spelled nearly so."""
    from difflib import get_close_matches

    if len(model.stored.users) > MOST_SEARCHED_NAMES:
        return ""
    names, part = list(model.users), typed.strip().casefold()
    alike = sorted((name for name in names if part in name.casefold()), key=len)
    alike = alike or _namesakes(typed, names) or get_close_matches(typed[:100], names, MOST_SUGGESTED, 0.75)
    return ", ".join(map(repr, alike[:MOST_SUGGESTED]))


def _namesakes(typed: str, names: Sequence[str]) -> list[str]:
    """So "Terrence Sejnowski" finds "Sejnowski, T.". More words in common come first, and then more initials."""

    def parts(name: str) -> tuple[set[str], set[str]]:
        words = re.findall(r"[^\W\d_]+", name.casefold())
        return {word for word in words if len(word) > 1}, {word[0] for word in words}

    words, initials = parts(typed)
    shared = {name: (len(words & own[0]), len(initials & own[1])) for name in names if words & (own := parts(name))[0]}
    return sorted(shared, key=shared.__getitem__, reverse=True)


class _Attribution(Question):
    def advise(self, args: argparse.Namespace, model: Model, reply: Any) -> None:
        for name in reply.unknown_users[:MOST_ADVISED]:
            if alike := _alike(name, model):
                notify(f"The model has no user {name!r} to exclude; it has {alike}.")


class _Inference(Question):
    def run(self, args: argparse.Namespace) -> None:
        if args.text is None and not args.url and not args.user:
            raise InputError("infer needs --text or --url")
        super().run(args)


class _Audience(Question):
    def advise(self, args: argparse.Namespace, model: Model, reply: Any) -> None:
        if args.limit is None and len(reply.users) == USUAL_AUDIENCE:
            notify(f"These are the first {USUAL_AUDIENCE}; --limit 0 lists everyone.")


def text(given: str) -> str:
    if given != "-":
        if os.path.isfile(given):  # noqa: PTH113 - Path refuses a long text.
            notify(f"--text is the text itself. For the contents of that file, use: --text - < {shlex.quote(given)}")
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
_TOPIC = argument("topic", "TOPIC", "a topic's number", type=topic_number)
_PAGE = argument("--page-token", "TOKEN", "continue a list from the next_page_token in its JSON")
_TEXT_HELP = "the text, or - to read it from standard input"

topics = Question(
    "topics",
    argument("topics", "TOPIC", "only these topics", nargs="*", type=topic_number),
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
attribute = _Attribution(
    "attribute",
    argument("--text", "TEXT", _TEXT_HELP, type=text, required=True),
    argument("--exclude", "USER", "users to leave out, such as the text's own authors", nargs="+", action="extend"),
    _limit("users"),
    _PAGE,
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
    argument("topics", "TOPIC", "the topics, whose weights are added up", nargs="+", type=topic_number),
    argument("--min-tokens", "N", "leave out users with less evidence (default: 5)", type=float),
    _limit("users, or 0 for all", USUAL_AUDIENCE),
)
