"""Sums of doubles and of their products, with no rounding, so that no order or batch matters."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import frexp
from operator import add

import numpy as np
from scipy.sparse import csc_array

from nbexact.fast.pairs import Array, Pair, doubles
from nbexact.fast.rows import Rows, compressed, is_dense, largest, lengths

BITS = 20
MOST_TERMS = 1 << 22
"""This many products of two short digits can be added within 2^62."""


class Tally:
    """An array of exact numbers: the sum over places of digits[place] · 2^(BITS · place).

    Digits are int64. They are short, at most 2^BITS in size, after `of` and `carried`, and below
    2^52 after a sum.
    """

    def __init__(self, digits: dict[int, Array]) -> None:
        self.digits = digits

    @staticmethod
    def of(values: Array, wide: bool = False) -> "Tally":
        """Cut finite numbers into short digits, from the top. Each step is exact.

        Wide digits are as long as a product of two short ones, and half as many.
        """
        if values.dtype == np.uint64:
            low, high = values % (1 << BITS), values >> BITS
            return Tally({0: low.astype(np.int64), 1: high.astype(np.int64)}).carried()
        if values.dtype.kind != "f":
            return Tally({0: values.astype(np.int64, copy=False)}).carried()
        digits, rest = {}, values.astype(float, copy=False)
        while size := largest(rest):
            place = (frexp(size)[1] - 1) // BITS
            place -= wide and place != 0
            whole = np.trunc(_shifted(rest, -place))
            digits[place] = whole.astype(np.int64)
            rest = np.subtract(rest, _shifted(whole, place), out=whole)
        return Tally(digits or {0: np.zeros(values.shape, np.int64)})

    def map(self, linear: Callable[[Array], Array]) -> "Tally":
        return Tally({place: linear(digit) for place, digit in self.digits.items()})

    def __add__(self, other: "Tally") -> "Tally":
        """The other's digits may reach 2^62. Shapes broadcast."""
        places = self.digits.keys() | other.digits.keys()
        sums = [self.digits.get(place, 0) + other.digits.get(place, 0) for place in places]
        total = Tally(dict(zip(places, np.broadcast_arrays(*sums), strict=True)))
        return total.carried() if max(map(largest, sums)) >> 52 else total

    def __sub__(self, other: "Tally") -> "Tally":
        return self + other.map(np.negative)

    def squared(self) -> "Tally":
        """Square short digits. Doubles span 106 places, so the new digits are below 2^47."""
        squares: dict[int, Array] = {}
        for first, digit in self.digits.items():
            twice = 2 * digit
            for second, other in self.digits.items():
                if second <= first:
                    product = other * (digit if second == first else twice)
                    if first + second in squares:
                        product += squares[first + second]
                    squares[first + second] = product
        return Tally(squares)

    def carried(self) -> "Tally":
        """Make the digits short, and all but the top one non-negative."""
        digits, place, top = {}, min(self.digits), max(self.digits)
        value = self.digits[place]
        while place < top or largest(value) > 1 << BITS:
            digits[place] = value & ((1 << BITS) - 1)
            place += 1
            value = (value >> BITS) + self.digits.get(place, 0)
        return Tally({**digits, place: value})

    def total(self, axis: int) -> "Tally":
        short = all(largest(d) * d.shape[axis] < 2**52 for d in self.digits.values())
        return (self if short else self.carried()).map(lambda d: d.sum(axis, keepdims=True))

    def has_negative(self) -> bool:
        if all(digit.min() >= 0 for digit in self.digits.values()):
            return False
        digits = self.carried().digits
        return bool(digits[max(digits)].min() < 0)

    def ratio(self) -> tuple[Array, int]:
        """Return Python integers, and the denominator that they share."""
        lowest = min(0, *self.digits)
        parts = (d.astype(object) << BITS * (place - lowest) for place, d in self.digits.items())
        return reduce(add, parts), 1 << -BITS * lowest

    def fractions(self) -> Array:
        return np.frompyfunc(Fraction, 2, 1)(*self.ratio())

    def nearest(self) -> Array:
        return self.digits[0].astype(float) if set(self.digits) == {0} else doubles(*self.ratio())

    def pair(self) -> Pair:
        """Approximate non-negative numbers to a relative 2^-104, or give NaN.

        Two carried digits make an exact double. Going up, a sum is exact until it passes 106 bits,
        and then each loses u² of a partial sum, all but the last two of which are tiny.
        """
        digits = self.carried().digits if len(self.digits) > 1 else self.digits
        parts = [
            _shifted((digits[place] + (digits.get(place + 1, 0) << BITS)).astype(float), place)
            for place in list(digits)[::2]
        ]
        zero = np.full(parts[0].shape, 0.0 if BITS * min(digits) >= -1074 else np.nan)
        return reduce(add, map(Pair, parts[1:]), Pair(parts[0], zero))


def _shifted(values: Array, places: int) -> Array:
    if abs(BITS * places) > 1000:
        return np.ldexp(values, BITS * places)
    return values * 2.0 ** (BITS * places) if places else values


def class_sums(rows: Rows, values: Tally, labels: Array, weights: Tally, classes: int) -> Tally:
    """Add up weight · row for each class, where `values` stands for what the rows store.

    The caller keeps each sum of digit · digit within 2^62.
    """
    count, width = rows.shape
    if is_dense(rows):
        selectors = weights.map(
            lambda w: compressed(csc_array, w, labels, np.arange(count + 1), classes)
        )
        sums = [values.map(selector.__matmul__) for selector in selectors.digits.values()]
    else:  # Give each class its own range of columns, and one product serves them all.
        index_type = np.int32 if classes * width < 2**31 else np.int64
        columns = np.repeat((labels * width).astype(index_type), lengths(rows))
        columns += rows.indices
        spread = values.map(
            lambda v: compressed(csc_array, v, columns, rows.indptr, classes * width)
        )
        sums = [
            Tally({place: (v @ w).reshape(classes, width) for place, v in spread.digits.items()})
            for w in weights.digits.values()
        ]
    parts = [
        Tally({place + shift: digit for place, digit in part.digits.items()})
        for shift, part in zip(weights.digits, sums, strict=True)
    ]
    return sum(parts[1:], parts[0].carried() if len(parts) > 1 else parts[0])
