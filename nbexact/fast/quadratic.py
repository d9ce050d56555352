"""Scores of the form peak − Σ w · (x − μ)², by matrix products.

With z = x − centre and m = μ − centre, that is bias + Σ 2wm · z − Σ w · z², where the bias is the
peak less the offset, Σ w · m². A feature's centre is the mean of its narrowest class. So if that
class is constant, and w is vast, its terms are exactly zero at the constant. Classes whose means
are far from the centre get another column, with another centre, and weight 0 in the first.

Errors are worked out for each class and row. A class that is far behind may have a large one.
"""

from functools import cached_property

import numpy as np

from nbexact.fast.pairs import PAIR_ERROR, ROUNDOFF, Array, Pair, exact_sum, total_error
from nbexact.fast.rows import Rows

_MOST_CENTRES, _NEAR = 3, 2**9
_SHORT_ROW = 50
"""numpy loops slowly over shorter rows, so they are laid out by column."""
_GRID, _COARSE_GRID, _SLICE = 1 / 2**28, 1 / 2**14, 1 / 2**10
_REACH = 2**53 * _GRID * _SLICE
_ROUNDER = 1.5 * 2**52
"""Adding this many units rounds a number below 2^51 units to whole units."""


class Quadratic:
    """The arguments have a row a class. A mean is `means` + `rests`, as in `GaussianBounds`."""

    def __init__(
        self, features: Array, means: Array, rests: Pair, weights: Pair, peaks: Pair
    ) -> None:
        sources, self._centres, members = _columns(means, weights.high)
        self._features, self._count = features[sources], len(features)
        self._weights = weights = weights[:, sources].where(members, Pair(0.0))
        centred = exact_sum(means[:, sources], -self._centres) + rests[:, sources]
        self._slopes = (weights * centred).scaled(2)
        offsets = (self._slopes * centred).scaled(0.5).transposed().total()[:, None]
        self._bias, self._offsets, self._peaks = peaks - offsets, offsets.high, np.abs(peaks.high)
        self._table_rate = 16 * PAIR_ERROR + total_error(len(sources))
        """The error of the tables and of a few Pair sums, relative to the terms' magnitudes."""

        # In a column's unit, a power of two, each of its members' weights is at least 1.
        least = np.where(members, weights.high, np.inf).min(axis=0)
        self._units = np.ldexp(1.0, 1 - (np.frexp(least)[1] + 1) // 2)
        is_remote = np.abs(self._centres) > 2**21 * self._units
        self._origins = self._centres * is_remote if is_remote.any() else None
        self._local_centres = self._centres * ~is_remote

    def _values(self, rows: Rows) -> Pair:
        is_in_order = rows.shape[1] == self._count == len(self._features)
        return Pair.of_values(rows if is_in_order else rows.take(self._features, axis=1))

    def rough(self, rows: Rows) -> tuple[Pair, Array]:
        """A term is rounded six times at most before the sum.

        The terms' magnitudes add up to Σ w · (|z| + |m|)², at most 2 · (Σ w · z² + offset).
        """
        x = self._values(rows)
        z = x.high - self._centres
        if np.ndim(x.low):
            z += x.low
        logs = self._slopes.high @ z.T
        squares = self._weights.high @ np.square(z, out=z).T
        logs -= squares
        logs += self._bias.high
        logs += 0 * logs  # An overflow must not pass for an impossible class.
        rate = 2 * (self._count + 10) * ROUNDOFF
        return Pair(logs), rate * squares + (rate * self._offsets + 2 * ROUNDOFF * self._peaks)

    def split(self, rows: Rows) -> tuple[Pair, Array]:
        """Multiply short parts of z by slices of the weights exactly, and round only small tails.

        In a column's unit, z = h + l, where h is on _GRID; and h = a + b, where a is on
        _COARSE_GRID. Then z² = a² + 2ab + b² + 2hl + l², and a² is on _GRID too. Slice k of a
        weight is a multiple of _SLICE^k. With A, B and L for Σ w · a², Σ w · b² and Σ w · l², let

            size = 2.1 · (A + offset) + 2^28 · B + 50 · L + the number of features.

        That exceeds Σ w · (|a| + |b| + |l| + |m|)², and Σ |h| + Σ a² too. Now suppose that it is
        within _REACH. Then a² and ab are exact. Slice k's products with h and a² are multiples of
        _GRID · _SLICE^k, with magnitudes that add up to under 2^53 of those, so their sum is exact.
        So is its sum with ab, since Σ w · |ab| ≤ √(AB) < _COARSE_GRID · size / 2.

        What is left has magnitudes under: 2^-30 · size from the weights' tails, B, L, and
        2√(L · size). The sums into `small` lose u of it, and five times u · 2^-24 · size.
        Beyond _REACH, the error is just that of a product in doubles.
        """
        head, low = self._parted(rows)
        coarse = head + self._coarse_rounders
        coarse -= self._coarse_rounders
        fine = head - coarse
        slopes, weights = self._slices
        shape = 4, len(self._offsets), len(rows)
        sums = (slopes @ head.T).reshape(shape)
        tiny = self._slopes.high @ low.T
        tiny -= 2 * (self._weights.high @ np.multiply(head, low, out=head).T)
        crosses = (weights @ np.multiply(coarse, fine, out=head).T).reshape(shape)
        squares = (weights @ np.square(coarse, out=coarse).T).reshape(shape)
        fines = self._weights.high @ np.square(fine, out=fine).T
        lows = self._weights.high @ np.square(low, out=low).T
        sums -= squares
        small = (tiny + sums[3] - fines - lows - 2 * crosses[1:].sum(axis=0)) + sums[2]
        logs = exact_sum(sums[0], sums[1]) + exact_sum(-2 * crosses[0], small) + self._bias

        size = 2.11 * squares[0] + 2**28 * fines + 50 * lows + (2.1 * self._offsets + self._count)
        rate = (self._count + 16) * ROUNDOFF
        errors = rate * (fines + lows + 2 * np.sqrt(lows * size)) + ROUNDOFF * np.abs(small)
        exact_rate = rate / 2**30 + 5 * ROUNDOFF / 2**24 + self._table_rate
        errors += size * np.where(size < _REACH / 1.01, exact_rate, rate)
        return logs, errors

    def _parted(self, rows: Rows) -> tuple[Array, Array]:
        """Return h and l, where l is rounded once, or twice for long integers.

        A remote centre is subtracted first, which is exact within _REACH (Sterbenz).
        """
        x = self._values(np.asfortranarray(rows) if rows.shape[1] < _SHORT_ROW else rows)
        if self._origins is not None:
            moved = x.high - self._origins
            x = exact_sum(moved, x.low) if np.ndim(x.low) else Pair(moved)
        rounders, shifts, off_grid = self._rounders
        low = x.high + shifts
        head = low - rounders
        low -= shifts
        np.subtract(x.high, low, out=low)
        if off_grid is not None:
            low -= off_grid
        if np.ndim(x.low):
            low += x.low
        return head, low

    @cached_property
    def _rounders(self) -> tuple[Array, Array, Array]:
        """What rounds to _GRID; the same less the centre on that grid; any rest of the centre."""
        rounders = _ROUNDER * _GRID * self._units
        shifts = rounders - self._local_centres
        off_grid = self._local_centres - (rounders - shifts)
        return rounders, shifts, off_grid if off_grid.any() else None

    @cached_property
    def _coarse_rounders(self) -> Array:
        return _ROUNDER * _COARSE_GRID * self._units

    @cached_property
    def _slices(self) -> list[Array]:
        """For the slopes and for the weights: three slices and the tail, one above another."""
        tables = []
        for table, units in (self._slopes, self._units), (self._weights, self._units * self._units):
            slices = table.slices([grid / units for grid in np.cumprod([_SLICE] * 3)])
            tables.append(np.vstack(slices))
        return tables


def _columns(means: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Return each column's feature and centre, and which classes are its members.

    The bounds hold for any choice, so this needs none of its own. A centre on _GRID saves a step,
    so each is moved there unless that would put a vast weight off centre.
    """
    waiting = np.ones(means.shape, bool)
    columns: list[tuple[Array, Array, Array]] = []
    while waiting.any():
        features = np.flatnonzero(waiting.any(axis=0))
        own = np.where(waiting, weights, np.nan)[:, features]
        narrowest = np.nan_to_num(own, nan=-1).argmax(axis=0)
        centres, greatest = means[narrowest, features], weights[narrowest, features]
        grids = np.ldexp(1.0, -10 - np.frexp(np.fmin.reduce(own))[1] // 2)
        rounded = np.rint(centres / grids) * grids
        centres = np.where(greatest * (rounded - centres) ** 2 < 2**-10, rounded, centres)
        is_far = own * (means[:, features] - centres) ** 2 > _NEAR
        may_add_another = len(columns) + 1 < _MOST_CENTRES
        members = waiting[:, features] & ~(is_far & may_add_another)
        waiting[:, features] &= ~members
        columns.append((features, centres, members))
    features, centres, members = (np.hstack(part) for part in zip(*columns, strict=True))
    return features, centres, members
