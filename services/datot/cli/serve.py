"""`datot serve`: answer questions about a model over gRPC."""

from argparse import ArgumentParser, Namespace

from datot.cli.questions import add_model
from datot.options import Option
from datot.rpc.logs import log_as_json
from datot.rpc.settings import Settings, add_server_flags

_POLL = Option("look for a new version this often (default: 2)", float, bounds=(0.01, 86400))


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--wait", action="store_true", help="start even if there is no model there yet")
    parser.add_argument("--poll", type=float, default=2, metavar="SECONDS", help=_POLL.help)
    add_server_flags(parser)


def run(args: Namespace) -> None:
    settings, poll = Settings.from_arguments(args), _POLL.checked("poll", args.poll)
    log_as_json("query")
    from datot.query.service import serve

    serve(args.model, settings, args.wait, poll)
