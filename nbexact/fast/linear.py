"""Log scores of the form row · weights + bias, three ways, each slower and tighter than the last.

Only differences between classes matter, so the first class's weights are subtracted from the
others', and its own score is 0. Below, a row stores n values whose magnitudes sum to L, and no
weight exceeds W. A sum of n products, in any order, is off by at most about n · u times the sum of
their magnitudes (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1).
"""

from functools import cached_property
from math import frexp

import numpy as np

from nbexact.fast.pairs import PAIR_ERROR, ROUNDOFF, Array, Pair, exact_sum, total_error
from nbexact.fast.rounding import Scores
from nbexact.fast.rows import (
    BLOCK,
    NARROW,
    Rows,
    as_doubles,
    is_dense,
    largest,
    lengths,
    products,
    stored,
    with_values,
)

_WHOLE_BITS, _BITS = 38, 30
"""The length of a weight's head, for short rows of whole numbers and for the others."""


class Linear:
    """`weights` has a row a feature, and like `bias` leaves out the first class."""

    def __init__(self, weights: Pair, bias: Pair, weight_error: float, bias_error: float) -> None:
        self._weights, self._bias = weights, bias[:, None]
        self._weight_error, self._bias_error = weight_error, bias_error
        self._greatest_bias = largest(bias.high)
        self.greatest = _power_above(np.maximum(largest(weights.high), self._greatest_bias / 2**12))
        """W. It is large enough that the bias has the size of at most 2^12 more values."""

    def rough(self, rows: Rows) -> Scores:
        """One product. Values, weights and bias are each rounded once, and so is the last sum."""
        values = stored(rows).astype(float, copy=False)
        count = lengths(rows)
        size = count * float(largest(stored(rows)))
        logs = products(with_values(rows, values), self._weights.high) + self._bias.high
        error = (count + 4) * ROUNDOFF * (size * self.greatest + self._greatest_bias)
        return self._scores(Pair(logs), size, error)

    def split(self, rows: Rows, lows: Array = None) -> Scores:
        """Multiply short heads exactly, and leave rounding to small tails.

        A weight's head is a multiple of W / 2^bits. A slice of the values is a multiple of `grid`,
        with magnitudes that sum to at most 2^(53 − bits) · grid in a row. So every partial sum of
        their products is an integer within 2^53, times one power of two, and is exact. Short rows
        of whole numbers are one slice. Others give two, and the rest is rounded, with any `lows`.
        """
        values, count = stored(rows), lengths(rows)
        floats = with_values(rows, values.astype(float, copy=False))
        size = count + np.zeros(rows.shape[0]) if values.dtype == bool else _magnitudes(floats)
        reach = np.fmax.reduce(size, initial=2.0**-200)
        if lows is None and reach + 2**12 <= 2 ** (53 - _WHOLE_BITS) and _is_whole(values):
            weights, bias = self._whole
            both = products(floats, weights)
            both += bias
            logs = exact_sum(both[: len(both) // 2], both[len(both) // 2 :])
            tail_size = (size + 1) * 2.0**-_WHOLE_BITS
        else:
            heads, tails = self._sliced
            exact, rest = [], as_doubles(values) if reach >= 2**53 else stored(floats)
            for _ in range(2):
                grid = _power_above(reach * 1.001) / 2 ** (53 - _BITS)
                piece = rest * (1 / grid)
                np.trunc(piece, out=piece)
                piece *= grid
                exact.append(products(with_values(rows, piece), heads))
                rest, reach = np.subtract(rest, piece, out=piece), np.max(count) * grid
            tail_size = size * 2.0**-_BITS + count * grid
            if lows is not None:
                rest += lows
                tail_size += size * ROUNDOFF
            tail = products(floats, tails) + products(with_values(rows, rest), heads)
            logs = exact_sum(*exact) + Pair(tail) + self._bias
        error = (count + 4) * ROUNDOFF * self.greatest * tail_size
        return self._scores(logs, size, error)

    def careful(self, rows: Rows) -> Scores:
        """Work each term of CSR rows in Pairs, with short rows padded by zeros."""
        width = max(1, int(lengths(rows).max()))
        places = rows.indptr[:-1] + np.arange(width)[:, None]
        places[places >= rows.indptr[1:]] = -1
        values = np.append(rows.data, np.zeros(1, rows.dtype))[places, None]
        exact = Pair(values.astype(float))
        if values.dtype.kind in "iu" and values.itemsize == 8:
            exact = exact_sum((values >> 32) * 2.0**32, (values & 0xFFFFFFFF).astype(float))
        logs = (self._weights[np.pad(rows.indices, (0, 1))[places]] * exact).total().transposed()
        size = np.abs(exact.high).sum(axis=(0, 2))
        error = total_error(width) * size * self.greatest
        return self._scores(logs + self._bias, size, error)

    @cached_property
    def _whole(self) -> tuple[Array, Array]:
        """Heads beside tails, for one product, and the same for the bias."""
        features, others = self._weights.high.shape
        weights, bias = empty_weights(features, 2 * others), np.empty((2 * others, 1))
        self._cut(self._weights, _WHOLE_BITS, weights[:, :others], weights[:, others:])
        self._cut(self._bias, _WHOLE_BITS, bias[:others], bias[others:])
        return weights, bias

    @cached_property
    def _sliced(self) -> tuple[Array, Array]:
        heads, tails = np.empty_like(self._weights.high), np.empty_like(self._weights.high)
        self._cut(self._weights, _BITS, heads, tails)
        return heads, tails

    def _cut(self, numbers: Pair, bits: int, heads: Array, tails: Array) -> None:
        grid, step = self.greatest / 2**bits, 1 + BLOCK // 32 // (1 + heads.shape[1])
        for part in (slice(start, start + step) for start in range(0, len(heads), step)):
            heads[part] = head = np.rint(numbers.high[part] * (1 / grid)) * grid
            tails[part] = numbers.high[part] - head + numbers.low[part]

    def _scores(self, logs: Pair, size: Array, error: Array) -> Scores:
        """Add the table's errors and four Pair operations'. A gap has two scores' errors.

        The hundredth to spare covers terms of second order and the rounding of the bound itself.
        Underflow costs far less than the bias's error.
        """
        per_value = self._weight_error + 4 * PAIR_ERROR * self.greatest
        fixed = self._bias_error + 4 * PAIR_ERROR * self._greatest_bias
        others, count = logs.high.shape
        error = 1.01 * min(2, others) * (error + size * per_value + fixed)
        first = np.zeros((1, count))
        low = np.concatenate([first, logs.low]) if np.ndim(logs.low) else 0.0
        return Scores(Pair(np.concatenate([first, logs.high]), low), error + first[0])


def empty_weights(features: int, columns: int) -> Array:
    """Make room for weights in the order that `products` reads them."""
    return np.empty((features, columns), order="F" if columns <= NARROW else "C")


def _power_above(size: float) -> float:
    """Return a power of two that is at least the size and not tiny, or NaN if the size is huge."""
    return 2.0 ** frexp(max(size, 2.0**-200))[1] if size < 2.0**400 else np.nan


def _is_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or all((np.rint(v) == v).all() for v in (values[:9], values))


def _magnitudes(rows: Rows) -> Array:
    values = stored(rows)
    values = values if values.min(initial=0) >= 0 else np.abs(values)
    if is_dense(rows):
        return values @ np.ones(rows.shape[1])
    sums, filled = np.zeros(rows.shape[0]), lengths(rows) > 0
    sums[filled] = np.add.reduceat(values, rows.indptr[:-1][filled])
    return sums
