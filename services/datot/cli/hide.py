"""`datot hide`."""

import argparse

from datot.cli.questions import add_model, count
from datot.cli.render import add_json_flag, show
from datot.model.model import load


def configure(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("topics", metavar="TOPIC", type=count, nargs="+", help="the topics' numbers")
    parser.add_argument("--undo", action="store_true", help="show them again")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    show(load(args.model).hide_topics(args.topics, undo=args.undo).info(), args.json)
