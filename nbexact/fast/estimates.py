"""A table of smoothed estimates: as Fractions for the kernel, and as logarithms for the rest."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial
from math import prod
from typing import Any

import numpy as np

from nbexact.fast.elementary import LOG_ERROR, log
from nbexact.fast.pairs import Array, Pair
from nbexact.fast.rounding import nearest_doubles
from nbexact.fast.rows import BLOCK, in_threads, largest
from nbexact.fast.tally import BITS, Tally
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import ONE


class Estimates:
    """θ[class][feature] = (count + alphas[kind]) / totals[class, kind], by the feature's kind.

    Counts are not negative. Totals are positive, and may be one column that serves all kinds.
    """

    def __init__(self, counts: Tally, alphas: Array, totals: Array, kinds: Array) -> None:
        self._counts, self._alphas, self._totals, self._kinds = counts, alphas, totals, kinds
        self.shape = len(totals), len(kinds)
        self.theta: Any = [_Lazy(partial(self._exact, index)) for index in range(len(totals))]

    def _exact(self, index: int, feature: int) -> Fraction:
        digits, kind = self._counts.digits, self._kinds[feature]
        lowest = min(0, *digits)
        count = sum(d.item(index, feature) << BITS * (p - lowest) for p, d in digits.items())
        total = self._totals[index, kind % self._totals.shape[1]]
        return Fraction((Fraction(count, 1 << -BITS * lowest) + self._alphas[kind]) / total)

    def may_differ(self, a: int, b: int, features: Array) -> Array:
        unequal = [d[a, features] != d[b, features] for d in self._counts.digits.values()]
        return np.any(unequal, axis=0) | (self._totals[a] != self._totals[b]).any()

    def levels(self, index: int, features: Array) -> tuple[list[Fraction], Array]:
        """Return a class's estimates with few repeats, and where each feature's is among them."""
        counts = [digit[index, features] for digit in self._counts.digits.values()]
        keys = np.stack([*counts, self._kinds[features]])
        order = np.lexsort(keys)
        fresh = np.diff(keys[:, order], prepend=-1 << 62).any(axis=0)
        places = np.empty_like(order)
        places[order] = np.cumsum(fresh) - 1
        return [self.theta[index][feature] for feature in features[order[fresh]].tolist()], places

    @cached_property
    def _shared(self) -> tuple[Pair, Pair, Pair]:
        """Most counts are small whole numbers, whose logarithms are worked out once."""
        alphas = Pair.of(self._alphas)
        common = log_or_zero(
            Pair(np.arange(1.0 + min(prod(self.shape) // 32, 1 << 16))) + alphas[0]
        )
        return alphas, common, log(Pair.of(self._totals))

    def logs(self, features: slice) -> tuple[Pair, Array, float]:
        """Return ln θ, where θ is zero, and a bound on the error. A zero's logarithm is finite.

        Besides its own error, a logarithm inherits under LOG_ERROR / 2 from its argument.
        """
        alphas, common, totals = self._shared
        kinds = self._kinds[features]
        counts = self._counts.map(lambda digit: digit[:, features]).pair()
        index = np.fmin(counts.high, len(common.high) - 1).astype(np.intp)
        above = Pair(common.high.take(index), common.low.take(index))
        rare = np.nonzero((index != counts.high) | (counts.low != 0) | (kinds != 0))
        above[rare] = log_or_zero(counts[rare] + alphas[kinds[rare[1]]])
        below = totals[:, kinds] if totals.high.shape[1] > 1 else totals
        zeros = (counts.high == 0) & (counts.low == 0) & (alphas.high == 0)[kinds]
        error = LOG_ERROR * (3 + 1.25 * (largest(above.high) + largest(below.high)))
        return above - below, zeros, error

    def pieces(self) -> list[slice]:
        classes, width = self.shape
        step = max(1, BLOCK // 32 // classes)
        return [slice(start, start + step) for start in range(0, width, step)]

    def rounded_logs(self) -> Array:
        """Return the doubles nearest to ln θ."""

        def piece(features: slice) -> Array:
            logs, zeros, error = self.logs(features)
            nearest, decided = nearest_doubles(logs, 2 * error)
            for index, feature in np.argwhere(~decided & ~zeros).tolist():
                nearest[index, feature] = nearest_log(self.theta[index][features.start + feature])
            return np.where(zeros, -np.inf, nearest)

        return np.hstack(list(in_threads(piece, self.pieces())))


class _Lazy(dict[int, Fraction]):
    def __init__(self, compute: Callable[[int], Fraction]) -> None:
        self._compute = compute

    def __missing__(self, key: int) -> Fraction:
        return self.setdefault(key, self._compute(key))


def log_or_zero(values: Pair) -> Pair:
    """Take logarithms, with 0 standing in for that of zero."""
    return log(values.where((values.high != 0) | (values.low != 0), Pair(1.0)))


def nearest_log(value: Fraction) -> float:
    """Return the double nearest to a logarithm, which the kernel gives for probabilities."""
    if value > 1:
        return -nearest_log(1 / value)
    return Posterior([ONE.times([(value, 1)]), ONE.times([(1 - value, 1)])]).log_double(0)
