"""`datot forget`: take users out of a model for good."""

from argparse import ArgumentParser, Namespace

from datot.cli.questions import add_model
from datot.cli.render import add_json_flag, notify, show, signs_of_life


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("users", nargs="+", metavar="USER", help="as the model spells them")
    parser.add_argument("--even-unknown", action="store_true", help="accept users whom the model does not have")
    parser.add_argument("--threads", type=int, metavar="T", help="default: all available cores")
    add_json_flag(parser)


def run(args: Namespace) -> None:
    from datot.training.forget import forget

    with signs_of_life("revising the model") as tell:
        model = forget(
            args.model, args.users, even_unknown=args.even_unknown, threads=args.threads, progress=True, notify=tell
        )
    notify(f"Version {model.version} is without them, and all earlier versions and checkpoints are deleted.")
    show(model.info(), args.json)
