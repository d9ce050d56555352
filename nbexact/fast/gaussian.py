"""The Gaussian model: log score = peak − Σ w · (x − μ)², where w is 1/2σ².

Multiplied out, that is linear in x and x². Each feature is first centred and scaled, so that little
cancels. Where too much does, as when a feature is constant in one class, `careful` takes over.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbexact.fast.elementary import LOG_ERROR, LOWEST, log
from nbexact.fast.estimates import log_or_zero
from nbexact.fast.linear import Linear
from nbexact.fast.pairs import PAIR_ERROR, Array, Pair, doubles, exact_sum, total_error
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
    peak_error: float
    offset: float
    """The greatest Σ w · μ² of a class."""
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
        centres = np.nan_to_num(doubles(above[0], below[0]))
        top, bottom = np.frompyfunc(float.as_integer_ratio, 1, 2)(centres)
        means = Pair.of_ratio(above * bottom - top * below, below * bottom)
        weights = Pair.of_ratio(self._variances.below, 2 * self._variances.above[:, features])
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
        return _Logs(features, centres, scales, means, weights, peaks, peak_error, offset, linear)

    def prepare(self) -> None:
        with np.errstate(all="ignore"):
            _ = self._logs

    def _columns(self, rows: Rows) -> Array:
        return as_doubles(np.ascontiguousarray(rows.T)[self._logs.features])

    def _centred(self, rows: Rows) -> Pair:
        return exact_sum(self._columns(rows), -self._logs.centres).scaled(self._logs.scales)

    def rough(self, rows: Rows) -> Scores:
        """A square is off by 3u, which is within the twofold bound."""
        x = self._columns(rows) - self._logs.centres
        x *= self._logs.scales
        logs, error = self._logs.linear.rough(np.concatenate([x, x * x]).T)
        return self._marked(logs, 2 * error)

    def split(self, rows: Rows) -> Scores:
        """A square is off by PAIR_ERROR, the one Pair operation that `Linear.split` has spare."""
        x = self._centred(rows)
        both = Pair.joined([x, x * x]).transposed()
        return self._marked(*self._logs.linear.split(both.high, both.low))

    def careful(self, rows: Rows) -> Scores:
        """Work out S = Σ w · d² in Pairs, where d = x − μ.

        d is off by under PAIR_ERROR · (|d| + 2|μ|) / 2, which by Cauchy–Schwarz moves S by under
        PAIR_ERROR · (S + 2√(S · offset)). The products and sums add a few PAIR_ERROR · S. No S with
        a gap above LOWEST exceeds `reach`, and beyond it the error grows no faster than the gap.
        """
        logs = self._logs
        distances = self._centred(rows)[:, None, :] - logs.means[:, :, None]
        sums = (distances * distances * logs.weights[:, :, None]).total()
        scores = self._marked(logs.peaks[:, None] - sums, 0.0).logs
        reach = largest(logs.peaks.high) + np.abs(scores.high.max(axis=0)) - LOWEST
        error = reach * (8 * PAIR_ERROR + total_error(len(logs.features)))
        error += 2 * PAIR_ERROR * np.sqrt(reach * logs.offset) + 2 * logs.peak_error
        return Scores(scores, 2.02 * error)

    closer = careful

    def careful_cost(self, rows: Rows) -> int:
        return self.classes * self.row_size

    def _marked(self, logs: Pair, error: Array) -> Scores:
        logs.high[self._impossible] = -np.inf
        return Scores(logs, error)
