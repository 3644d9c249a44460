"""`datot report`."""

import argparse

from datot.cli.questions import add_model, count
from datot.cli.render import add_json_flag, notify, signs_of_life, to_json
from datot.model.model import load
from datot.model.report.page import destination
from datot.model.report.user_pages import EVERYONE_UP_TO, OTHERWISE
from datot.model.tables import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--out", metavar="FILE", required=True, help="the HTML file to write")
    parser.add_argument("--force", action="store_true", help="replace FILE even if it is not a report")
    parser.add_argument("--title", default="", metavar="TEXT", help="the first page's heading")
    parser.add_argument("--note", default="", metavar="TEXT", help="a line under it, such as the data's source")
    parser.add_argument(
        "--names",
        action=argparse.BooleanOptionalAction,
        help="show users' names, excerpts and document ids; default: for documents, and not for logs",
    )
    parser.add_argument(
        "--users",
        type=count,
        metavar="N",
        help=f"how many users get a page; default: all of up to {EVERYONE_UP_TO:,}, and {OTHERWISE} of more",
    )
    parser.add_argument(
        "--include", nargs="+", action="extend", default=[], metavar="USER", help="give these users a page too"
    )
    add_json_flag(parser)


def run(args: argparse.Namespace) -> None:
    destination(args.out, args.force)  # Before the work, which may be long.
    model = load(args.model)
    with signs_of_life("making the report"):
        report = model.report(
            title=args.title, note=args.note, names=args.names, users=args.users, include=args.include
        )
    file = report.save(args.out, force=args.force)
    if report.users < (users := model.info().users):
        notify(f"{report.users:,} of {users:,} users have a page (see --users and --include).")
    if not report.named and args.names is None:
        notify("The model is of a log, so the report has no visitors' names, excerpts or ids; --names shows them.")
    summary = {"file": str(file), "topics": report.topics, "users": report.users, "names": report.named}
    print(to_json(summary) if args.json else printable(str(file)))
