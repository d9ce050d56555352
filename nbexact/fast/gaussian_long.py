"""A Gaussian model's log scores in long integers, for rows beyond the range or length of Pairs.

A term takes about a microsecond, which is far less than it takes as a Fraction.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbexact.fast.pairs import Array, integer_ratios
from nbexact.fast.rounding import Scores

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
        self._error = 3 * means.above.shape[1] + 5
        """A term is rounded once. A logarithm is within 2, and a variance's two are halved."""

    @cached_property
    def _peaks(self) -> Array:
        """ln(prior) − ½ Σ ln σ². A prior of 0 is taken for 1."""
        from nbexact.kernel.bounds import fixed_log

        log = np.frompyfunc(lambda base: fixed_log(base or 1, BITS), 1, 1)
        above, below = integer_ratios(np.array(self._priors))
        spreads = (log(self._variances.above) - log(self._variances.below)).sum(axis=1)
        return log(above) - log(below) - spreads // 2

    def _of(self, rows: Array, index: int) -> Array:
        top, bottom = integer_ratios(rows.astype(object))
        means, variances = self._means, self._variances
        distances = top * means.below[index] - bottom * means.above[index]
        above = distances * distances * (variances.below[index] << BITS)
        below = bottom * bottom * (2 * means.below[index] ** 2 * variances.above[index])
        return self._peaks[index] - (above // below).sum(axis=1)

    def gaps(self, rows: Array) -> Scores:
        is_possible = (np.array(self._priors) > 0)[:, None]
        scores = np.array([self._of(rows, index) for index in range(len(is_possible))])
        return Scores.of_integers(scores, np.array(self._error, object), BITS, is_possible)
