"""Special functions of sixteen float32 lanes, from + - * / alone, so that every CPU gives the same bits.

Γ and ψ use their asymptotic series at y = x + 4, and the recurrence Γ(y) = x(x + 1)(x + 2)(x + 3) Γ(x).
"""

from typing import Any

from datot.inference.compiled import inlined
from datot.inference.lanes import exponent_of, multiply_add, power_of_two, splat

Vector = Any

_LN2 = 0.6931471805599453
_LN2_HIGH = 0.693359375  # It has few bits, so its multiples are exact.
_ROUNDER = 1.5 * 2**23  # Adding this leaves a float32 no bits for a fraction.


@inlined
def _cubic(x: Vector, a: float, b: float, c: float, d: Vector) -> Vector:
    """a + bx + cx² + dx³."""
    return multiply_add(multiply_add(multiply_add(d, x, splat(c)), x, splat(b)), x, splat(a))


@inlined
def log(x: Vector) -> Vector:
    exponent = exponent_of(x * splat(2**0.5))
    mantissa = x * power_of_two(splat(0) - exponent)
    ratio = (mantissa - splat(1)) / (mantissa + splat(1))
    return multiply_add(exponent, splat(_LN2), ratio * _cubic(ratio * ratio, 2, 2 / 3, 2 / 5, splat(2 / 7)))


@inlined
def exp(x: Vector) -> Vector:
    """For x from -87 to 87."""
    doublings = multiply_add(x, splat(1 / _LN2), splat(_ROUNDER)) - splat(_ROUNDER)
    rest = multiply_add(doublings, splat(_LN2_HIGH - _LN2), multiply_add(doublings, splat(-_LN2_HIGH), x))
    return _cubic(rest, 1, 1, 1 / 2, _cubic(rest, 1 / 6, 1 / 24, 1 / 120, splat(1 / 720))) * power_of_two(doublings)


@inlined
def _digamma_shortfall(x: Vector) -> Vector:
    """ln(x + 4) - ψ(x)."""
    inverse, outer = splat(1) / (x + splat(4)), x * (x + splat(3))
    series = _cubic(inverse * inverse, 0, 1 / 12, -1 / 120, splat(1 / 252))
    recurrence = (x + x + splat(3)) * (splat(1) / outer + splat(1) / (outer + splat(2)))
    return multiply_add(inverse, splat(0.5), series) + recurrence


@inlined
def digamma(x: Vector) -> Vector:
    return log(x + splat(4)) - _digamma_shortfall(x)


@inlined
def dirichlet_term(count: Vector, prior: Vector) -> Vector:
    """ln Γ(x) - count · ψ(x) + x at x = prior + count, up to a constant.

    -KL(Dir(prior + counts) ‖ Dir(prior)) is the sum of this over the cells, less its value for their total, less the
    same with no counts. Its parts grow as x ln x and cancel, so they are cancelled here on paper, not in float32.
    """
    x = prior + count
    inverse, outer = splat(1) / (x + splat(4)), x * (x + splat(3))
    square = inverse * inverse
    series = inverse * _cubic(square, 1 / 12, -1 / 360, 1 / 1260, splat(-1 / 1680))
    recurrence = log((outer * square) * ((outer + splat(2)) * square))
    return (prior - splat(0.5)) * log(x + splat(4)) + (series - recurrence) + count * _digamma_shortfall(x)
