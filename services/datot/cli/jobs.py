"""`datot jobs`: submit, list, watch and cancel a master's jobs."""

import os
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from datot.cli.flags import add_flags, given
from datot.cli.render import add_json_flag, notify, notify_saved, to_json
from datot.client.jobs import MAPPERS, Job, Jobs
from datot.cluster.locations import absolute
from datot.cluster.specs import OPTIONS, options_of
from datot.model.tables import Table
from datot.store import Store
from datot.training.progress import describe, status_line
from datot.v1.master_pb2 import JobSpec

if TYPE_CHECKING:
    from datot.model.model import Model

DEFAULT_MASTER = "localhost:50052"
_KINDS = {"train": JobSpec.KIND_TRAIN, "update": JobSpec.KIND_UPDATE, "forget": JobSpec.KIND_FORGET}
_ACTIONS = {"get": "show a job", "watch": "follow a job to its end", "cancel": "stop a job, or take it off the queue"}


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    kinds = actions.add_parser("submit", help="queue a job").add_subparsers(dest="kind", required=True, metavar="KIND")
    train = kinds.add_parser("train", help="as `datot train`")
    train.add_argument("inputs", nargs="+", metavar="INPUT", help="files, globs or folders to upload, or bucket URLs")
    train.add_argument("--out", required=True, metavar="MODEL", help="under the master's --models")
    update = kinds.add_parser("update", help="as `datot update`")
    update.add_argument("base", metavar="MODEL", help="under the master's --models")
    update.add_argument("inputs", nargs="*", metavar="INPUT", help="files, globs or folders to upload, or bucket URLs")
    update.add_argument("--out", metavar="MODEL", help="where to publish the result (default: in place)")
    forget = kinds.add_parser("forget", help="as `datot forget`")
    forget.add_argument("base", metavar="MODEL", help="under the master's --models")
    forget.add_argument("users", nargs="+", metavar="USER")
    for reading in (train, update):
        reading.add_argument("--remote", action="store_true", help="upload nothing: paths are under its --inputs")
    for kind, submit in zip(_KINDS.values(), (train, update, forget), strict=True):
        submit.add_argument("--mappers", type=int, metavar="P", help=MAPPERS.help)
        submit.add_argument("--request-id", metavar="ID", help="submitting again with it makes no second job")
        submit.add_argument("--watch", action="store_true", help="follow the job, and fail if it does")
        _add_common(submit)
        for options in OPTIONS[kind]:
            add_flags(submit, "reading" if options.__name__ == "ReadOptions" else "training", options)
    _add_common(actions.add_parser("list", help="show all jobs, newest first"))
    for action, help in _ACTIONS.items():
        one = actions.add_parser(action, help=help)
        one.add_argument("id", metavar="ID")
        _add_common(one)


def _add_common(parser: ArgumentParser) -> None:
    parser.add_argument("--master", metavar="HOST:PORT", help=f"default: DATOT_MASTER, or {DEFAULT_MASTER}")
    parser.epilog = "Credentials come from DATOT_TOKEN or DATOT_TOKEN_FILE, DATOT_TLS_CA and DATOT_TLS_NAME."
    add_json_flag(parser)


def run(args: Namespace) -> None:
    with Jobs(args.master or os.environ.get("DATOT_MASTER") or DEFAULT_MASTER) as jobs:
        if args.action == "list":
            _show_all(list(jobs.list()), args.json)
            return
        job = _submit(jobs, args) if args.action == "submit" else jobs.get(args.id)
        if args.action == "cancel":
            job = jobs.cancel(job.id)
        if watching := args.action == "watch" or getattr(args, "watch", False):
            notify(f"Watching job {job.id}. It goes on without this command.")
            job = follow(jobs, job.id)
        print(to_json(asdict(job)) if args.json else _details(job).text())
        if watching:
            job.raise_unless_succeeded()


def train_in_processes(inputs: list[str], out: str, mappers: int, options: dict[str, Any]) -> "Model":
    """`datot train --mappers`."""
    from datot.client.children import local_cluster
    from datot.model.model import Model
    from datot.model.versions import check_writable

    MAPPERS.checked("mappers", mappers)
    options_of(JobSpec.KIND_TRAIN, options)
    check_writable(Store(out))
    with local_cluster(mappers, options.get("threads"), out, inputs) as jobs:
        job = jobs.train(inputs, out=absolute(out), **options)
        for notice in jobs.notices:
            notify(notice)
        job = follow(jobs, job.id)
    job.raise_unless_succeeded()
    notify_saved(out)
    return Model(Store(out), job.version)


def follow(jobs: Jobs, id: str) -> Job:
    """Show a job's progress until it ends."""
    told, recoveries, last_line = 0, 0, ""
    with status_line() as show:
        for job in jobs.watch(id):
            for notice in job.notices[told:]:
                notify(notice)
            if job.recoveries > recoveries:
                notify("Returning to the last checkpoint after a fault.")
            told, recoveries, line = max(told, len(job.notices)), job.recoveries, _progress(job)
            if line != last_line:
                show(last_line := line, job.sweep, job.sweeps or None)
    return job


def _submit(jobs: Jobs, args: Namespace) -> Job:
    options = {name: value for kind in OPTIONS[_KINDS[args.kind]] for name, value in given(args, kind).items()}
    options |= {"mappers": args.mappers, "request_id": args.request_id}
    if args.kind == "forget":
        return jobs.forget(args.base, args.users, **options)
    arguments = [args.inputs] if args.kind == "train" else [args.base, args.inputs]
    job: Job = getattr(jobs, args.kind)(*arguments, out=args.out, remote=args.remote, **options)
    for notice in jobs.notices:
        notify(notice)
    return job


def _progress(job: Job) -> str:
    if not job.sweeps or (job.stage not in ("sampling", "") and job.sweep < job.sweeps):
        return job.stage or job.state
    left = job.tokens * (job.sweeps - job.sweep) / job.tokens_per_second if job.tokens_per_second else 0
    return describe(job.sweep, job.sweeps, job.sweeps_known, job.fit, left or None)


def _error(job: Job) -> str:
    return " ".join(job.error.split())


def _details(job: Job) -> Table:
    rows = {
        "state": job.state,
        "model": job.out,
        "submitted": job.created[:19] + "Z",
        "progress": _progress(job) if job.sweeps or job.stage else "",
        "workers": f"mappers: {job.mappers}, reducers: {job.reducers}" if job.mappers else "",
        "recoveries": job.recoveries,
        "version": job.version,
        "fingerprint": job.fingerprint,
        "error": _error(job),
    }
    return Table(f"Job {job.id}: {job.kind}", rows=[[name, str(value)] for name, value in rows.items() if value])


def _show_all(jobs: list[Job], as_json: bool) -> None:
    if as_json:
        print(to_json({"jobs": list(map(asdict, jobs))}))
        return
    rows = [
        [job.id, job.kind, job.state, job.created[:19] + "Z", job.out, _error(job) or job.fingerprint or _progress(job)]
        for job in jobs
    ]
    header = ["id", "kind", "state", "submitted", "model", "result"]
    print(Table(header=header, rows=rows, note="" if jobs else "There are no jobs.").text())
