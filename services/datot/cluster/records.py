"""Checking users' records that another process wrote."""

from datot.arrays import Array
from datot.inference.compiled import kernel

LONGEST_VARINT = 42  # bits, so that sums over all shards stay in range


@kernel
def are_records(starts: Array, records: Array, places: int) -> bool:
    """Whether each record is whole pairs of varints, whose places rise and stay on the grid."""
    for row in range(len(starts) - 1):
        place, number, bits, numbers = 0, 0, 0, 0
        for at in range(starts[row], starts[row + 1]):
            number, bits = number | (records[at] & 127) << bits, bits + 7
            if bits > LONGEST_VARINT:
                return False
            if records[at] < 128:
                if numbers % 2 == 0:
                    place += number
                    if place >= places or (numbers and not number):
                        return False
                number, bits, numbers = 0, 0, numbers + 1
        if bits or numbers % 2:
            return False
    return True
