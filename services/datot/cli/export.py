"""`datot export`."""

import argparse

from datot.cli.questions import add_model
from datot.cli.render import add_json_flag, signs_of_life, to_json
from datot.model.model import load
from datot.model.tables import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--out", metavar="DIR", required=True, help="the folder to write the tables into")
    parser.add_argument("--format", choices=("parquet", "csv"), default="parquet", help="default: parquet")
    add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    with signs_of_life("exporting"):
        files = list(map(str, load(args.model).export(args.out, args.format)))
    print(to_json({"files": files}) if args.json else "\n".join(map(printable, files)))
