"""The master's process: its server, and the threads that watch the workers, keep the state and run the jobs."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress

from datot.cluster.locations import absolute
from datot.errors import InputError
from datot.master.book import Book
from datot.master.fleet import Fleet
from datot.master.leadership import Deposed, Leadership
from datot.master.limits import Limits
from datot.master.office import Office
from datot.master.roster import Roster
from datot.master.run import Run, finish_forgetting
from datot.master.service import Master
from datot.rpc.credentials import Credentials
from datot.rpc.logs import log
from datot.rpc.server import Server
from datot.rpc.settings import Settings
from datot.store import AccessError, Store
from datot.v1.master_pb2 import DESCRIPTOR

IDLE_SECONDS = 60.0  # between tidyings
_FOLDERS = {"cluster", "heartbeat", "epochs", "pending", "cancelled", "ended", "uploads", "work", "lost+found"}


def serve(
    settings: Settings,
    workers: Credentials,
    fleet: Fleet,
    limits: Limits,
    state: str,
    inputs: list[str],
    models: list[str],
) -> None:
    master, store = Master(), Store(absolute(state))
    server = Server(DESCRIPTOR.services_by_name["Master"], master, settings)

    def prepare() -> None:
        """Only once the port is ours, since a master that starts deposes the others."""
        names = set(store.names())
        if "cluster" not in names and names - _FOLDERS:
            raise InputError(f"{store} is not empty and is not a master's state; choose a new or empty folder")
        master.office = office = Office(
            book=Book(store),
            roster=Roster(fleet, workers, limits.patience),
            leadership=Leadership(store, limits.patience),
            limits=limits,
            inputs=list(map(absolute, inputs)),
            models=list(map(absolute, models)),
            stopping=server.stopping,
        )
        office.book.refresh()
        _repeat(office, office.roster.survey, limits.tick)
        _repeat(office, lambda: _keep_state(office), limits.tick)
        _repeat(office, lambda: _run_jobs(office), limits.tick)

    with closing(fleet):
        server.run(prepare)
    os._exit(0)  # Python would wait for calls to workers, which end when they see this process gone.


def _repeat(office: Office, step: Callable[[], None], seconds: float) -> None:
    def repeat() -> None:
        failing = False
        while not office.stopping.is_set():
            try:
                step()
                failing = False
            except Exception as error:
                if not failing:
                    reason = str(error) if isinstance(error, AccessError) else None
                    log("a routine failed, and will be repeated", logging.WARNING, error, reason=reason)
                failing = True
            office.stopping.wait(seconds)

    threading.Thread(target=repeat, daemon=True).start()


def _keep_state(office: Office) -> None:
    office.leadership.tick()
    if not office.leadership.leading:
        office.book.forget_notes()
    office.book.refresh()
    if office.leadership.leading:
        office.book.save()


def _run_jobs(office: Office) -> None:
    book = office.book
    while office.leadership.leading and not office.stopping.is_set():
        changes = book.changes
        with book.take() as record, suppress(Deposed):
            if record:
                Run(record, office).run()
        if not record:
            book.tidy()
            finish_forgetting(book.jobs())
            office.roster.fleet.want(0)
            book.wait(changes, IDLE_SECONDS)
