"""The `datot` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import NoReturn

from datot.errors import DamagedModelError, DatotError, InputError
from datot.model.tables import printable

# Each command is a module, or an object, with `configure(parser)` and `run(args)`. Only the one in use is imported.
COMMANDS = {
    "demo": ("datot.cli.demo", "train on the State of the Union addresses, and show the topics"),
    "train": ("datot.cli.train", "learn topics from documents or logs"),
    "update": ("datot.cli.update", "add new logs or documents to a model, keeping its topics"),
    "forget": ("datot.cli.forget", "take users out of a model, and delete its older versions"),
    "rollback": ("datot.cli.rollback", "return to a model's previous version"),
    "info": ("datot.cli.info", "what a model was trained on, and how"),
    "evaluate": ("datot.cli.evaluate", "score a model on documents that it has not seen"),
    "topics": ("datot.cli.questions:topics", "the topics, with their words, people and timelines"),
    "interests": ("datot.cli.questions:interests", "a user's topics, overall or at a time"),
    "timeline": ("datot.cli.questions:timeline", "a user's topics, period by period"),
    "similar": ("datot.cli.questions:similar", "the users nearest to a user"),
    "attribute": (
        "datot.cli.questions:attribute",
        "who is likely to have written a text, and when; or who should review it",
    ),
    "influencers": ("datot.cli.questions:influencers", "who leads a topic"),
    "adopters": ("datot.cli.questions:adopters", "a topic's pioneers, mainstream and laggards"),
    "infer": ("datot.cli.questions:infer", "the topics of a new text or a new user"),
    "audience": ("datot.cli.questions:audience", "the users most interested in some topics"),
    "document": ("datot.cli.questions:document", "the topics of a training document"),
    "typical": ("datot.cli.questions:typical", "a topic's most typical documents"),
    "name": ("datot.cli.name", "give a topic a name"),
    "hide": ("datot.cli.hide", "leave topics out of answers"),
    "export": ("datot.cli.export", "write users, topics, documents and timelines as Parquet or CSV"),
    "report": ("datot.cli.report", "write one HTML file that shows the topics, users and training"),
    "serve": ("datot.cli.serve", "answer questions over gRPC"),
    "jobs": ("datot.cli.jobs", "submit, list, watch and cancel a master's jobs"),
    "master": ("datot.cli.master", "queue jobs, and run them on mappers and reducers"),
    "mapper": ("datot.cli.workers:mapper", "read and sample data for a master"),
    "reducer": ("datot.cli.workers:reducer", "add up counts for a master's mappers"),
}
FAILED, BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 1, 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A command's `run` returns one too, or None for success."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        return BROKEN_PIPE
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except MemoryError:
        return _fail("out of memory", FAILED)
    except (InputError, DamagedModelError, OSError) as error:
        return _fail(str(error), BAD_INPUT)
    except DatotError as error:
        return _fail(str(error), FAILED)
    except RuntimeError as error:
        if not str(error).startswith("cannot cache function"):  # numba has no class for this.
            raise
        return _fail("there is no writable folder for compiled kernels: name one in NUMBA_CACHE_DIR", FAILED)


def _run(arguments: list[str]) -> int:
    parser = _Parser(prog="datot", description="Find what people are interested in, and how that changes.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    wanted = arguments[0] if arguments and arguments[0] in COMMANDS else None
    for name in [wanted] if wanted else COMMANDS:
        home, summary = COMMANDS[name]
        subparser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if wanted:
            command = resolve_name(home if ":" in home else f"{home}:")
            command.configure(subparser)
            return command.run(subparser.parse_args(arguments[1:])) or 0
    if parser.parse_args(arguments).version:
        from importlib.metadata import version

        print(f"datot {version('datot')}")
        return 0
    parser.print_help(sys.stderr)
    return BAD_INPUT


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def _fail(message: str, status: int) -> int:
    print("datot:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return status
