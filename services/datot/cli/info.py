"""`datot info`."""

import argparse

from datot.cli.questions import add_model
from datot.cli.render import add_json_flag, show
from datot.model.model import load

ALWAYS_CHECKED_BYTES = 1 << 26


def configure(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--check", action="store_true", help="verify every byte, however large the model is")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    model = load(args.model)
    manifest = model.stored.manifest
    size = sum(entry["bytes"] for entry in (manifest["state"], *manifest["parts"].values()))
    if args.check or size <= ALWAYS_CHECKED_BYTES:
        model.verify()
    show(model.info(), args.json)
