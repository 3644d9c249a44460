"""One JSON object a line on standard error. Never pass a user's id or text: logs outlive `forget`."""

import json
import logging
import os
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

_LOGGER = logging.getLogger("datot")


def log(event: str, level: int = logging.INFO, error: BaseException | None = None, **fields: Any) -> None:
    """Of an `error`, only the type and the stack are written, since its message may quote a request."""
    _LOGGER.log(level, event, exc_info=error, extra={"fields": fields})


def log_as_json(service: str) -> None:
    """Take over this process's logging. Call it before gRPC is imported."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # gRPC's core writes plain text, a line for each failed handshake.
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter(service))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    _LOGGER.setLevel(logging.INFO)
    threading.excepthook = lambda crash: log("thread failed", logging.ERROR, crash.exc_value)


class _JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = type(error).__name__
            entry["stack"] = [
                f"{at.filename}:{at.lineno} {at.name}" for at in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps(entry, default=str)
