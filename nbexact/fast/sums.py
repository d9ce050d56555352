"""Add up rows by class, with weights, and with no rounding.

Values and weights are cut into digits so short that every sum of their products is a whole number
within 2^53. Any matrix product in doubles then adds them exactly.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

from nbexact.fast.digits import Digit, Sparse, is_worth_packing
from nbexact.fast.pairs import Array, largest
from nbexact.fast.rows import Rows, compressed, is_dense, lengths, per_value, stored, with_values
from nbexact.fast.tally import Digits, Tally, add_digit, cut, digits_needed

_FEW_CLASSES = 8
_WIDEST_NUMBER = 64


def class_sums(rows: Rows, labels: Array, weights: Array | None, classes: int) -> Tally:
    """Return Σ weight · row for each class. No weights means that each is 1."""
    adder = _Adder(rows, labels, weights, classes, degree=1)
    sums: Digits = {}
    for exponent, digit in cut(stored(rows), adder.bits):
        adder.add(sums, exponent, digit)
    return Tally(sums)


def class_moments(rows: Array, labels: Array, weights: Array | None, classes: int) -> list[Tally]:
    """Return Σ weight · row and Σ weight · row² for each class of dense rows."""
    adder = _Adder(rows, labels, weights, classes, degree=2)
    sums: Digits = {}
    squares: Digits = {}
    bits = adder.bits
    above: list[tuple[int, Array]] = []
    for exponent, digit in cut(rows, bits):
        adder.add(sums, exponent, digit)
        adder.add(squares, 2 * exponent, digit * digit)
        # No one number reaches digits that are further apart, so their product is zero.
        above = [part for part in above if part[0] - exponent < _WIDEST_NUMBER + bits]
        for other_exponent, other in above:
            adder.add(squares, exponent + other_exponent + 1, digit * other)
        above.append((exponent, digit))
    return [Tally(sums), Tally(squares)]


class _Adder:
    """Adds up one digit of the rows at a time.

    A number has under 8 digits, so it has under 2^8 terms at one exponent, and those of all the
    rows fit one digit of a Tally.
    """

    def __init__(
        self, rows: Rows, labels: Array, weights: Array | None, classes: int, degree: int
    ) -> None:
        """A term is a weight's digit, if there are weights, times up to `degree` of a value's."""
        self._rows, self._labels, self._weights = rows, labels, weights
        self._shape = classes, rows.shape[1]
        terms = len(rows) if is_dense(rows) else rows.nnz  # A CSR row may repeat a column.
        factors = degree if weights is None else degree + 1
        self.bits = (53 - terms.bit_length()) // factors
        """The length of a value's digit. A weight's digit has what room that leaves."""
        self._room = self.bits * factors
        self._weight_digits: dict[int, list[tuple[int, Array, Array]]] = {}
        """By their length: each one's exponent, values and selector."""

    def add(self, sums: Digits, exponent: int, digit: Array) -> None:
        spare = 0 if self._weights is None else self._room - int(largest(digit)).bit_length()
        if spare not in self._weight_digits:
            ones = [(0, np.ones(len(self._labels)))]
            parts = ones if self._weights is None else cut(self._weights, spare)
            self._weight_digits[spare] = [(e, own, self._selector(own)) for e, own in parts]
        filled = digit.size if is_dense(self._rows) else int(np.count_nonzero(digit != 0))
        for shift, weights, selector in self._weight_digits[spare]:
            add_digit(sums, exponent + shift, self._table(digit, filled, weights, selector))
        if len(sums) > 8 + 2 * digits_needed(sums):
            carried = Tally(sums).carried().digits
            sums.clear()
            sums.update(carried)

    def _table(self, digit: Array, filled: int, weights: Array, selector: Array) -> Digit:
        rows = self._rows
        classes, width = self._shape
        if is_dense(rows):
            return (selector @ digit).astype(np.int64)
        if is_worth_packing(min(filled, lengths(rows) @ (weights != 0)), self._shape):
            selector = selector.tocsr()
            selector.eliminate_zeros()
            return Sparse.of_matrix(selector @ with_values(rows, digit))
        spread = compressed(csc_array, digit, self._cells, rows.indptr, classes * width)
        return (spread @ weights).reshape(self._shape).astype(np.int64)

    def _selector(self, weights: Array) -> Array:
        """Return the matrix that holds each row's weight at its class."""
        classes = self._shape[0]
        if classes <= _FEW_CLASSES and is_dense(self._rows):
            return (self._labels == np.arange(classes)[:, None]) * weights
        return compressed(csc_array, weights, self._labels, np.arange(len(weights) + 1), classes)

    @cached_property
    def _cells(self) -> Array:
        """Give each class its own range of columns, and one product serves them all."""
        classes, width = self._shape
        index_type = np.int32 if max(classes * width, self._rows.nnz) < 2**31 else np.int64
        cells = per_value(self._rows, (self._labels * width).astype(index_type))
        cells += self._rows.indices
        return cells
