"""`datot update`: add new logs or documents to a model."""

from argparse import ArgumentParser, Namespace

from datot.cli.flags import add_flags, given
from datot.cli.questions import add_model
from datot.cli.render import add_json_flag, show, signs_of_life
from datot.options import UpdateOptions


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help="files, globs or folders; known ones are skipped")
    parser.add_argument("--out", metavar="MODEL", help="where to publish the result (default: in place)")
    add_flags(parser, "updating (reading options default to the model's own)", UpdateOptions)
    add_json_flag(parser)


def run(args: Namespace) -> None:
    from datot.training.update import update

    options = given(args, UpdateOptions)
    with signs_of_life("reading the input and the model's documents") as notify:
        model = update(args.model, args.inputs or None, out=args.out, progress=True, notify=notify, **options)
    show(model.info(), args.json)
