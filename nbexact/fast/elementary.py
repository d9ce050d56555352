"""exp and log of Pairs, from one table of the kernel's logarithms.

Entry j is a number of 26 bits near 2^(j/2048). Its logarithm is j · STEP + drift, where STEP is
ln(2)/2048 and the kernel gives the drift. So it does not matter how the entry was found.
"""

from fractions import Fraction
from functools import cache

import numpy as np

from nbexact.fast.pairs import Array, Pair, bit_lengths, integer_ratios, ordered_sum

SCALE = float(2**256)
"""Exponentials come multiplied by this, so that those of subnormal size keep all their bits."""
LOWEST = -800.0
"""The least argument of `exp`. Its exponential is below 2^-1154."""
EXP_ERROR = 2.0**-72
CAREFUL_EXP_ERROR = 2.0**-90
LOG_ERROR = 2.0**-101
_THIRD = Pair(1 / 3, 1 / (3 << 54))


@cache
def _table() -> tuple[Array, Pair, Pair]:
    """Return the entries, their drifts and STEP."""
    from nbexact.kernel.bounds import fixed_log

    entries = [round(2 ** (25 + j / 2048)) for j in range(2049)]
    two = fixed_log(2, 128)
    drifts = [2048 * fixed_log(n, 128) - (25 * 2048 + j) * two for j, n in enumerate(entries)]
    drifts[0] = drifts[-1] = 0  # These entries are 1 and 2.
    drift = Pair.of_ratio(np.array(drifts, object), 2048 << 128)
    assert np.abs(drift.high).max() < 2.0**-25
    step = Pair.of(Fraction(two, 2048 << 128))
    return np.array(entries) / 2**25, drift, Pair(float(step.high), float(step.low))


def exp(x: Pair) -> Pair:
    """Return SCALE · e^x to a relative EXP_ERROR, for LOWEST ≤ x ≤ 1.

    With k the nearest number of steps, e^x = 2^(k // 2048) · entry · e^r, and |r| < 2^-12.5.
    k has 22 bits and the step's head 31, so `large` is exact. `small` is below 2^-21, so each of
    its three roundings costs 2^-75, and the step's tail is good to as much again. `rest`, below
    2^-25, adds under 2^-76 in roundings, and the series stops at r^6/720 < 2^-84. 1 + `head` has
    27 bits, so its product with the entry is exact. That makes under 5 · 2^-75 in all.
    """
    if x.high.shape == (1,):  # Scalars are much quicker than arrays of one.
        return exp(x[0])[None]
    entries, drift, step = _table()
    step_head = round(step.high * 2**42) / 2**42
    steps = np.rint(x.high * (1 / step.high))
    whole = steps.astype(np.int64)
    index = whole & 2047
    large = x.high - steps * step_head
    small = x.low - drift.high.take(index)
    small -= steps * (step.high - step_head + step.low)
    r = large + small
    head = r + 1.5 * 2**26  # Rounds to a multiple of 2^-26.
    head -= 1.5 * 2**26
    rest = large - head
    rest += small
    rest += r * r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120))))
    entry = entries.take(index)
    entry *= (((whole >> 11) + (1023 + 256)) << 52).view(np.float64)  # The bits of a power of 2.
    return ordered_sum(entry * (1 + head), entry * rest)


def careful_exp(x: Pair) -> Pair:
    """Correct `exp` by a Newton step, which leaves the error of a `log` below 800."""
    guess = exp(x)
    return guess + Pair(guess.high * (x - log(guess, -256)).high)


def log(x: Pair, twos: Array = 0) -> Pair:
    """Return y = ln(x · 2^twos) to within LOG_ERROR · (1 + |y|), for x > 0.

    An entry brings the mantissa to 1 + r, at a cost of 2^-103. np.log2 only suggests the entry:
    |r| < 2^-12.4 is checked. The series stops at r^9/9 < 2^-114, and the part of it done in plain
    doubles is r³ times a number good to 2^-66, which costs 2^-103 again. The steps' product and
    the last sum cost under 2^-102 · |y|.
    """
    entries, drift, step = _table()
    mantissa, exponent = np.frexp(x.high)
    index = np.fmax(0, np.fmin(2048, np.rint(np.log2(mantissa) * -2048))).astype(np.int64)
    near_one = Pair(mantissa, np.ldexp(x.low, -exponent)) * Pair(entries[index])
    r = ordered_sum(near_one.high - 1, near_one.low)
    h = np.where(np.abs(r.high) < 2.0**-12.4, r.high, np.nan)[()]
    series = _THIRD + Pair(h * (-1 / 4 + h * (1 / 5 + h * (-1 / 6 + h * (1 / 7 - h / 8)))))
    series = r + r * r * (r * series - Pair(0.5)) - drift[index]
    return Pair(2048.0 * (exponent + twos) - index) * step + series


def log_or_zero(values: Pair, twos: Array = 0) -> Pair:
    """Take logarithms, with 0 standing in for that of zero."""
    is_zero = values.high == 0
    return log(values.where(~is_zero, Pair(1.0)), twos * ~is_zero)


def log_of_fractions(fractions: Array) -> Pair:
    """Return `log_or_zero` of Fractions of any size. Rounding them first adds u²."""
    return log_or_zero(*floating(fractions))


def floating(fractions: Array) -> tuple[Pair, Array]:
    """Write each Fraction as a Pair from 1/2 to 2, or zero, and an exponent of two."""
    above, below = integer_ratios(fractions)
    twos = bit_lengths(above) - bit_lengths(below)
    up, down = np.maximum(-twos, 0).astype(object), np.maximum(twos, 0).astype(object)
    return Pair.of_ratio(above << up, below << down), twos
