"""`datot name`."""

import argparse

from datot.cli.questions import add_model, count
from datot.cli.render import add_json_flag, show
from datot.model.model import load


def configure(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("topic", metavar="TOPIC", type=count, help="a topic's number")
    parser.add_argument("name", metavar="NAME", help='what answers call it; "" restores the automatic label')
    add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    model = load(args.model).name_topics({args.topic: args.name})
    show(model.topics(args.topic) if model.stored.visible[args.topic] else model.info(), args.json)
