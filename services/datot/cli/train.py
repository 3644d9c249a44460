"""`datot train`: from files to a published model."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from datot.cli.flags import add_flags, given
from datot.cli.render import add_json_flag, notify, notify_saved, show, signs_of_life, to_json
from datot.errors import InputError
from datot.model.results import to_dict
from datot.options import HoldoutOptions, Options, ReadOptions
from datot.store import Store
from datot.training.selection import Selection

if TYPE_CHECKING:
    from datot.corpus.corpus import Corpus
    from datot.model.model import Model


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, globs or folders")
    parser.add_argument("--out", required=True, metavar="MODEL", help="a new folder or bucket URL, or a model's")
    parser.add_argument("--mappers", type=int, metavar="P", help="train in P mapper processes, each with --threads")
    add_json_flag(parser)
    add_flags(parser, "training", Options)
    add_flags(parser, "evaluating (also: --topics 20,50,100 compares those and keeps the best)", HoldoutOptions)
    add_flags(parser, "reading", ReadOptions)


def run(args: Namespace) -> None:
    options = given(args, Options) | given(args, HoldoutOptions)
    if args.mappers is None:
        model = train(args.inputs, args.out, given(args, ReadOptions), options)
    elif Selection.of(options).evaluates:
        raise InputError("--holdout and a list of --topics run in one process: leave out --mappers")
    else:
        from datot.cli.jobs import train_in_processes

        model = train_in_processes(args.inputs, args.out, args.mappers, given(args, ReadOptions) | options)
    if model.held_out and args.json:
        print(to_json(to_dict(model.info()) | {"held_out": model.held_out.to_dict()}))
        return
    show(model.info(), args.json)
    if model.held_out:
        print()
        show(model.held_out)


def train(source: Any, out: str, reading: dict[str, Any], options: dict[str, Any]) -> "Model":
    """Read, fit and publish, telling the user of each choice on the way."""
    from datot.corpus.prepare import read
    from datot.model.versions import check_writable
    from datot.training.fit import fit_into
    from datot.training.progress import progress_bar

    def trained(store: Store | None, corpus: "Corpus", chosen: Options) -> "Model":
        notify(f"Training {chosen.model} with {chosen.topics:,} topics on {corpus}.")
        with progress_bar(True) as watch:
            return fit_into(store, corpus, chosen, watch)

    store, selection = Store(out), Selection.of(options)
    check_writable(store)  # Before the reading, which may be long.
    with signs_of_life("reading the input"):
        corpus = read(source, threads=options.get("threads"), **reading)
    for notice in corpus.notices:
        notify(notice)
    model = selection.run(store, corpus, trained, notify)
    notify_saved(out)
    return model
