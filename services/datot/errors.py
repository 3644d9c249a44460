"""The errors that datot raises on purpose. The command line prints them without a traceback."""


class DatotError(Exception):
    """A failure whose message tells the user what to do."""


class InputError(DatotError, ValueError):
    """Bad input or usage."""


class StoreError(DatotError, OSError):
    """A location could not be read or written, or holds damaged data."""
