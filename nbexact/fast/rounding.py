"""From log scores with an error bound to the answers that the bound decides.

Arrays have the class as their first axis. Each function also returns which answers are decided.
"""

from typing import NamedTuple

import numpy as np

from nbexact.fast import elementary
from nbexact.fast.elementary import LOG_ERROR, LOWEST, SCALE
from nbexact.fast.pairs import Array, Pair, ordered_sum

_SMALLEST_NORMAL = 2.0**-1022 * SCALE
_NEGLIGIBLE = SCALE / 2**1000 / 2**110
"""Above any sum of clamped shares, and far below the smallest double."""


class Scores(NamedTuple):
    """Log scores up to a constant a row; -inf is an impossible class, and NaN an unknown score.

    A class's gap is its score less the row's greatest. Each gap is right to within
    error · max(1, gap / LOWEST), with room for the rounding of that subtraction. There is one error
    a row.
    """

    logs: Pair
    error: Array


def contenders(scores: Scores) -> Array:
    """Mark the classes that may have the greatest score, and none if the row is in doubt."""
    logs, error = scores
    top = logs.high.max(axis=0)
    gaps = logs.high - top
    if np.ndim(logs.low):  # Leaders' highs cancel exactly. The other gaps are good to a few u.
        gaps = gaps + logs.low
        gaps -= gaps.max(axis=0)
        error = error + np.abs(top) * 2.0**-100
    return (gaps >= -2 * error) & (error < 100)


def _shares(scores: Scores, careful: bool) -> tuple[Pair, Pair, Pair, Array]:
    """Return the gaps, SCALE · e^gap, SCALE · the odds against a leader, and a relative error.

    That error holds for shares and odds, but for _NEGLIGIBLE. It has room for the few operations
    on Pairs that follow. Odds that are negligible stay so, whatever a score error below 1 does.
    """
    logs, error = scores
    top = logs.high.max(axis=0)
    gaps = logs - Pair(top, np.where(logs.high == top, logs.low, -np.inf).max(axis=0))
    clamped = gaps if gaps.high.min() > LOWEST else gaps.where(gaps.high > LOWEST, Pair(LOWEST))
    shares = (elementary.careful_exp if careful else elementary.exp)(clamped)
    trailing = gaps.high != 0
    other_leaders = len(trailing) - 1 - trailing.sum(axis=0)
    odds = shares.scaled(trailing).total() + Pair(other_leaders * SCALE)
    counted = np.where((odds.high < _NEGLIGIBLE / 8) & (error < 1), 0, error)
    own = elementary.CAREFUL_EXP_ERROR if careful else elementary.EXP_ERROR
    known = np.isfinite(top) & (counted < 2.0**-10)  # So that e^error − 1 < 1.001 · error.
    return gaps, shares, odds, np.where(known, 1.01 * (counted + own), np.nan)[()]


def probabilities(scores: Scores, careful: bool) -> tuple[Array, Array]:
    """share / (1 + odds), where the two relative errors add."""
    _, shares, odds, relative = _shares(scores, careful)
    scaled = shares * (odds.scaled(1 / SCALE) + Pair(1.0)).reciprocal()
    return _unscale(scaled, scaled.high * (2 * relative))


def log_probabilities(scores: Scores, careful: bool) -> tuple[Array, Array]:
    """gap − ln(1 + odds). A leader's gap is exactly 0, and neither term is positive.

    A relative error in the odds makes no larger a one in ln(1 + odds). For odds t < 2^-22 that is
    t − t²/2 + t³/3 − t⁴/4, with the small terms good to 4u.
    """
    gaps, _, odds, relative = _shares(scores, careful)
    t = odds.high / SCALE
    small = t < 2.0**-22
    series = odds + Pair(odds.high * t * (-1 / 2 + t * (1 / 3 - t / 4)))
    logged = elementary.log(odds.scaled(1 / SCALE) + Pair(1.0)).scaled(SCALE)
    evidence = series.where(small, logged)
    error = evidence.high * relative
    error += np.where(small, odds.high * t * 2.0**-51, 2 * LOG_ERROR * SCALE)
    size = evidence - gaps.scaled(SCALE)
    gap_error = scores.error * np.maximum(SCALE, size.high / -LOWEST) + size.high * 2.0**-100
    nearest, decided = _unscale(size, error + gap_error * (gaps.high != 0))
    impossible = scores.logs.high == -np.inf
    if impossible.any():
        certain = impossible.sum(axis=0) == len(impossible) - 1
        nearest = np.where(impossible, np.inf, np.where(certain, -0.0, nearest))
        decided |= impossible & (relative > 0)
    return -nearest if len(nearest) > 1 else nearest, decided


def _unscale(value: Pair, error: Array) -> tuple[Array, Array]:
    """Round value / SCALE, for a positive value, without rounding a subnormal twice.

    Adding the smallest normal number to a subnormal one gives it the subnormals' spacing. That sum
    loses under 2^-104 of the number added, and _NEGLIGIBLE is over 2^-90 of it.
    """
    lift = 0.0
    if not value.high.min() > _SMALLEST_NORMAL * 2**30:
        lift = (value.high < _SMALLEST_NORMAL) * _SMALLEST_NORMAL
        lifted = ordered_sum(lift, value.high)
        value, error = Pair(lifted.high, lifted.low + value.low), error + _NEGLIGIBLE
    nearest, decided = nearest_doubles(value, error)
    return (nearest - lift) * (1 / SCALE), decided


def nearest_doubles(value: Pair, error: Array) -> tuple[Array, Array]:
    """Rounding is monotonic, so if both ends round alike, everything between them does.

    The error must have 2^-104 of the value to spare, for the rounding of low ± error.
    """
    below = value.high + (value.low - error)
    return below, below == value.high + (value.low + error)
