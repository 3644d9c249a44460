from datetime import UTC, datetime

from datot.corpus.reading.events import SCHEMA, EventReader
from datot.options import SourceOptions


class Read:
    """All the events of a source, by column."""

    def __init__(self, source, **options):
        self.reader = EventReader(source, SourceOptions(**options))
        batches = list(self.reader.batches())
        for batch in batches:
            batch.validate(full=True)
            assert batch.schema == SCHEMA
        self.events = [event for batch in batches for event in batch.to_pylist()]
        self.ids, self.users, self.times, self.texts, self.titles = (
            [event[name] for event in self.events] for name in SCHEMA.names
        )
        self.notices = "\n".join(self.reader.notices())


def utc(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()
