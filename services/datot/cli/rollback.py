"""`datot rollback`: return to an earlier version of a model."""

from argparse import ArgumentParser, Namespace

from datot.cli.questions import add_model
from datot.cli.render import add_json_flag, notify, show


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--to", type=int, metavar="VERSION", help="default: the previous one")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    from datot.training.rollback import rollback

    model = rollback(args.model, args.to)
    notify(f"The earlier model is published again, as version {model.version}.")
    show(model.info(), args.json)
