"""What holds for any file: it gives sound events, or is refused as bad input."""

import math
import tempfile
from contextlib import suppress
from typing import Any

from datot.corpus.reading.events import SCHEMA, EventReader
from datot.errors import InputError
from datot.options import SourceOptions


def check_file(data: bytes, suffix: str, **options: str | None) -> tuple[Any, ...] | None:
    """What was read, less what names the file. None if it is refused."""
    with tempfile.NamedTemporaryFile(suffix=suffix) as file, suppress(InputError):
        file.write(data)
        file.flush()
        reader = EventReader(file.name, SourceOptions(encoding="utf-8", **options))
        events = []
        for batch in reader.batches():
            batch.validate(full=True)
            assert batch.schema == SCHEMA
            assert all(batch["text"].to_pylist())
            assert all(time is None or math.isfinite(time) for time in batch["time"].to_pylist())
            events += batch.drop_columns("id").to_pylist()
        assert len(events) == reader.tally.events
        return events, reader.tally.bad, reader.tally.counts
    return None
