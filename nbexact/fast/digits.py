"""One digit of an array of exact numbers: int64 values, dense or with only the filled cells.

A sparse digit takes room for its filled cells alone. scipy's would take some for every column too.
"""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from nbexact.fast.pairs import Array

type Digit = Any
"""A numpy array or a Sparse table. `rows.stored` and `rows.with_values` work on both."""

_LEAST_CELLS = 1 << 16
_GREATEST_SHARE = 1 / 4


@dataclass
class Sparse:
    shape: tuple[int, int]
    cells: Array
    """In rising order. Cells are numbered down each column in turn."""
    data: Array

    @staticmethod
    def of_matrix(matrix: Any) -> Sparse:
        """Convert a scipy matrix of whole numbers that stores no cell twice."""
        entries = matrix.tocoo()
        cells = entries.col.astype(np.int64) * matrix.shape[0] + entries.row
        order = np.argsort(cells)
        return Sparse(matrix.shape, cells[order], entries.data[order].astype(np.int64))


def is_worth_packing(filled: int, shape: tuple[int, ...]) -> bool:
    """Whether a table with so few cells filled should be sparse."""
    cells = prod(shape)
    return len(shape) == 2 and cells >= _LEAST_CELLS and filled < _GREATEST_SHARE * cells


def packed(digit: Digit) -> Digit:
    """Drop any stored zeros, and return the digit in the form that suits it."""
    if isinstance(digit, Sparse):
        filled = np.flatnonzero(digit.data != 0)
        digit = Sparse(digit.shape, digit.cells.take(filled), digit.data.take(filled))
        return digit if is_worth_packing(len(filled), digit.shape) else dense(digit)
    if not is_worth_packing(int(np.count_nonzero(digit)), digit.shape):
        return digit
    cells = np.flatnonzero(digit.T)
    return Sparse(digit.shape, cells, digit.T.flat[cells])


def dense(digit: Digit) -> Array:
    return columns(digit, slice(None)) if isinstance(digit, Sparse) else digit


def added(a: Digit, b: Digit) -> Digit:
    """Return a new digit, since tallies share theirs."""
    if not (isinstance(a, Sparse) and isinstance(b, Sparse)):
        return dense(a) + dense(b)
    cells = np.concatenate([a.cells, b.cells])
    order = np.argsort(cells, kind="stable")
    cells, values = cells[order], np.concatenate([a.data, b.data])[order]
    twice = np.flatnonzero(cells[1:] == cells[:-1])
    values[twice] += values[twice + 1]
    values[twice + 1] = 0
    return packed(Sparse(a.shape, cells, values))


def columns(digit: Digit, piece: slice) -> Array:
    if not isinstance(digit, Sparse):
        return digit[:, piece]
    height, width = digit.shape
    start, stop, _ = piece.indices(width)
    span = slice(*np.searchsorted(digit.cells, [start * height, stop * height]))
    table = np.zeros((height, stop - start), np.int64)
    column, row = np.divmod(digit.cells[span], height)
    table[row, column - start] = digit.data[span]
    return table


def values_at(digit: Digit, row: Array, column: Array) -> Array:
    if not isinstance(digit, Sparse):
        return digit[row, column]
    wanted = column.astype(np.int64) * digit.shape[0] + row
    if not len(digit.cells):
        return np.zeros_like(wanted)
    places = np.minimum(np.searchsorted(digit.cells, wanted), len(digit.cells) - 1)
    return np.where(digit.cells[places] == wanted, digit.data[places], 0)


def summed(digit: Digit, axis: int) -> Digit:
    """Add up a table along an axis, which is kept, with length 1."""
    if not isinstance(digit, Sparse):
        return digit.sum(axis, keepdims=True)
    sums = np.zeros(digit.shape[1 - axis], np.int64)
    np.add.at(sums, np.divmod(digit.cells, digit.shape[0])[axis], digit.data)
    return packed(np.expand_dims(sums, axis))
