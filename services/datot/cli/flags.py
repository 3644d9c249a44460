"""Command-line flags from the declarations in `datot.options`."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Container
from contextlib import suppress
from dataclasses import fields
from functools import partial
from typing import Any

from datot.options import Option


def add_flags(parser: ArgumentParser, title: str, options: type, without: Container[str] = ()) -> None:
    group = parser.add_argument_group(title)
    for declared in fields(options):
        if declared.name in without:
            continue
        option, flag = declared.metadata["option"], f"--{declared.name.replace('_', '-')}"
        help = option.help.replace("%", "%%")
        if option.kind is bool:
            action: Any = "store_true" if declared.default is False else BooleanOptionalAction
            group.add_argument(flag, action=action, default=None, help=help)
        else:
            metavar = option.metavar or "|".join(
                [*([declared.name[0].upper()] if option.kind else []), *option.choices]
            )
            bare: Any = {"nargs": "?", "const": option.bare} if option.bare else {}
            group.add_argument(flag, type=partial(_parse, option), metavar=metavar, help=help, **bare)


def given(args: Namespace, options: type) -> dict[str, Any]:
    """The options that were set on the command line."""
    values = {declared.name: getattr(args, declared.name, None) for declared in fields(options)}
    return {name: value for name, value in values.items() if value is not None}


def _parse(option: Option, text: str) -> Any:
    """What is not a number stays text, for the option's own check to accept or explain."""
    with suppress(ValueError):
        return option.kind(text) if option.kind else text.lower()
    return text
