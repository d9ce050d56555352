"""Log scores of the form row · weights + bias, three ways, each slower and tighter than the last.

Only differences between classes matter, so the first class's weights are subtracted from the
others', and its own score is 0. Below, a row stores n values whose magnitudes sum to L, and no
weight exceeds W. A sum of n products, in any order, is off by at most about n · u times the sum of
their magnitudes (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1).
"""

from math import frexp

import numpy as np

from nbexact.fast.pairs import PAIR_ERROR, ROUNDOFF, Array, Pair, exact_sum, total_error
from nbexact.fast.rounding import Scores
from nbexact.fast.rows import Rows, as_doubles, is_dense, largest, lengths, stored, with_values


class Linear:
    """`weights` has a row a feature, and like `bias` leaves out the first class."""

    def __init__(self, weights: Pair, bias: Pair, weight_error: float, bias_error: float) -> None:
        self.weights, self.bias = weights, bias
        self._weight_error, self._bias_error = weight_error, bias_error
        self._greatest = _power_above(largest(weights.high))
        self._greatest_bias = largest(bias.high)
        self._cuts: dict[int, tuple[Array, Array]] = {}

    def rough(self, rows: Rows) -> Scores:
        """One product. Values, weights and bias are each rounded once, and so is the last sum."""
        values = stored(rows).astype(float, copy=False)
        count = lengths(rows)
        size = count * largest(values)
        logs = _by_class(with_values(rows, values) @ self.weights.high + self.bias.high)
        error = (count + 4) * ROUNDOFF * (size * self._greatest + self._greatest_bias)
        return self._scores(Pair(logs), size, error)

    def split(self, rows: Rows, lows: Array = None) -> Scores:
        """Multiply short heads exactly, and leave rounding to small tails.

        A weight's head is a multiple of W / 2^bits. A slice of the values is a multiple of `grid`,
        with magnitudes that sum to at most 2^(53 − bits) · grid in a row. So every partial sum of
        their products is an integer within 2^53, times one power of two, and is exact. Short rows
        of whole numbers are one slice. Others give two, and the rest is rounded, with any `lows`.
        """
        values = as_doubles(stored(rows))
        rows, count = with_values(rows, values), lengths(rows)
        size = _magnitudes(rows)
        reach = np.fmax.reduce(size, initial=2.0**-500)
        whole = lows is None and reach <= 2**15 and _is_whole(values)
        bits = 38 if whole else 30
        heads, tails = self._cut(bits)
        tail, tail_size = rows @ tails, size * 2.0**-bits
        if whole:
            logs = exact_sum(rows @ heads, tail)
        else:
            products, rest = [], values
            for _ in range(2):
                grid = _power_above(reach * 1.001) / 2 ** (53 - bits)
                piece = np.trunc(rest * (1 / grid))
                piece *= grid
                products.append(with_values(rows, piece) @ heads)
                rest, reach = rest - piece, np.max(count) * grid
            tail += with_values(rows, rest if lows is None else rest + lows) @ heads
            tail_size += count * grid if lows is None else count * grid + size * 2.0**-23
            logs = exact_sum(*products) + Pair(tail)
        logs += self.bias
        error = (count + 4) * ROUNDOFF * self._greatest * tail_size
        return self._scores(Pair(_by_class(logs.high), _by_class(logs.low)), size, error)

    def careful(self, rows: Rows) -> Scores:
        """Work each term of CSR rows in Pairs, with short rows padded by zeros."""
        rows = with_values(rows, as_doubles(rows.data))
        width = max(1, int(lengths(rows).max()))
        places = rows.indptr[:-1] + np.arange(width)[:, None]
        places[places >= rows.indptr[1:]] = -1
        values, columns = np.append(rows.data, 0)[places], np.append(rows.indices, 0)[places]
        logs = (self.weights[columns] * Pair(values[..., None])).total() + self.bias
        size = _magnitudes(rows)
        error = total_error(width) * size * self._greatest
        return self._scores(Pair(_by_class(logs.high), _by_class(logs.low)), size, error)

    def _cut(self, bits: int) -> tuple[Array, Array]:
        if bits not in self._cuts:
            grid = self._greatest / 2**bits
            heads = self.weights.high * (1 / grid)
            np.rint(heads, out=heads)
            heads *= grid
            tails = self.weights.high - heads
            tails += self.weights.low
            self._cuts[bits] = heads, tails
        return self._cuts[bits]

    def _scores(self, logs: Pair, size: Array, error: Array) -> Scores:
        """Add the table's errors and four Pair operations'. A gap has two scores' errors.

        The hundredth to spare covers terms of second order and the rounding of the bound itself.
        Underflow costs far less than the bias's error.
        """
        per_value = self._weight_error + 4 * PAIR_ERROR * self._greatest
        fixed = self._bias_error + 4 * PAIR_ERROR * self._greatest_bias
        scores = min(2, len(logs.high) - 1)
        error = 1.01 * scores * (error + size * per_value + fixed)
        return Scores(logs, error + np.zeros(logs.high.shape[1]))


def _by_class(scores: Array) -> Array:
    turned = np.zeros((scores.shape[1] + 1, len(scores)))
    turned[1:] = scores.T
    return turned


def _power_above(size: float) -> float:
    """Return a power of two that is at least the size and not tiny, or NaN if the size is huge."""
    return 2.0 ** frexp(max(size, 2.0**-200))[1] if size < 2.0**400 else np.nan


def _is_whole(values: Array) -> bool:
    return bool((np.rint(values) == values).all())


def _magnitudes(rows: Rows) -> Array:
    values = stored(rows)
    values = values if values.min(initial=0) >= 0 else np.abs(values)
    if is_dense(rows):
        return values @ np.ones(rows.shape[1])
    sums, filled = np.zeros(rows.shape[0]), lengths(rows) > 0
    sums[filled] = np.add.reduceat(values, rows.indptr[:-1][filled])
    return sums
