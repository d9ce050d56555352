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
from nbexact.fast.pairs import PAIR_ERROR, ROUNDOFF, Array, Pair, doubles, exact_sum, total_error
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


class _Logs(NamedTuple):
    features: Array
    """Those in which the classes differ. The others cancel."""
    centres: Array
    scales: Array
    means: Pair
    weights: Pair
    """These and the means have a row a feature, and are centred and scaled."""
    peaks: Pair
    greatest_peak: float
    peak_error: float
    offset: float
    """The greatest Σ w · μ² of a class."""
    terms: Array
    bias: Array
    """These two give the log scores from x and x², in plain doubles."""
    linear: Linear


class Gaussian:
    def __init__(self, priors: Sequence[Fraction], means: Ratios, variances: Ratios) -> None:
        self.classes, self.row_size = means.above.shape
        self._priors, self._means, self._variances = priors, means, variances
        self._impossible = np.array([not prior for prior in priors])
        self.split_cost, self.closer_cost = 12 * self.row_size, 16 * means.above.size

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
    def _logs(self) -> _Logs:
        """Means and weights are good to u², and within 2^±200 or NaN, so no product underflows."""
        every = slice(None)
        differ = (self._means.differ(every, 0) | self._variances.differ(every, 0)).any(axis=0)
        features = np.flatnonzero(differ) if differ.any() else np.arange(1)
        above, below = self._means.above[:, features], self._means.below
        weights = Pair.of_ratio(self._variances.below, 2 * self._variances.above[:, features])
        narrowest = weights.high.argmax(axis=0)
        centres = doubles(above[narrowest, np.arange(len(features))], below[narrowest, 0])
        top, bottom = np.frompyfunc(float.as_integer_ratio, 1, 2)(centres)
        means = Pair.of_ratio(above * bottom - top * below, below * bottom)
        scales = np.ldexp(1.0, np.frexp(weights.high.min(axis=0))[1] // 2)
        means = means.scaled(scales).transposed()
        weights = weights.scaled(scales**-2.0).transposed()
        weights = weights.where(weights.high < 2.0**200, Pair(np.nan))

        # σ²^−½ is √w, but for a factor that the classes share.
        halves, priors = log(weights).scaled(0.5), log_or_zero(Pair.of(np.array(self._priors)))
        peaks, count = priors + halves.total(), len(features)
        size = np.abs(halves.high).sum(axis=0).max() + largest(priors.high)
        peak_error = (count + 2) * LOG_ERROR + size * (2 * LOG_ERROR + total_error(count))

        slopes = weights * means
        offsets = (slopes * means).total()
        terms = Pair.joined([slopes.scaled(2), weights.scaled(-1)])
        bias, offset = peaks - offsets, largest(offsets.high)
        linear = Linear(
            terms[:, 1:] - terms[:, :1],
            bias[1:] - bias[0],
            weight_error=6 * PAIR_ERROR * largest(terms.high),
            bias_error=3 * peak_error + 2 * offset * (4 * PAIR_ERROR + total_error(count)),
        )
        centres, scales = centres[:, None], scales[:, None]
        return _Logs(
            features,
            centres,
            scales,
            means,
            weights,
            peaks,
            largest(peaks.high),
            peak_error,
            offset,
            terms.high,
            bias.high[:, None],
            linear,
        )

    def prepare(self) -> None:
        with np.errstate(all="ignore"):
            _ = self._logs

    def _columns(self, rows: Rows) -> Array:
        """Return a row a feature, laid out so that numpy's inner loops are long."""
        if self.row_size > len(rows):
            return as_doubles(rows.take(self._logs.features, axis=1).T)
        return as_doubles(np.ascontiguousarray(rows.T)[self._logs.features])

    def _centred(self, rows: Rows) -> Pair:
        return exact_sum(self._columns(rows), -self._logs.centres).scaled(self._logs.scales)

    def rough(self, rows: Rows) -> Scores:
        """With S = Σ w · (x − μ)², the terms' magnitudes sum to Σ w · (|x| + |μ|)² ≤ 2S + 8 · offset.

        Each is rounded at most five times before the sum.
        """
        logs = self._logs
        x = self._columns(rows) - logs.centres
        x *= logs.scales
        scores = logs.terms.T @ np.concatenate([x, x * x]) + logs.bias
        scores += 0 * scores  # An overflow must not pass for an impossible class.
        rate = (2 * len(x) + 8) * ROUNDOFF
        return self._bounded(Pair(scores), 2 * rate, rate * (8 * logs.offset + logs.greatest_peak))

    def split(self, rows: Rows) -> Scores:
        """A square is off by PAIR_ERROR, the one Pair operation that `Linear.split` has spare."""
        if self._logs.linear.greatest > 2**20:  # No use. But such scores are mostly far apart.
            logs, error, slope = self.rough(rows)
            return Scores(Pair(logs.high, np.zeros_like(logs.high)), error, slope)
        x = self._centred(rows)
        both = Pair.joined([x, x * x]).transposed()
        scores = self._logs.linear.split(both.high, both.low)
        scores.logs.high[self._impossible] = -np.inf
        return scores

    def careful(self, rows: Rows) -> Scores:
        """Work out S = Σ w · d² in Pairs, where d = x − μ.

        d is off by under PAIR_ERROR · (|d| + 2|μ|) / 2, which by Cauchy–Schwarz moves S by under
        PAIR_ERROR · (S + 2√(S · offset)), and 2√S ≤ S/32 + 32. The products and the last
        difference add a few PAIR_ERROR · S.
        """
        logs = self._logs
        distances = self._centred(rows)[:, None, :] - logs.means[:, :, None]
        sums = (distances * distances * logs.weights[:, :, None]).total()
        root = PAIR_ERROR * logs.offset**0.5
        rate = 8 * PAIR_ERROR + total_error(len(logs.features)) + root / 32
        return self._bounded(logs.peaks[:, None] - sums, rate, 32 * root)

    closer = careful

    def careful_cost(self, rows: Rows) -> int:
        return self.classes * self.row_size

    def _bounded(self, scores: Pair, rate: float, fixed: float) -> Scores:
        """Each score is off by rate · S + fixed, where S = peak − top + |gap|, and so is the top."""
        scores.high[self._impossible] = -np.inf
        reach = self._logs.greatest_peak + np.abs(scores.high.max(axis=0))
        error = 2.02 * (rate * reach + fixed + 2 * self._logs.peak_error)
        return Scores(scores, error, 1.01 * rate)
