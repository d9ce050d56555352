"""The Gaussian model: log score = peak − Σ w · (x − μ)², where w is 1/2σ².

Multiplied out, that is linear in x and x². Each feature is first centred and scaled, so that little
cancels. Where too much does, as when a feature is constant in one class, `careful` takes over.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbexact.fast.elementary import LOG_ERROR, log
from nbexact.fast.estimates import log_or_zero
from nbexact.fast.linear import Linear
from nbexact.fast.pairs import (
    PAIR_ERROR,
    ROUNDOFF,
    Array,
    Pair,
    doubles,
    exact_sum,
    integer_ratios,
    total_error,
)
from nbexact.fast.rounding import Scores
from nbexact.fast.rows import Rows, as_doubles, distinct, largest
from nbexact.kernel import models
from nbexact.kernel.posterior import compare
from nbexact.kernel.score import Score


class Ratios(NamedTuple):
    """Python integers: a numerator a class and feature, over a column of denominators."""

    above: Array
    below: Array

    def fractions(self) -> Array:
        return np.frompyfunc(Fraction, 2, 1)(*self)

    def differ(self, a: Array, b: Array) -> Array:
        return self.above[a] * self.below[b] != self.above[b] * self.below[a]


class Gaussian:
    def __init__(self, priors: Sequence[Fraction], means: Ratios, variances: Ratios) -> None:
        self.classes, self.row_size = means.above.shape
        self._priors, self._means, self._variances = priors, means, variances

    @cached_property
    def _kernel(self) -> models.Gaussian:
        return models.Gaussian(self._priors, self._means.fractions(), self._variances.fractions())

    def scores(self, row: models.SparseRow) -> list[Score]:
        return self._kernel.scores([row.get(feature, 0) for feature in range(self.row_size)])

    def compare(self, rows: Rows, a: int, b: int) -> Array:
        """Return the sign of score a − score b, from the features in which the two differ."""
        features = self._means.differ(a, b) | self._variances.differ(a, b)
        tables = (
            Ratios(above[[a, b]][:, features], below[[a, b]])
            for above, below in (self._means, self._variances)
        )
        both = Gaussian([self._priors[a], self._priors[b]], *tables)
        different, places = distinct(rows[:, features])
        return np.array([compare(*both.scores(row)) for row in different])[places]

    @cached_property
    def bounds(self) -> "GaussianBounds":
        with np.errstate(all="ignore"):
            return GaussianBounds(Pair.of(np.array(self._priors)), self._means, self._variances)


class GaussianBounds:
    """Tables have a row a feature. S is Σ w · (x − μ)², and `offset` the greatest Σ w · μ²."""

    def __init__(self, priors: Pair, means: Ratios, variances: Ratios) -> None:
        """Each μ and w is good to u², and w is from 1/2 to 2^200, so underflow does no harm."""
        differ = (means.differ(slice(None), 0) | variances.differ(slice(None), 0)).any(axis=0)
        self._features = (
            np.flatnonzero(differ) if differ.any() else np.arange(1)
        )  # The rest cancel.
        count, above, below = len(self._features), means.above[:, self._features], means.below
        weights = Pair.of_ratio(variances.below, 2 * variances.above[:, self._features])
        narrowest = weights.high.argmax(axis=0)
        centres = doubles(above[narrowest, np.arange(count)], below[narrowest, 0])
        top, bottom = integer_ratios(centres)
        scales = np.ldexp(1.0, np.frexp(weights.high.min(axis=0))[1] // 2)
        centred = Pair.of_ratio(above * bottom - top * below, below * bottom)
        weights = weights.scaled(scales**-2.0).transposed()
        self._weights = weights = weights.where(weights.high < 2.0**200, Pair(np.nan))
        self._means = centred.scaled(scales).transposed()
        self._centres, self._scales = centres[:, None], scales[:, None]
        self._impossible, self.row_cost = priors.high == 0, 12 * count

        # σ²^−½ is √w, but for a factor that the classes share.
        halves, log_priors = log(weights).scaled(0.5), log_or_zero(priors)
        self._peaks = log_priors + halves.total()
        self._peak = np.abs(halves.high).sum(axis=0).max() + largest(log_priors.high)
        self._peak_error = (count + 2 + 2 * self._peak) * LOG_ERROR + self._peak * total_error(
            count
        )

        slopes = weights * self._means
        offsets = (slopes * self._means).total()
        self._terms = terms = Pair.joined([slopes.scaled(2), weights.scaled(-1)])
        self._bias, self._offset = self._peaks - offsets, largest(offsets.high)
        offset_error = self._offset * (4 * PAIR_ERROR + total_error(count))
        self._linear = Linear(
            terms[:, 1:] - terms[:, :1],
            self._bias[1:] - self._bias[0],
            weight_error=6 * PAIR_ERROR * largest(terms.high),
            bias_error=3 * self._peak_error + 2 * offset_error,
        )

    def rough(self, rows: Rows) -> Scores:
        """A term is rounded five times at most before the sum.

        The terms' magnitudes add up to Σ w · (|x| + |μ|)², which is at most 2S + 8 · offset.
        """
        x = self._columns(rows) - self._centres
        x *= self._scales
        logs = self._terms.high.T @ np.concatenate([x, x * x]) + self._bias.high[:, None]
        logs += 0 * logs  # An overflow must not pass for an impossible class.
        rate = (2 * len(x) + 8) * ROUNDOFF
        return self._scores(Pair(logs), 2 * rate, rate * (8 * self._offset + self._peak))

    def split(self, rows: Rows) -> Scores:
        """A square is off by PAIR_ERROR, the one Pair operation that `Linear.split` has spare."""
        if self._linear.greatest > 2**20:  # It would decide no more than `rough` does.
            logs, error, slope = self.rough(rows)
            return Scores(Pair(logs.high, np.zeros_like(logs.high)), error, slope)
        x = self._centred(rows)
        both = Pair.joined([x, x * x]).transposed()
        scores = self._linear.split(both.high, both.low)
        scores.logs.high[self._impossible] = -np.inf
        return scores

    def careful(self, rows: Rows) -> Scores:
        """Work out S term by term, in Pairs.

        d = x − μ is off by under PAIR_ERROR · (|d| + 2|μ|) / 2. By Cauchy–Schwarz that moves S by
        under PAIR_ERROR · (S + 2√(S · offset)), and 2√S ≤ S/32 + 32. The two products and two
        differences that follow add PAIR_ERROR · S each.
        """
        distances = self._centred(rows)[:, None, :] - self._means[:, :, None]
        sums = (distances * distances * self._weights[:, :, None]).total()
        root = PAIR_ERROR * self._offset**0.5
        rate = 8 * PAIR_ERROR + total_error(len(self._features)) + root / 32
        return self._scores(self._peaks[:, None] - sums, rate, 32 * root)

    def careful_terms(self, rows: Rows) -> int:
        return len(self._features)

    def _columns(self, rows: Rows) -> Array:
        """Return a row a feature, laid out so that numpy's inner loops are long."""
        if len(self._features) > len(rows):
            return as_doubles(rows.take(self._features, axis=1).T)
        return as_doubles(np.ascontiguousarray(rows.T)[self._features])

    def _centred(self, rows: Rows) -> Pair:
        return exact_sum(self._columns(rows), -self._centres).scaled(self._scales)

    def _scores(self, logs: Pair, rate: float, fixed: float) -> Scores:
        """Each score, the top included, is off by rate · S + fixed, and S = peak − top + |gap|."""
        logs.high[self._impossible] = -np.inf
        reach = self._peak + np.abs(logs.high.max(axis=0))
        return Scores(logs, 2.02 * (rate * reach + fixed + 2 * self._peak_error), 1.01 * rate)
