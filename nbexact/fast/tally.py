"""Arrays of exact sums, in integer digits, so that no order or batch matters."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from math import frexp

import numpy as np

from nbexact.fast.blocks import pieces
from nbexact.fast.digits import Digit, added, columns, dense, packed, summed, values_at
from nbexact.fast.pairs import Array, doubles, largest, shifted
from nbexact.fast.rows import is_whole, stored, with_values

SHORT = 32
"""The bits in a short digit."""

Digits = dict[int, Digit]


def cut(values: Array, bits: int) -> Iterator[tuple[int, Array]]:
    """Write finite numbers exactly as a sum of digit · 2^exponent, and yield (exponent, digit).

    Digits are whole doubles, at most 2^bits in size. They come from the top, and a stretch of bits
    that no value uses gets none.
    """
    size = largest(values)
    if size < 2**bits and is_whole(values):
        yield 0, values.astype(float, copy=False)
    elif values.dtype.kind != "f":
        exponents = range(0, size.bit_length(), bits)
        yield exponents[-1], (values >> exponents[-1]).astype(float)
        for exponent in reversed(exponents[:-1]):
            yield exponent, ((values >> exponent) & (2**bits - 1)).astype(float)
    else:
        rest, scale = values.astype(float, copy=False), 0  # What is left is rest · 2^scale.
        exponent = frexp(size)[1]
        while size:
            unused = exponent - (frexp(size)[1] + scale)
            exponent -= bits * (1 + unused // bits)
            if exponent > 0:  # Scaling `rest` down could lose its smallest values.
                digit = np.trunc(shifted(rest, -exponent))
                rest = rest - shifted(digit, exponent)
            else:
                rest = shifted(rest, scale - exponent) if scale != exponent else rest.copy()
                digit, scale = np.trunc(rest), exponent
                rest -= digit
            yield exponent, digit
            size = largest(rest)


class Tally:
    """An array of exact numbers: the sum of digits[exponent] · 2^exponent.

    Digits are int64, below 2^61 in size. In a large table, a digit that is mostly zeros is sparse.
    So a few numbers of an odd size take little room.

    Pickles of release 0.1.0 name this class and its `digits`.
    """

    def __init__(self, digits: Digits) -> None:
        self.digits = digits

    @staticmethod
    def of(values: Array) -> Tally:
        """Cut finite numbers into short digits."""
        return Tally({exponent: digit.astype(np.int64) for exponent, digit in cut(values, SHORT)})

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(next(iter(self.digits.values())).shape)

    def map(self, linear: Callable[[Array], Array]) -> Tally:
        return Tally({exponent: linear(digit) for exponent, digit in self.digits.items()})

    def __add__(self, other: Tally) -> Tally:
        """Carry if a digit grows too long, or if there are many more digits than needed."""
        digits = dict(self.digits)
        for exponent, digit in other.digits.items():
            add_digit(digits, exponent, digit)
        crowded = len(digits) > 2 * digits_needed(digits)
        shared = self.digits.keys() & other.digits.keys()
        if crowded or any(largest(stored(digits[exponent])) >> 61 for exponent in shared):
            return Tally(digits).carried()
        return Tally(digits)

    def __sub__(self, other: Tally) -> Tally:
        """Subtract dense numbers. This tally's shape is broadcast to the other's."""
        return self.map(lambda digit: np.broadcast_to(digit, other.shape)) + other.map(np.negative)

    def carried(self) -> Tally:
        """Make the digits short, and all but the top one non-negative."""
        parts: Digits = {}

        def place(exponent: int, digit: Array, values: Array) -> None:
            if values.any():
                add_digit(parts, exponent, packed(with_values(digit, values)))

        for exponent, digit in self.digits.items():
            shift = exponent % SHORT
            high = stored(digit) >> (SHORT - shift)
            place(exponent - shift, digit, (stored(digit) - (high << (SHORT - shift))) << shift)
            place(exponent - shift + SHORT, digit, high & (2**SHORT - 1))
            place(exponent - shift + 2 * SHORT, digit, high >> SHORT)
        digits = {}
        while parts:
            exponent = min(parts)
            digit = parts.pop(exponent)
            values = stored(digit)
            if parts or largest(values) >> SHORT:
                place(exponent + SHORT, digit, values >> SHORT)
                values = values & (2**SHORT - 1)
            if values.any():
                digits[exponent] = packed(with_values(digit, values))
        return Tally(digits or {0: np.zeros(self.shape, np.int64)})

    def total(self, axis: int) -> Tally:
        """Add up a table along an axis, which is kept, with length 1."""
        sums: Digits = {}
        for exponent, digit in self.digits.items():
            parts = {exponent: stored(digit)}
            if largest(stored(digit)) * digit.shape[axis] >> 60:
                high, low = np.divmod(stored(digit), 2**SHORT)
                parts = {exponent: low, exponent + SHORT: high}
            for place, part in parts.items():
                add_digit(sums, place, summed(with_values(digit, part), axis))
        return Tally(sums)

    def columns(self, piece: slice) -> Tally:
        """Return those columns, dense. A table of one column serves for any."""
        return self.map(lambda digit: columns(digit, piece if digit.shape[1] > 1 else slice(1)))

    def cells(self, row: Array, column: Array) -> Tally:
        """Return those cells. A table of one row or column serves for any."""
        height, width = self.shape
        if height == 1:
            row = np.zeros_like(row)
        if width == 1:
            column = np.zeros_like(column)
        return self.map(lambda digit: values_at(digit, row, column))

    def has_negative(self) -> bool:
        if all(stored(digit).min(initial=0) >= 0 for digit in self.digits.values()):
            return False
        digits = self.carried().digits
        return bool(stored(digits[max(digits)]).min() < 0)

    def ratio(self) -> tuple[Array, int]:
        """Return the numbers as Python integers, and the denominator that they share."""
        lowest, numerators = min(0, *self.digits), np.zeros(self.shape, object)
        for exponent, digit in self.map(dense).digits.items():
            filled = digit != 0
            numerators[filled] += digit[filled].astype(object) << (exponent - lowest)
        return numerators, 1 << -lowest

    def fractions(self) -> Array:
        return np.frompyfunc(Fraction, 2, 1)(*self.ratio())

    def nearest(self) -> Array:
        """Round a table to doubles."""
        if set(self.digits) == {0}:
            return dense(self.digits[0]).astype(float)
        return np.hstack([doubles(*self.columns(piece).ratio()) for piece in pieces(self.shape)])


def digits_needed(digits: Digits) -> int:
    """About how many there would be after carrying."""
    return 2 + (max(digits) - min(digits)) // SHORT


def add_digit(digits: Digits, exponent: int, digit: Digit) -> None:
    digits[exponent] = added(digits[exponent], digit) if exponent in digits else digit
