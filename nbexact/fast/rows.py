"""Rows of input, dense or CSR, and the values that they store."""

from copy import copy
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nbexact.fast.pairs import Array
from nbexact.kernel.score import Rational

type Rows = Any
"""A two-dimensional numpy array or CSR matrix of finite numbers."""

NARROW = 4
"""Up to this many columns of weights, scipy multiplies quicker by one column at a time."""


def is_dense(rows: Rows) -> bool:
    return isinstance(rows, np.ndarray)


def stored(rows: Rows) -> Array:
    return rows if is_dense(rows) else rows.data


def with_values(rows: Rows, values: Array) -> Rows:
    """Return rows that store other values in the same places."""
    if is_dense(rows):
        return values
    other = copy(rows)
    other.data = values
    return other


def lengths(rows: Rows) -> Array:
    """Return how many values each row stores."""
    return rows.shape[1] if is_dense(rows) else rows.indptr[1:] - rows.indptr[:-1]


def is_whole(values: Array) -> bool:
    """A few values are tried first, since fractions usually show at once."""
    if values.dtype.kind != "f":
        return True
    return all((np.rint(part) == part).all() for part in (values[:9], values))


def has_repeats(rows: Rows) -> bool:
    """Whether a CSR row stores a column twice. Sorting keys is quicker than sorting the matrix."""
    if is_dense(rows) or rows.has_canonical_format:
        return False
    keys = cell_numbers(rows)
    keys.sort()
    return bool((keys[1:] == keys[:-1]).any())


def cell_numbers(rows: Rows) -> Array:
    """Number the place of each value that CSR rows store, in the order of reading."""
    count, width = rows.shape
    starts = (np.arange(count) * width).astype(np.uint32 if count * width < 2**32 else np.uint64)
    numbers = np.repeat(starts, lengths(rows))
    numbers += rows.indices.astype(numbers.dtype)
    return numbers


def per_value(rows: Rows, numbers: Array) -> Array:
    """Spread a number a row over the values that the rows store."""
    return numbers[:, None] if is_dense(rows) else np.repeat(numbers, lengths(rows))


def row_sums(rows: Rows, values: Array) -> Array:
    """Add up each row's values, where `values` stands for what the rows store."""
    if is_dense(rows):
        return values @ np.ones(rows.shape[1], values.dtype)
    sums, filled = np.zeros(rows.shape[0], values.dtype), lengths(rows) > 0
    sums[filled] = np.add.reduceat(values, rows.indptr[:-1][filled])
    return sums


def compressed(kind: Any, values: Array, indices: Array, starts: Array, length: int) -> Any:
    """Make a CSR or CSC matrix, with lines of that length, without its constructor's copies."""
    shape = len(starts) - 1, length
    matrix = copy(_empty(kind, shape if kind is csr_array else shape[::-1]))
    matrix.data, matrix.indices = values, indices
    matrix.indptr = starts.astype(indices.dtype, copy=False)
    return matrix


@lru_cache(maxsize=16)
def _empty(kind: Any, shape: tuple[int, int]) -> Any:
    return kind(shape)


def rows_with(rows: Rows, features: Array) -> Array:
    """Return the numbers of the rows that may have a value for one of the marked features."""
    if is_dense(rows):
        return np.flatnonzero(rows[:, features].any(axis=1))
    return np.flatnonzero(with_values(rows, np.ones(rows.nnz, np.float32)) @ features)


def products(rows: Rows, weights: Array) -> Array:
    """Return (rows @ weights).T."""
    if is_dense(rows):
        return weights.T @ rows.T
    if 0 < weights.shape[1] <= NARROW:
        return np.array([rows @ column for column in weights.T])
    return np.ascontiguousarray((rows @ weights).T)


def distinct(rows: Rows) -> tuple[list[dict[int, Rational]], Array]:
    """Return the different rows, in the kernel's form, and where each row is among them."""
    if is_dense(rows):
        filled = np.flatnonzero(rows.any(axis=1))
        everywhere = np.arange(rows.shape[1])
        parts = ((everywhere, row) for row in rows[filled])
    else:
        filled = np.flatnonzero(lengths(rows))
        spans = map(slice, rows.indptr[filled].tolist(), rows.indptr[filled + 1].tolist())
        parts = ((rows.indices[span], rows.data[span]) for span in spans)
    exact: list[dict[int, Rational]] = [{}] if len(filled) < rows.shape[0] else []
    places = np.zeros(rows.shape[0], np.intp)
    seen: dict[tuple[bytes, bytes], int] = {}
    for index, (columns, values) in zip(filled.tolist(), parts, strict=True):
        key = (b"" if is_dense(rows) else columns.tobytes(), values.tobytes())
        if key not in seen:
            seen[key] = len(exact)
            exact.append(_exact_row(columns[values != 0], values[values != 0]))
        places[index] = seen[key]
    return exact, places


def _exact_row(columns: Array, values: Array) -> dict[int, Rational]:
    """A CSR row may store a column twice, which means the sum."""
    row: dict[int, Rational] = {}
    for column, value in zip(columns.tolist(), values.tolist(), strict=True):
        exact = int(value) if value == int(value) else Fraction(value)
        row[column] = row[column] + exact if column in row else exact
    return row
