"""Tests for arrays that another process has stored. A checksum shows only that they are what it wrote."""

from typing import Any

import numpy as np


def is_table(array: Any, kind: str, *shape: int, below: float | None = None) -> bool:
    """Whether it has this type and shape, with every value from zero up to a finite bound."""
    if not (isinstance(array, np.ndarray) and array.dtype == kind and array.shape == shape):
        return False
    return not array.size or (array.min().item() >= 0 and array.max().item() < (np.inf if below is None else below))


def are_starts(array: Any, runs: int, end: int) -> bool:
    """Whether it cuts `end` entries into so many runs."""
    if runs < 0 or not is_table(array, "i8", runs + 1):
        return False
    return bool(array[0] == 0 and array[-1] == end and np.all(array[:-1] <= array[1:]))
