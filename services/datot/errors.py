"""The errors that datot raises on purpose. The command line prints them without a traceback."""


class DatotError(Exception):
    """A failure whose message tells the user what to do."""


class InputError(DatotError, ValueError):
    """Bad input or usage."""


class StoreError(DatotError, OSError):
    """A location could not be read or written, or holds damaged data."""


class NotFoundError(InputError):
    """A model does not know a user or a document."""


class DamagedModelError(StoreError):
    """A file of a model is not as it was published."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"the model is damaged: {path}: {cause}")
