"""Special functions built from + - * / alone.

The last bits of a library's log and exp differ between CPUs, and anything that feeds back into sampling would
turn that into a different model.
"""

import math

import numpy as np

from datot.arrays import Array

_LN2 = 0.6931471805599453
_HALF_LN_2PI = 0.9189385332046728
_SHIFT = 8  # The asymptotic series are good to 1e-12 from here up.


def _polynomial(x: Array, coefficients: list[float]) -> Array:
    """Σ coefficients[i] · x^i."""
    result = np.full_like(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result *= x
        result += coefficient
    return result


def total(x: Array, axis: int = -1) -> Array:
    """A sum taken strictly from first to last."""
    return np.asarray(np.cumsum(x, axis).take(-1, axis))


def log(x: Array) -> Array:
    mantissa, exponent = np.frexp(np.asarray(x, np.float64))
    small = mantissa < math.sqrt(0.5)
    mantissa = np.where(small, 2 * mantissa, mantissa)
    ratio = (mantissa - 1) / (mantissa + 1)
    return np.asarray((exponent - small) * _LN2 + ratio * _polynomial(ratio * ratio, [2 / n for n in range(1, 21, 2)]))


def exp(x: Array) -> Array:
    halvings = np.rint(x / _LN2)
    series = _polynomial(x - halvings * _LN2, [1 / math.factorial(n) for n in range(12)])
    return np.asarray(np.ldexp(series, halvings.astype(np.int32)))


def digamma(x: Array) -> Array:
    y = x + _SHIFT
    series = _polynomial(1 / (y * y), [0, 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132])
    return np.asarray(log(y) - 0.5 / y - series - sum(1 / (x + i) for i in range(_SHIFT)))


def trigamma(x: Array) -> Array:
    y = x + _SHIFT
    series = _polynomial(1 / (y * y), [1, 1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66]) / y
    return np.asarray(series + 0.5 / (y * y) + sum(1 / ((x + i) * (x + i)) for i in range(_SHIFT)))


def log_gamma(x: Array) -> Array:
    y = x + _SHIFT
    series = _polynomial(1 / (y * y), [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188]) / y
    shifted_by = np.asarray(math.prod(x + i for i in range(_SHIFT)))
    return np.asarray((y - 0.5) * log(y) - y + _HALF_LN_2PI + series - log(shifted_by))
