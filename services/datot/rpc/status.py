"""datot's errors as gRPC status codes, and back."""

import grpc
from grpc import StatusCode

from datot.errors import DamagedModelError, DatotError, InputError, NotFoundError, StoreError

_MAX_DETAILS_BYTES = 2000  # Escaping can triple them, and clients drop a status that is over 8 KiB.
_CODES = {
    NotFoundError: StatusCode.NOT_FOUND,
    InputError: StatusCode.INVALID_ARGUMENT,
    DamagedModelError: StatusCode.DATA_LOSS,
    StoreError: StatusCode.UNAVAILABLE,
    DatotError: StatusCode.FAILED_PRECONDITION,
}


class ServiceError(DatotError):
    """A call failed for a reason that a local model has no error for. A handler raises it to choose the code."""

    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


def status_of(error: DatotError) -> tuple[StatusCode, str]:
    details = str(error).encode(errors="replace")[:_MAX_DETAILS_BYTES].decode(errors="ignore")
    if isinstance(error, ServiceError):
        return error.code, details
    return next(code for kind, code in _CODES.items() if isinstance(error, kind)), details


def error_of(failure: grpc.RpcError, address: str) -> DatotError:
    code, details = failure.code(), failure.details() or ""
    if code is StatusCode.NOT_FOUND:
        return NotFoundError(details)
    if code is StatusCode.INVALID_ARGUMENT:
        return InputError(details)
    if code is StatusCode.DATA_LOSS and details.count(": ") >= 2:
        return DamagedModelError(*details.split(": ", 2)[1:])
    return ServiceError(code, f"{address}: {code.name}: {details}")
