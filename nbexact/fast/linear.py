"""Log scores of the form row · weights + bias, three ways, each slower and tighter than the last.

Only differences between classes matter, so the first class's weights are subtracted from the
others', and its own score is 0. Below, a row stores n values whose magnitudes sum to its size, and
no weight exceeds W. A sum of n products, in any order, is off by at most about n · u times the sum
of their magnitudes (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1).
"""

from functools import cached_property, reduce
from math import frexp, ldexp
from operator import add
from threading import Lock
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nbexact.fast.blocks import BLOCK
from nbexact.fast.pairs import PAIR_ERROR, ROUNDOFF, Array, Pair, exact_sum, largest
from nbexact.fast.rounding import Scores
from nbexact.fast.rows import (
    NARROW,
    Rows,
    compressed,
    is_dense,
    is_whole,
    lengths,
    per_value,
    products,
    row_sums,
    stored,
    with_values,
)

_SINGLE_ROUNDOFF = 1 / 2**24
_SINGLE_LENGTH = 2**10


class _Plan(NamedTuple):
    """Weights are cut into slices of so many bits, and values in steps of 53 less that."""

    bits: int
    slices: int
    steps: int


_WHOLE = _Plan(38, 1, 0)
_PLANS = [_Plan(23, 1, 1), _Plan(17, 2, 1), _Plan(23, 2, 2)]
"""For other rows, in order of cost."""
_CAREFUL = _Plan(23, 2, 3)
_BIAS_SIZE = 2**12
_WHOLE_SIZE = 2 ** (53 - _WHOLE.bits) - _BIAS_SIZE
_USEFUL_ERROR = 2.0**-60
"""With this error, summed over the classes, about one row in twenty is left undecided."""


class Linear:
    """`weights` has a row a feature, and like `bias` leaves out the first class."""

    def __init__(self, weights: Pair, bias: Pair, weight_error: float, bias_error: float) -> None:
        self._weights, self._bias = weights, bias[:, None]
        self._weight_error, self._bias_error = weight_error, bias_error
        self._largest, self._greatest_bias = largest(weights.high), largest(bias.high)
        reach = max(self._largest, self._greatest_bias / _BIAS_SIZE, 2.0**-200)
        self._greatest = ldexp(1.0, frexp(reach)[1])
        """W: a power of two, and so large that the bias adds at most _BIAS_SIZE to a row's size."""
        self._tables: dict[_Plan, Array] = {}
        self._cutting = Lock()

    def plain(self, rows: Rows) -> Scores:
        """One product. Values, weights and bias are each rounded once, and so is the last sum.

        By Cauchy–Schwarz, no row's size exceeds √(n · the sum of all squares).
        """
        values = stored(rows).astype(float, copy=False)
        logs = products(with_values(rows, values), self._weights.high) + self._bias.high
        flat, count = values.ravel("K"), lengths(rows)
        size = np.sqrt(count * (flat @ flat + 2.0**-900))  # Squares may underflow.
        error = (count + 4) * ROUNDOFF * (size * self._largest + self._greatest_bias)
        return self._scores(Pair(logs), size, error)

    def rough(self, rows: Rows) -> Scores:
        """With many classes the product is most of the work, and float32 halves it.

        The table's last column gives the sum of the terms' magnitudes, if no value is negative.
        Underflow costs each term under 2^-149 of a value or a weight, and of 1.
        """
        values, count = stored(rows), lengths(rows)
        is_worthwhile = len(self._bias.high) > NARROW and not is_dense(rows)
        if not is_worthwhile or count.max() > _SINGLE_LENGTH or values.min(initial=0) < 0:
            return self.plain(rows)
        sums = (with_values(rows, values.astype(np.float32)) @ self._single).T
        logs = np.add(sums[:-1], self._bias.high, order="C")
        error = (count + 4) * _SINGLE_ROUNDOFF * (sums[-1] + 2.0**-100 * (1 + self._greatest))
        return self._scores(Pair(logs), 0, error + 2 * ROUNDOFF * self._greatest_bias)

    def split(self, rows: Rows) -> Scores:
        """Multiply short heads exactly, and leave rounding to small tails.

        A weight's head is a multiple of W / 2^bits. Suppose that the values are whole, and that a
        row's size is at most 2^(53 − bits). Then every partial sum of their products is an integer
        within 2^53, times one power of two, and is exact. Other rows go to `_sliced`.
        """
        values, count = stored(rows), lengths(rows)
        are_whole = is_whole(values)
        size: Array = count * float(largest(values)) if are_whole else np.inf
        if not np.max(size) <= _WHOLE_SIZE:
            size = _sizes(rows)
        if not are_whole or not np.max(size) <= _WHOLE_SIZE:
            plan = self._cheapest_plan(float(np.mean(count)), size.mean())
            return self._sliced(rows, size, self._weights.high, self._table(plan), plan)
        if values.dtype == np.int64 and not is_dense(rows) and 2 * len(self._bias.high) <= NARROW:
            table, units = self._integer_table
            sums, roundings = products(rows, table) * units, 36
        else:
            floats = with_values(rows, values.astype(float, copy=False))
            sums, roundings = products(floats, self._table(_WHOLE)), count + 4
        sums += self._whole_bias
        logs = exact_sum(*sums.reshape(2, -1, rows.shape[0]))
        tail_size = (size + 2) * ldexp(self._greatest, -_WHOLE.bits - 1)
        return self._scores(logs, size, roundings * ROUNDOFF * tail_size)

    def careful(self, rows: Rows) -> Scores:
        """Use more slices. Few rows come here, so only their features' weights are cut."""
        rows = csr_array(rows)
        used, places = np.unique(rows.indices, return_inverse=True)
        rows = compressed(csr_array, rows.data, places, rows.indptr, len(used))
        weights, size = self._weights[used], _sizes(rows)
        return self._sliced(rows, size, weights.high, self._cut(weights, _CAREFUL), _CAREFUL)

    def _cheapest_plan(self, count: float, size: float) -> _Plan:
        """Guess the error that `_sliced` will find. A bad guess costs only time."""
        for plan in _PLANS[:-1]:
            weight_tail = 2.0 ** -(plan.bits * plan.slices)
            value_tail = (count * 2.0 ** (plan.bits - 53)) ** plan.steps
            tails = weight_tail + value_tail
            error = count * ROUNDOFF * size * self._largest * tails * len(self._bias.high)
            if error < _USEFUL_ERROR:
                return plan
        return _PLANS[-1]

    def _sliced(self, rows: Rows, size: Array, weights: Array, table: Array, plan: _Plan) -> Scores:
        """At each step, scale a row so that its whole parts just suit `split`, and take them out.

        Each row has its own unit, so an odd value harms no other row. Each slice of a weight is a
        head to the next. What is left of the values at last meets the weights in a plain product.
        """
        values, count = Pair.of_values(stored(rows)), lengths(rows)
        rest, unit, reach = values.high, 1.0, np.maximum(size, 2.0**-400)
        exact: list[Array] = []
        tail, whole_size = 0.0, 0.0
        for step in range(plan.steps):
            whole_size = whole_size + reach * unit
            scale = np.ldexp(1.0, 53 - plan.bits - np.frexp(reach * 1.001)[1])
            rest, unit = rest * per_value(rows, scale), unit / scale
            whole = np.trunc(rest)
            rest -= whole
            if np.ndim(values.low) and not step:
                rest += values.low * per_value(rows, scale)
                size = np.where(unit <= 2**52, size, np.nan)  # Then this sum of integers is exact.
            sums = products(with_values(rows, whole), table) * unit
            *heads, own_tail = sums.reshape(plan.slices + 1, -1, rows.shape[0])
            exact += heads
            tail = tail + own_tail
            reach = count + np.zeros_like(size)
        tail = tail + products(with_values(rows, rest), weights) * unit
        logs = reduce(add, map(Pair, exact[1:]), exact_sum(exact[0], tail)) + self._bias
        tail_size = whole_size * ldexp(self._greatest, -plan.bits * plan.slices - 1)
        tail_size += count * unit * self._largest
        sums_error = len(exact) * PAIR_ERROR * size * self._greatest
        return self._scores(
            logs, size, (count + 4 + plan.steps) * ROUNDOFF * tail_size + sums_error
        )

    @cached_property
    def _single(self) -> Array:
        """The last column is enlarged to cover the weights' own error."""
        high = self._weights.high
        table = np.empty((len(high), high.shape[1] + 1), np.float32)
        table[:, :-1] = high
        table[:, -1] = np.abs(table[:, :-1]).max(axis=1) + (2**24 * self._weight_error + 2.0**-100)
        return table

    @cached_property
    def _integer_table(self) -> tuple[Array, Array]:
        """The table for whole rows as integers, and their units, so that counts need no converting.

        A tail keeps 47 bits. That costs as much as 32 roundings, and its sums stay within 2^63.
        """
        grid = ldexp(self._greatest, -_WHOLE.bits)
        units = np.repeat([grid, grid / 2**48], len(self._bias.high))
        return np.rint(self._table(_WHOLE) / units).astype(np.int64, order="F"), units[:, None]

    @cached_property
    def _whole_bias(self) -> Array:
        return self._cut(self._bias.transposed(), _WHOLE).T

    def _table(self, plan: _Plan) -> Array:
        with self._cutting:  # Or each thread would cut its own.
            if plan not in self._tables:
                self._tables[plan] = self._cut(self._weights, plan)
        return self._tables[plan]

    def _cut(self, numbers: Pair, plan: _Plan) -> Array:
        """Return the slices and then the tail, side by side. Pieces keep the work in cache."""
        features, others = numbers.high.shape
        grids = [ldexp(self._greatest, -plan.bits * (1 + level)) for level in range(plan.slices)]
        table = empty_weights(features, others * (plan.slices + 1))
        step = 1 + BLOCK // 16 // (1 + others)
        for piece in (slice(start, start + step) for start in range(0, features, step)):
            table[piece] = np.hstack(numbers[piece].slices(grids))
        return table

    def _scores(self, logs: Pair, size: Array, error: Array) -> Scores:
        """Add the table's errors and four Pair operations'. Two classes share one score's error.

        The hundredth to spare covers terms of second order and the rounding of the bound itself.
        Underflow costs far less than the bias's error.
        """
        per_value = self._weight_error + 4 * PAIR_ERROR * self._greatest
        fixed = self._bias_error + 4 * PAIR_ERROR * self._greatest_bias
        others, count = logs.high.shape
        error = (0.505 if others == 1 else 1.01) * (error + size * per_value + fixed)
        first = np.zeros((1, count))
        low = np.concatenate([first, logs.low]) if np.ndim(logs.low) else 0.0
        return Scores(Pair(np.concatenate([first, logs.high]), low), error + first)


def empty_weights(features: int, columns: int) -> Array:
    """Make room for weights in the order that `products` reads them."""
    return np.empty((features, columns), order="F" if columns <= NARROW else "C")


def _sizes(rows: Rows) -> Array:
    values = stored(rows).astype(float, copy=False)
    return row_sums(rows, values if values.min(initial=0) >= 0 else np.abs(values))
