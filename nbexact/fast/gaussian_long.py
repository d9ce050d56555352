"""A Gaussian model's log scores in long integers, for rows beyond the range or length of Pairs.

A term takes about a microsecond, which is far less than it takes as a Fraction.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbexact.fast.pairs import PAIR_ERROR, Array, Pair, integer_ratios
from nbexact.fast.rounding import DEEPEST, Scores

BITS = 256
"""Scores are integers in units of 2^-BITS."""


class Ratios(NamedTuple):
    """Python integers: a numerator a class and feature, over a column of denominators."""

    above: Array
    below: Array

    def fractions(self) -> Array:
        return np.frompyfunc(Fraction, 2, 1)(*self)

    def differ(self, a: Array, b: Array) -> Array:
        return self.above[a] * self.below[b] != self.above[b] * self.below[a]


class LongScores:
    def __init__(self, priors: Sequence[Fraction], means: Ratios, variances: Ratios) -> None:
        self._priors, self._means, self._variances = priors, means, variances
        self.error = 3 * means.above.shape[1] + 5
        """A term is rounded once. A logarithm is within 2, and a variance's two are halved."""

    @cached_property
    def _peaks(self) -> Array:
        """ln(prior) − ½ Σ ln σ². A prior of 0 is taken for 1."""
        from nbexact.kernel.bounds import fixed_log

        log = np.frompyfunc(lambda base: fixed_log(base or 1, BITS), 1, 1)
        above, below = integer_ratios(np.array(self._priors))
        spreads = (log(self._variances.above) - log(self._variances.below)).sum(axis=1)
        return log(above) - log(below) - spreads // 2

    def of(self, rows: Array, classes: Array) -> Array:
        """Return the score of each row for its one class, or for the same class throughout."""
        top, bottom = integer_ratios(rows.astype(object))
        means, variances = self._means, self._variances
        distances = top * means.below[classes] - bottom * means.above[classes]
        above = distances * distances * (variances.below[classes] << BITS)
        below = bottom * bottom * (2 * means.below[classes] ** 2 * variances.above[classes])
        return self._peaks[classes] - (above // below).sum(axis=1)

    def gaps(self, rows: Array) -> Scores:
        """Return Scores whose top is 0."""
        is_possible = np.array(self._priors) > 0
        scores = np.array([self.of(rows, index) for index in range(len(is_possible))])
        gaps = np.clip(scores - scores[is_possible].max(axis=0), DEEPEST << BITS, 0)
        logs = Pair.of_ratio(gaps, 1 << BITS)
        rate = np.where(gaps == DEEPEST << BITS, 0.5, 2 * PAIR_ERROR)
        return Scores(logs, self.error / 2**BITS - rate * logs.high)
