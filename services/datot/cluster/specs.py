"""The names and options in a job and its spec."""

from dataclasses import dataclass, fields
from typing import Any

from datot.errors import InputError
from datot.options import Checked, Options, ReadOptions, UpdateOptions, option
from datot.v1.master_pb2 import Job, JobSpec


@dataclass(frozen=True, kw_only=True)
class ForgetOptions(Checked):
    even_unknown: bool = option("accept users whom the model does not have", bool, False)
    threads: int | None = option("default: all available cores", int, bounds=(1, 1024), metavar="T")


OPTIONS: dict[int, tuple[type, ...]] = {
    JobSpec.KIND_TRAIN: (ReadOptions, Options),
    JobSpec.KIND_UPDATE: (UpdateOptions,),
    JobSpec.KIND_FORGET: (ForgetOptions,),
}


def kind_name(spec: JobSpec) -> str:
    return JobSpec.Kind.Name(spec.kind).removeprefix("KIND_").lower()


def state_name(state: "Job.State.ValueType") -> str:
    return Job.State.Name(state).removeprefix("STATE_").lower()


def given_in(spec: JobSpec) -> dict[str, Any]:
    """A Struct has only one kind of number, so whole ones are made whole again."""
    given = {name: value for name, value in spec.options.items() if value is not None}
    return {
        name: int(value) if isinstance(value, float) and value.is_integer() else value for name, value in given.items()
    }


def options_of(kind: int, given: dict[str, Any]) -> list[Any]:
    """An instance of each of the kind's option classes."""
    names = [[declared.name for declared in fields(options)] for options in OPTIONS[kind]]
    if unknown := given.keys() - set().union(*names):
        raise InputError(f"this kind of job has no option {min(unknown)!r}")
    return [
        options(**{name: given[name] for name in own if name in given})
        for options, own in zip(OPTIONS[kind], names, strict=True)
    ]


def files_among(given: dict[str, Any]) -> list[str]:
    """The options that a mapper could take for a file's name. Stop words are a list only if they have a comma."""
    words = given.get("stop_words")
    listed = isinstance(words, str) and "," in words
    return [name for name in ("aliases", "stop_words") if given.get(name) and not (name == "stop_words" and listed)]
