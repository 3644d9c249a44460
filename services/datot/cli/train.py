"""`datot train`: from files to a published model."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from datot.cli.flags import add_flags, given
from datot.cli.render import add_json_flag, notify, show
from datot.options import Options, ReadOptions

if TYPE_CHECKING:
    from datot.model.model import Model


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, globs or folders")
    parser.add_argument("--out", required=True, metavar="MODEL", help="a new folder or bucket URL, or a model's")
    parser.add_argument("--mappers", type=int, metavar="P", help="train in P mapper processes, each with --threads")
    add_json_flag(parser)
    add_flags(parser, "training", Options)
    add_flags(parser, "reading", ReadOptions)


def run(args: Namespace) -> None:
    if args.mappers is None:
        model = train(args.inputs, args.out, given(args, ReadOptions), Options(**given(args, Options)))
    else:
        from datot.cli.jobs import train_in_processes

        model = train_in_processes(args.inputs, args.out, args.mappers, given(args, ReadOptions) | given(args, Options))
    show(model.info(), args.json)


def train(source: Any, out: str, reading: dict[str, Any], options: Options) -> "Model":
    """Read, fit and publish, telling the user of each choice on the way."""
    from datot.corpus.prepare import read
    from datot.model.versions import check_writable
    from datot.store import Store
    from datot.training.defaults import resolve
    from datot.training.fit import fit_into
    from datot.training.progress import progress_bar

    store = Store(out)
    check_writable(store)  # Before the reading, which may be long.
    corpus = read(source, threads=options.threads, **reading)
    for notice in corpus.notices:
        notify(notice)
    options = resolve(options, corpus)
    notify(f"Training {options.model} with {options.topics:,} topics on {corpus}.")
    with progress_bar(True) as watch:
        model = fit_into(store, corpus, options, watch)
    notify(f"Saved in {out}. `datot topics` shows the topics.")
    return model
