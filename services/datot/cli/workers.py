"""`datot mapper` and `datot reducer`: the services that a master drives."""

import os
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from types import SimpleNamespace

from datot.machine import available_cores
from datot.options import Options
from datot.rpc.logs import log_as_json
from datot.rpc.settings import Settings, add_server_flags

WORKER_PREFIX = "DATOT_WORKER_"


def add_lifeline_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--until-eof", action="store_true", help="stop when standard input closes, as a child should")


def watch_lifeline(args: Namespace) -> None:
    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        os.kill(os.getpid(), signal.SIGTERM)

    if args.until_eof:
        threading.Thread(target=watch, daemon=True).start()


def _configure(parser: ArgumentParser, **defaults: int) -> None:
    parser.epilog = f"A worker's variables begin with {WORKER_PREFIX}, such as {WORKER_PREFIX}TOKEN."
    parser.add_argument("--no-warm-up", action="store_true", help="be ready at once, and load kernels when needed")
    add_lifeline_flag(parser)
    add_server_flags(parser, connection_age=0, **defaults)


def _begin(args: Namespace, service: str) -> tuple[Settings, Callable[[], None]]:
    def warm_up() -> None:
        if not args.no_warm_up:
            from datot.cluster.warm_up import warm_up

            warm_up()

    settings = Settings.from_arguments(args, WORKER_PREFIX)
    log_as_json(service)
    watch_lifeline(args)
    return settings, warm_up


def _configure_mapper(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="T", help="default: all available cores")
    _configure(parser, port=50053)


def _run_mapper(args: Namespace) -> None:
    threads = Options(threads=args.threads).threads or available_cores()
    settings, warm_up = _begin(args, "mapper")
    from datot.mapper.service import serve

    serve(settings, threads, warm_up)


def _run_reducer(args: Namespace) -> None:
    settings, warm_up = _begin(args, "reducer")
    from datot.reducer.service import serve

    serve(settings, warm_up)


mapper = SimpleNamespace(configure=_configure_mapper, run=_run_mapper)
reducer = SimpleNamespace(configure=lambda parser: _configure(parser, port=50054, max_streams=1024), run=_run_reducer)
