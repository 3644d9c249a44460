"""`datot evaluate`: score a model on documents that it has not seen."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from datot.cli.flags import add_flags, given
from datot.cli.questions import add_model
from datot.cli.render import add_json_flag, notify, show, signs_of_life
from datot.model.model import load
from datot.options import SourceOptions


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, globs or folders")
    add_json_flag(parser)
    add_flags(parser, "reading (the defaults are the model's own)", SourceOptions)


def run(args: Namespace) -> None:
    with signs_of_life("scoring the model"):
        evaluation = load(args.model).evaluate(args.inputs, **given(args, SourceOptions))
    for note in evaluation.notes:
        notify(note)
    show(evaluation if args.json else replace(evaluation, notes=[]), args.json)
