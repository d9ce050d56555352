"""From log scores with an error bound to the answers that the bound decides.

Arrays have the class as their first axis. Each function also returns which answers are decided.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nbexact.fast import elementary
from nbexact.fast.elementary import LOG_ERROR, LOWEST, SCALE
from nbexact.fast.pairs import PAIR_ERROR, ROUNDOFF, Array, Pair, doubles, ordered_sum
from nbexact.fast.rows import Rows

_SMALLEST_NORMAL = SCALE / 2**1022
DEEPEST = -(2**900)
_FAR = -790.0
"""A class with a gap below this is far."""
_NEGLIGIBLE = SCALE / 2**1000 / 2**110
"""Above any sum of far classes' shares, and far below the smallest double."""


class Scores(NamedTuple):
    """Log scores up to a constant a row; -inf is an impossible class, and NaN an unknown score.

    Each is right to within its error, with room for subtracting another. `errors` has a line a
    class, or one line that serves them all. A class's gap is its score less the row's greatest.
    A gap below DEEPEST may be given as that, with an error that decides only that it is far.
    """

    logs: Pair
    errors: Array

    @staticmethod
    def of_integers(scores: Array, errors: Array, bits: int, is_possible: Array) -> Scores:
        """Convert Python integers in units of 2^-bits, and their errors, so that the top is 0."""
        top = np.where(is_possible, scores, scores.min()).max(axis=0)
        gaps = np.clip(scores - top, DEEPEST << bits, 0)
        logs = Pair.of_ratio(gaps, 1 << bits)
        rate = np.where(gaps == DEEPEST << bits, 0.5, 2 * PAIR_ERROR)
        errors = 1.01 * doubles(errors, 1 << bits) + 2.0**-1000 - rate * logs.high
        return Scores(logs.where(is_possible, Pair(-np.inf)), errors)

    @staticmethod
    def joined(parts: list[Scores]) -> Scores:
        """Put the scores of several blocks of rows side by side."""
        if len(parts) == 1:
            return parts[0]
        lows = [part.logs.low for part in parts]
        high = np.hstack([part.logs.high for part in parts])
        logs = Pair(high, np.hstack(lows)) if np.ndim(lows[0]) else Pair(high)
        return Scores(logs, np.hstack([part.errors for part in parts]))


class Tier(NamedTuple):
    """A way to find Scores, with the room that it takes for each stored value and for each row."""

    scores: Callable[[Rows], Scores]
    value_cost: int
    row_cost: int


def contenders(scores: Scores) -> Array:
    """Mark the classes that may have the greatest score, and none if the row is in doubt.

    Rounding is monotonic, so rounding the ends of the bounds never rules a class out.
    """
    logs, errors = scores.logs.high, scores.errors
    if np.ndim(scores.logs.low):  # Leaders' highs cancel exactly. Other gaps are good to a few u.
        top = logs.max(axis=0)
        logs = logs - top + scores.logs.low
        errors = errors + np.abs(logs) * (3 * ROUNDOFF)
    floor = (logs - errors).max(axis=0)
    floor[np.isinf(floor)] = np.nan
    return logs + errors >= floor


class _Race:
    """The scores relative to each row's leader, which trades places with the first class."""

    def __init__(self, scores: Scores, careful: bool) -> None:
        logs, errors = scores
        top = logs.high.max(axis=0)
        if np.ndim(top):
            places = np.arange(logs.high.size).reshape(logs.high.shape)
            self._leaders = np.maximum((places * (logs.high == top)).max(axis=0), places[0])
        else:
            self._leaders = logs.high.argmax()
        logs = Pair(self.traded(logs.high), self.traded(logs.low))
        self.impossible = logs.high[1:] == -np.inf
        self.gaps = gaps = logs[1:] - logs[0]
        if len(errors) > 1:
            errors = self.traded(errors)
        first = errors[0]
        others = errors[1:] if len(errors) > 1 else errors
        self.gap_errors = first + others
        if not gaps.high.min() > LOWEST:  # A far class stays negligible, whatever its error.
            is_near = gaps.high + 1.01 * self.gap_errors >= _FAR
            first, others = first * is_near.any(axis=0), others * is_near
            gaps = gaps.where(gaps.high > LOWEST, Pair(LOWEST))
        self.shares = (elementary.careful_exp if careful else elementary.exp)(gaps)
        """SCALE · e^gap for each other class."""
        self.odds = self.shares.total()
        self.total = self.odds.scaled(1 / SCALE) + Pair(1.0)

        # The error must be so small that e^error − 1 < 1.001 · error, and the low parts must
        # barely upset the lead.
        error = 2 * np.maximum(first, others.max(axis=0))
        known = np.isfinite(top) & (error < 2.0**-10) & (gaps.high.max(axis=0) < 2.0**-10)
        own = elementary.CAREFUL_EXP_ERROR if careful else elementary.EXP_ERROR
        self.relative = np.where(known, 1.01 * (error + 2 * own), np.nan)[()]
        """The error of a ratio of shares or of their sums, the leader's too, but for _NEGLIGIBLE.

        It has room for some Pair operations.
        """

    def traded(self, values: Array) -> Array:
        """Swap each leader with the first class, in place."""
        if values.ndim == 1:
            values[0], values[self._leaders] = values[self._leaders], values[0]
            return values
        flat, first = values.reshape(-1), values[0].copy()
        flat[: first.size] = flat.take(self._leaders)
        flat[self._leaders] = first
        return flat.reshape(values.shape)

    def rounded(self, leader: tuple[Array, Array], others: tuple[Array, Array]) -> list[Array]:
        return [
            self.traded(np.concatenate([a[None], b])) for a, b in zip(leader, others, strict=True)
        ]


def probabilities(scores: Scores, careful: bool) -> list[Array]:
    """The leader has 1 / (1 + odds), and each other class its share times that."""
    race = _Race(scores, careful)
    leader = race.total.reciprocal()
    others = race.shares * leader
    return race.rounded(
        nearest_doubles(leader, leader.high * race.relative),
        _unscale(others, others.high * race.relative),
    )


def log_probabilities(scores: Scores, careful: bool) -> list[Array]:
    """The leader has −ln(1 + odds), and each other class its gap plus that.

    A relative error in the odds makes no larger a one in ln(1 + odds). For odds t < 2^-22 that is
    t − t²/2 + t³/3 − t⁴/4, where doubles give the last three terms to within 4u · t².
    """
    race = _Race(scores, careful)
    odds, t = race.odds, race.odds.high / SCALE
    small = t < 2.0**-22
    series = odds + Pair(odds.high * t * (-1 / 2 + t * (1 / 3 - t / 4)))
    evidence = series.where(small, elementary.log(race.total).scaled(SCALE))
    error = evidence.high * race.relative
    error += np.where(small, odds.high * t * 2.0**-51, 2 * LOG_ERROR * SCALE)
    leader, leader_decided = _unscale(evidence, error)
    leader = np.where(race.impossible.all(axis=0), 0.0, -leader)

    logs = race.gaps - evidence.scaled(1 / SCALE)
    error = error / SCALE + race.gap_errors - logs.high * 2.0**-100
    others, decided = nearest_doubles(logs, error)
    others[race.impossible] = -np.inf
    decided |= race.impossible & (race.relative > 0)
    return race.rounded((leader, leader_decided), (others, decided))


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
