"""`datot master`: queue jobs, and run them on mappers and reducers."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from datot.cli.flags import add_flags, given
from datot.cli.workers import WORKER_PREFIX, add_lifeline_flag, watch_lifeline
from datot.errors import InputError
from datot.master.limits import Limits
from datot.master.scale import Scale
from datot.rpc.credentials import Credentials
from datot.rpc.logs import log_as_json
from datot.rpc.settings import Settings, add_server_flags

if TYPE_CHECKING:
    from datot.master.fleet import Fleet


def configure(parser: ArgumentParser) -> None:
    parser.epilog = f"It calls workers with the credentials in {WORKER_PREFIX}TOKEN, {WORKER_PREFIX}TLS_CA and so on."
    places = parser.add_argument_group(
        "locations", "folders or bucket URLs, which workers must see under the same names"
    )
    places.add_argument("--state", required=True, metavar="LOC", help="for jobs, uploads and work in progress")
    places.add_argument("--models", required=True, action="append", metavar="LOC", help="jobs may publish under it")
    places.add_argument("--inputs", default=[], action="append", metavar="LOC", help="jobs may read under it")
    workers = parser.add_argument_group("workers", "a list is host:port,host:port, or @FILE, which may change")
    workers.add_argument("--mappers", metavar="LIST")
    workers.add_argument("--reducers", metavar="LIST")
    workers.add_argument("--kubernetes", action="store_true", help="those two name Services in this pod's namespace")
    add_flags(parser, "mapper pods, with --kubernetes", Scale)
    add_flags(parser, "limits", Limits)
    add_lifeline_flag(parser)
    add_server_flags(parser, port=50052, connection_age=0, max_streams=256)


def run(args: Namespace) -> None:
    settings, limits = Settings.from_arguments(args), Limits(**given(args, Limits))
    workers = Credentials.from_environment(WORKER_PREFIX)
    workers.authorizations()  # A token that cannot be read is refused now.
    log_as_json("master")
    watch_lifeline(args)
    from datot.master.main import serve

    serve(settings, workers, _fleet(args), limits, args.state, args.inputs, args.models)


def _fleet(args: Namespace) -> "Fleet":
    from datot.master.fleet import ListedFleet

    if not (args.mappers and args.reducers):
        raise InputError("name the workers with --mappers and --reducers")
    if args.kubernetes:
        from datot.master.kubernetes import in_this_namespace

        return in_this_namespace(args.mappers, args.reducers, Scale(**given(args, Scale)))
    return ListedFleet(args.mappers, args.reducers)
