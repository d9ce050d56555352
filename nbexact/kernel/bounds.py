"""Lower and upper bounds from mpmath, for scores that cannot be multiplied out.

One thing is assumed: asked for GUARD more bits than we use, mpmath's log and exp are right to the
bits that we use. Their own directed rounding can miss the true value, so it is not relied on, and
each result is widened here. Sums and quotients are rounded outward, which mpmath does exactly.
Precision is always passed, never set globally.
"""

from collections.abc import Mapping
from functools import lru_cache
from math import ceil, floor
from typing import Any, cast

import mpmath
from mpmath import libmp

from nbexact.kernel.score import Score

GUARD = 32

Binary = tuple[int, int]
"""A mantissa and an exponent of two."""
_Interval = tuple[Any, Any]
"""The ends, as mpmath's raw numbers."""


@lru_cache(maxsize=1 << 16)
def fixed_log(base: int, bits: int) -> int:
    """Return an integer that differs from ln(base) · 2^bits by less than 2.

    The logarithm is below base.bit_length(), so its own error is under 2^-bits; truncating adds
    less than one more unit.
    """
    precision = bits + base.bit_length().bit_length() + GUARD
    return int(libmp.to_fixed(libmp.mpf_log(libmp.from_int(base), precision), bits))


def _log(score: Score, precision: int) -> _Interval:
    """Bound ln(score) to within about 2^-precision.

    Each term, power · fixed_log rounded down, is off by less than 2·|power| + 1 units.
    """
    error = sum(2 * ceil(max(power, -power)) + 1 for power in score.powers.values())
    bits = precision + (error.bit_length() // 64 + 1) * 64  # In steps, so that the cache hits.
    total = sum(
        power.numerator * fixed_log(base, bits) // power.denominator
        for base, power in score.powers.items()
    )
    shift = score.shift * (1 << bits)
    low, high = total + floor(shift) - error, total + ceil(shift) + error
    return libmp.from_man_exp(low, -bits), libmp.from_man_exp(high, -bits)


def _widened(low: Any, high: Any, precision: int) -> _Interval:
    """Move two non-negative ends apart, each by 2^-precision of itself."""
    return (
        libmp.mpf_sub(low, libmp.mpf_shift(low, -precision), precision + GUARD, "f"),
        libmp.mpf_add(high, libmp.mpf_shift(high, -precision), precision + GUARD, "c"),
    )


def _value(score: Score, precision: int) -> _Interval:
    low, high = (libmp.mpf_exp(end, precision + GUARD) for end in _log(score, precision))
    return _widened(low, high, precision)


def _odds_against(scores: Mapping[int, Score], winner: int, precision: int) -> _Interval:
    """Bound the sum of the other scores, each divided by the winner's."""
    total = (libmp.fzero, libmp.fzero)
    for index, score in scores.items():
        if index != winner:
            total = libmp.mpi_add(total, _value(score.over(scores[winner]), precision), precision)
    return total


def _binary(number: Any) -> Binary:
    negative, mantissa, exponent, _ = number
    return int(-mantissa if negative else mantissa), int(exponent)


def log_sign(score: Score, precision: int) -> int:
    """Return the sign of ln(score), or 0 if this precision does not decide it."""
    low, high = (_binary(end)[0] for end in _log(score, precision))
    return (low > 0) - (high < 0)


def magnitude(score: Score) -> int:
    """Return about log10(score), and at most 0. It only picks a scale, so it needs no bound."""
    low, _ = _log(score, 64)
    mantissa, exponent = _binary(low)
    bits = max(mantissa.bit_length() + exponent, 0) + 64
    return min(0, int(libmp.to_fixed(low, bits)) // fixed_log(10, bits))


def probability(
    scores: Mapping[int, Score], index: int, winner: int, tens: int, precision: int
) -> tuple[Binary, Binary]:
    """Bound 10^tens · (score / winner's score) / (1 + odds against the winner)."""
    share = _value(scores[index].over(scores[winner]).times([(10, tens)]), precision)
    one = (libmp.fone, libmp.fone)
    total = libmp.mpi_add(one, _odds_against(scores, winner, precision), precision)
    low, high = libmp.mpi_div(share, total, precision)
    return _binary(low), _binary(high)


def log_probability(
    scores: Mapping[int, Score], index: int, winner: int, precision: int
) -> tuple[Binary, Binary]:
    """Bound ln(score / winner's score) − ln(1 + odds against the winner)."""
    logs = (_log_one_plus(end, precision) for end in _odds_against(scores, winner, precision))
    total = _widened(next(logs), next(logs), precision)
    share = _log(scores[index].over(scores[winner]), precision)
    low, high = libmp.mpi_sub(share, total, precision)
    return _binary(low), _binary(high)


def _log_joint(score: Score, densities: int, precision: int) -> _Interval:
    """Bound ln(score) − densities · ½ ln(2π)."""
    bits = precision + GUARD
    tau = libmp.mpf_log(libmp.mpf_shift(libmp.mpf_pi(bits), 1), bits)
    halves = libmp.from_man_exp(densities, -1)
    shared = libmp.mpi_mul(_widened(tau, tau, precision), (halves, halves), bits)
    return cast(_Interval, libmp.mpi_sub(_log(score, precision), shared))


def log_joint(score: Score, densities: int, precision: int) -> tuple[Binary, Binary]:
    low, high = _log_joint(score, densities, precision)
    return _binary(low), _binary(high)


def joint(score: Score, densities: int, precision: int) -> tuple[Binary, Binary]:
    """Bound score · (2π)^(−densities/2)."""
    ends = (
        libmp.mpf_exp(end, precision + GUARD) for end in _log_joint(score, densities, precision)
    )
    low, high = _widened(next(ends), next(ends), precision)
    return _binary(low), _binary(high)


def _log_one_plus(odds: Any, precision: int) -> Any:
    """Return ln(1 + t) to a relative 2^-precision. For tiny t that is t: t − t²/2 < it < t."""
    mantissa, exponent = _binary(odds)
    if mantissa.bit_length() + exponent < -precision:
        return odds
    return libmp.mpf_log(libmp.mpf_add(libmp.fone, odds), precision + GUARD)


def nearest_mpf(numerator: int, denominator: int, exponent: int, bits: int) -> Any:
    """Round numerator/denominator · 2^exponent to that many bits."""
    nearest = libmp.from_rational(numerator, denominator, bits, "n")
    return mpmath.mp.make_mpf(libmp.mpf_shift(nearest, exponent))
