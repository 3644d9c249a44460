"""A worker's errors as `Outcome`s, and back."""

from datot.errors import DamagedModelError, DatotError, InputError, StoreError
from datot.store import AccessError
from datot.v1.worker_pb2 import Outcome

DEADLINE = 7 * 86400  # Seconds. A call may take as long as its corpus needs, and lost or idle workers end it sooner.
_FAULTS = {
    InputError: Outcome.FAULT_INPUT,
    DamagedModelError: Outcome.FAULT_INPUT,
    MemoryError: Outcome.FAULT_INPUT,
    AccessError: Outcome.FAULT_ACCESS,
    StoreError: Outcome.FAULT_DAMAGE,
    OSError: Outcome.FAULT_ACCESS,  # A full scratch disk.
    DatotError: Outcome.FAULT_PEER,
}
FORESEEN = tuple(_FAULTS)


def failure(error: BaseException) -> Outcome:
    fault = next(fault for kind, fault in _FAULTS.items() if isinstance(error, kind))
    message = "a worker ran out of memory" if isinstance(error, MemoryError) else str(error)
    return Outcome(fault=fault, message=message.encode(errors="replace").decode())


def raise_fault(outcome: Outcome) -> Outcome:
    if outcome.fault:
        raise next((kind for kind, fault in _FAULTS.items() if fault == outcome.fault), DatotError)(outcome.message)
    return outcome
