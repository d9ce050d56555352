"""A table of smoothed estimates: as Fractions for the kernel, and as logarithms for the rest."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from math import prod
from operator import add

import numpy as np

from nbexact.fast.blocks import in_threads, pieces
from nbexact.fast.elementary import LOG_ERROR, floating, log_of_fractions, log_or_zero
from nbexact.fast.pairs import PAIR_ERROR, Array, Pair, largest, shifted
from nbexact.fast.rounding import nearest_doubles
from nbexact.fast.tally import Tally
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import ONE

_MODEST_EXPONENT = 800


@dataclass
class Estimates:
    """θ[class][feature] = (count + alphas[kind]) / totals[class, kind], by the feature's kind.

    Totals are positive, and may be one column that serves all kinds.
    """

    counts: Tally
    alphas: Array
    totals: Array
    kinds: Array
    out_of: Tally | None = None
    """If given, θ is made from this less the count. That is only ever worked out in pieces."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.counts.shape

    def columns(self, piece: slice) -> Tally:
        counts = self.counts.columns(piece)
        return self.out_of.columns(piece) - counts if self.out_of else counts

    def has_negative(self) -> bool:
        """Whether a count is negative. Nothing else may be asked of such a table."""
        if not self.out_of:
            return self.counts.has_negative()
        return any(self.columns(piece).has_negative() for piece in pieces(self.shape))

    def levels(self, classes: Array, features: Array) -> tuple[list[Fraction], Array]:
        """Return these cells' estimates with few repeats, and where each cell's is among them."""
        counts = self.counts.cells(classes, features)
        if self.out_of:
            counts = self.out_of.cells(classes, features) - counts
        kinds = self.kinds[features]
        keys = np.stack([*counts.digits.values(), kinds, self._first_with_totals[classes]])
        order = np.lexsort(keys)
        fresh = np.diff(keys[:, order], prepend=-1 << 62).any(axis=0)
        places = np.empty_like(order)
        places[order] = np.cumsum(fresh) - 1
        chosen = order[fresh]
        above = counts.map(lambda digit: digit[chosen]).fractions() + self.alphas[kinds[chosen]]
        below = self.totals[classes[chosen], kinds[chosen] % self.totals.shape[1]]
        return list(above / below), places

    def exact(self, features: Iterable[int]) -> list[dict[int, Fraction]]:
        """Return a table for the kernel, which holds at least these features."""
        missing = [feature for feature in features if feature not in self._known[-1]]
        if missing:
            classes, columns = np.indices((len(self._known), len(missing))).reshape(2, -1)
            levels, places = self.levels(classes, np.array(missing)[columns])
            table = np.array(levels)[places].reshape(-1, len(missing))
            for known, own in zip(self._known, table, strict=True):
                known.update(zip(missing, own, strict=True))
        return self._known

    @cached_property
    def _known(self) -> list[dict[int, Fraction]]:
        return [{} for _ in self.totals]

    @cached_property
    def _first_with_totals(self) -> Array:
        return first_equal(map(tuple, self.totals))

    def first_alike(self, keys: Iterable[Hashable]) -> Array:
        """For each class, find the first that has the same key, totals and counts."""
        firsts = first_equal(zip(keys, self._first_with_totals, strict=True))
        for piece in pieces(self.shape):
            if len(set(firsts)) == len(firsts):
                break
            digits = np.hstack(list(self.columns(piece).carried().digits.values()))
            firsts = first_equal(zip(firsts, map(np.ndarray.tobytes, digits), strict=True))
        return firsts

    def logs(self, piece: slice) -> tuple[Pair, Array, float]:
        """Return ln θ, where θ is zero, and a bound on the error. A zero's logarithm is finite.

        Besides their own errors, the logarithms inherit PAIR_ERROR from each sum in the numerator.
        """
        counts, kinds = self.columns(piece), self.kinds[piece]
        if any(digit.min() < 0 or digit.max() >> 53 for digit in counts.digits.values()):
            counts = counts.carried()
        whole = counts.digits.get(0, np.zeros(counts.shape, np.int64))
        is_other = reduce(np.logical_or, (d for e, d in counts.digits.items() if e), False)
        index = np.minimum(whole, len(self._common.high) - 1)
        above = Pair(self._common.high.take(index), self._common.low.take(index))
        rare = np.flatnonzero((index != whole) | is_other | (kinds != 0))
        if len(rare):
            logs = self._smoothed_logs(counts.map(lambda d: d.take(rare)), kinds[rare % len(kinds)])
            above.high.put(rare, logs.high)
            above.low.put(rare, logs.low)
        below = self._total_logs[:, kinds] if self.totals.shape[1] > 1 else self._total_logs
        zeros = (whole == 0) & ~np.asarray(is_other) & (self._alphas[0].high == 0)[kinds]
        error = LOG_ERROR * (3 + 1.25 * (largest(above.high) + largest(below.high)))
        return above - below, zeros, error + len(counts.digits) * PAIR_ERROR

    def _smoothed_logs(self, counts: Tally, kinds: Array) -> Pair:
        """Return ln(count + α), from digits that are doubles and not negative.

        If some terms could be beyond doubles, each sum is scaled by the exponent of its top term.
        A term that then underflows is under 2^-900 of the sum.
        """
        alphas, alpha_twos = self._alphas[0][kinds], self._alphas[1][kinds]
        terms = [(digit.astype(float), exponent) for exponent, digit in counts.digits.items()]
        twos: Array = 0
        if max(largest(self._alphas[1]), *map(abs, counts.digits)) > _MODEST_EXPONENT:
            used = (np.where(v, e, -(2**30)) for v, e in [*terms, (alphas.high, alpha_twos)])
            twos = reduce(np.maximum, used)
        start = Pair(
            shifted(alphas.high, alpha_twos - twos), shifted(alphas.low, alpha_twos - twos)
        )
        parts = (Pair(shifted(digit, exponent - twos)) for digit, exponent in terms)
        return log_or_zero(reduce(add, parts, start), twos)

    @cached_property
    def _alphas(self) -> tuple[Pair, Array]:
        return floating(self.alphas)

    @cached_property
    def _common(self) -> Pair:
        """Most counts are small whole numbers, whose logarithms are worked out once."""
        counts = np.arange(1 + min(prod(self.counts.shape) // 32, 1 << 16))
        return self._smoothed_logs(Tally({0: counts}), np.zeros_like(counts))

    @cached_property
    def _total_logs(self) -> Pair:
        return log_of_fractions(self.totals)

    def rounded_logs(self) -> Array:
        """Return the doubles nearest to ln θ."""

        def rounded(piece: slice) -> Array:
            logs, zeros, error = self.logs(piece)
            nearest, decided = nearest_doubles(logs, 2 * error)
            classes, features = np.nonzero(~decided & ~zeros)
            if len(classes):
                levels, places = self.levels(classes, piece.start + features)
                nearest[classes, features] = np.array([*map(nearest_log, levels)])[places]
            return np.where(zeros, -np.inf, nearest)

        return np.hstack(list(in_threads(rounded, pieces(self.shape))))


def first_equal(keys: Iterable[Hashable]) -> Array:
    """For each key, return the index of the first that equals it."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, index) for index, key in enumerate(keys)])


def nearest_log(value: Fraction) -> float:
    """Return the double nearest to a logarithm, which the kernel gives for probabilities."""
    if value > 1:
        return -nearest_log(1 / value)
    return Posterior([ONE.times([(value, 1)]), ONE.times([(1 - value, 1)])]).log_double(0)
