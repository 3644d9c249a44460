"""Which model answers: the newest sound version at a location."""

import logging
import math
import threading
import time
from datetime import datetime

from grpc import StatusCode
from prometheus_client import Counter, Gauge

from datot.errors import DatotError, InputError
from datot.model.model import Model
from datot.model.versions import KEPT_VERSIONS, Manifest, current_version, read_manifest, unless_void, version_store
from datot.query.private_store import PrivateStore
from datot.rpc.logs import log
from datot.rpc.status import ServiceError
from datot.store import Location

_MAX_RETRY_SECONDS = 300
_VERSION = Gauge("datot_model_version", "The version being served, or 0.")
_AGE = Gauge("datot_model_age_seconds", "Since the version being served was published. NaN without one.")
_BEHIND = Gauge("datot_model_behind", "1 while the location cannot be read or its newest version is refused.")
_SWITCHES = Counter("datot_model_switches", "Versions put into service.")


class Follower:
    """A switch is one assignment. A call keeps the model that it began with, which is freed after the last."""

    def __init__(self, location: Location) -> None:
        self._store = PrivateStore(location)
        self._model: Model | None = None
        self._published = math.nan
        self._trouble = ""  # The last one logged.
        self._refused: Manifest | None = None
        self._refusals = 0
        self._retry_at = 0.0
        _AGE.set_function(lambda: time.time() - self._published)

    def model(self) -> Model:
        model = self._model
        if model is None:
            raise ServiceError(StatusCode.FAILED_PRECONDITION, "there is no model to serve yet")
        return model

    def start(self, wait: bool, poll: float, stopping: threading.Event) -> None:
        """Open a model, if there is one or it must not be waited for, and go on following in the background."""
        try:
            self._open_any()
        except DatotError:
            if not wait:
                raise
        self._look(poll)

        def follow() -> None:
            while not stopping.wait(poll):
                self._look(poll)

        threading.Thread(target=follow, name="datot-follower", daemon=True).start()

    def _open_any(self) -> None:
        """If the newest version is damaged, a replica that starts must join the others on the one before."""
        newest = current_version(self._store)
        log("warming up", version=newest)  # The first time, this compiles the kernels.
        refusals = []
        for number in range(newest, max(newest - KEPT_VERSIONS, 0), -1):
            try:
                return self._switch(unless_void(self._store, number))
            except DatotError as refusal:
                refusals.append(refusal)
        raise refusals[0]

    def _look(self, poll: float) -> None:
        number = None
        try:
            number = current_version(self._store)
            manifest = read_manifest(version_store(self._store, number))
            # Numbers alone would not do: a location that is deleted and trained again starts from 1.
            if self._model is None or manifest != self._model.stored.manifest:
                if not self._is_due(manifest, poll):
                    return
                self._switch(number)
        except Exception as error:  # Whatever a version does to the reader, the old one must go on serving.
            self._report(number, error)
        else:
            self._trouble = ""
            _BEHIND.set(0)

    def _is_due(self, manifest: Manifest, poll: float) -> bool:
        """A refused version may still be being copied. It is read again, ever less often, since that is dear."""
        if manifest != self._refused:
            self._refused, self._refusals = manifest, 0
        elif time.monotonic() < self._retry_at:
            return False
        self._refusals += 1
        self._retry_at = time.monotonic() + min(poll * self._refusals**2, _MAX_RETRY_SECONDS)
        return True

    def _switch(self, number: int) -> None:
        began = time.monotonic()
        model = Model(self._store, number)
        model.warm_up()
        self._model, self._refused = model, None
        self._published = datetime.fromisoformat(model.stored.manifest["published"]).timestamp()
        _VERSION.set(number)
        _SWITCHES.inc()
        log("serving version", version=number, seconds=round(time.monotonic() - began, 3))

    def _report(self, number: int | None, error: Exception) -> None:
        waiting = number is None and self._model is None and isinstance(error, InputError)
        _BEHIND.set(not waiting)
        expected = isinstance(error, DatotError)  # These speak of files. Others might quote the model's contents.
        cause = str(error) if expected else type(error).__name__
        if cause == self._trouble:
            return
        self._trouble = cause
        if waiting:
            log("waiting for a model", cause=cause)
        else:
            event = "location unreadable" if number is None else "version refused"
            log(event, logging.ERROR, None if expected else error, version=number, cause=cause)
