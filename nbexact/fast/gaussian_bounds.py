"""A Gaussian model's log scores, with bounds: peak − Σ w · (x − μ)², where w is 1/2σ²."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from nbexact.fast.elementary import LOG_ERROR, log, log_of_fractions
from nbexact.fast.gaussian_long import LongScores, Ratios
from nbexact.fast.pairs import (
    PAIR_ERROR,
    Array,
    Pair,
    doubles,
    exact_sum,
    integer_ratios,
    total_error,
)
from nbexact.fast.quadratic import Quadratic
from nbexact.fast.rounding import Scores, Tier
from nbexact.fast.rows import Rows

_GREATEST_WEIGHT = 2.0**900


class GaussianBounds:
    """Tables have a row a class. Each μ is its nearest double plus a Pair, called its rest.

    That Pair and each w are good to u². Each w is within 2^±900, or else NaN, so underflow costs
    far less than the peak's error.
    """

    def __init__(
        self, priors: Sequence[Fraction], means: Ratios, variances: Ratios, features: Array
    ) -> None:
        above, below = means.above[:, features], means.below
        self.means, self._features = doubles(above, below), features
        top, bottom = integer_ratios(self.means)
        self._rests = Pair.of_ratio(above * bottom - top * below, below * bottom)
        weights = Pair.of_ratio(variances.below, 2 * variances.above[:, features])
        is_modest = (weights.high < _GREATEST_WEIGHT) & (weights.high > 1 / _GREATEST_WEIGHT)
        self._weights = weights = weights.where(is_modest, Pair(np.nan))
        self._long = LongScores(priors, means, variances)
        self._impossible = np.array(priors) == 0

        # σ²^−½ is √w, but for a factor that the classes share.
        halves, log_priors = log(weights).scaled(0.5), log_of_fractions(np.array(priors))
        self._peaks = (log_priors + halves.transposed().total())[:, None]
        size = (np.abs(halves.high).sum(axis=1) + np.abs(log_priors.high))[:, None]
        count, classes = len(features), len(priors)
        self.classes = classes
        self._peak_errors = (count + 2 + 3 * size) * LOG_ERROR + size * total_error(count)
        self._quadratic = Quadratic(features, self.means, self._rests, weights, self._peaks)

        careful = Tier(self.careful, value_cost=48 * classes, row_cost=24 * classes)
        self.for_labels = [Tier(self.rough, value_cost=8, row_cost=8 * classes), careful]
        self.for_probabilities = [Tier(self.split, value_cost=20, row_cost=32 * classes), careful]

    def rough(self, rows: Rows) -> Scores:
        return self._finished(*self._quadratic.rough(rows))

    def split(self, rows: Rows) -> Scores:
        return self._finished(*self._quadratic.split(rows))

    def careful(self, rows: Rows) -> Scores:
        """Work out S = Σ w · d² term by term, in Pairs, where d = x − μ.

        Two sums leave d off by under PAIR_ERROR · (|d| + 2|rest|), which moves d² by under
        PAIR_ERROR · (3d² + 4 · rest²). The two products add PAIR_ERROR · S each. So do the weight
        and the two differences that follow, together. Rows that overflow are done in long integers.
        """
        x = Pair.of_values(rows.T[self._features, None, :])
        distances = exact_sum(x.high, -self.means.T[:, :, None])
        if np.ndim(x.low):
            distances += Pair(x.low)
        distances -= self._rests.transposed()[:, :, None]
        sums = (distances * distances * self._weights.transposed()[:, :, None]).total()
        rate = 6 * PAIR_ERROR + total_error(len(self._features))
        rests = (self._weights.high * self._rests.high**2).sum(axis=1, keepdims=True)
        logs, errors = self._peaks - sums, rate * sums.high + 4 * PAIR_ERROR * rests
        scores = self._finished(logs, errors)
        overflowed = np.flatnonzero(~np.isfinite(scores.errors).all(axis=0))
        if len(overflowed):
            logs[:, overflowed], scores.errors[:, overflowed] = self._long.gaps(rows[overflowed])
        return scores

    def _finished(self, logs: Pair, errors: Array) -> Scores:
        """The hundredth to spare covers terms of second order, and the rounding of the bound."""
        logs.high[self._impossible] = -np.inf
        return Scores(logs, 1.01 * (errors + self._peak_errors))
