"""Rows of input, dense or CSR: their stored values, and work on them in blocks."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from copy import copy
from fractions import Fraction
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from nbexact.fast.pairs import Array
from nbexact.kernel.score import Rational
from nbexact.process import cores

Rows: TypeAlias = Any
"""A two-dimensional numpy array or CSR matrix of finite numbers."""
Result = TypeVar("Result")

BLOCK = 1 << 20
"""Values in a block: few enough to stay in cache, and enough to outweigh a call to numpy."""
THREADS = min(cores(), 4)
NARROW = 4
_libraries = cache(ThreadpoolController)
_limiting_blas = Lock()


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


def largest(values: Array) -> Any:
    """Return the greatest magnitude, as a Python number."""
    return max(values.max().item(), -values.min().item()) if values.size else 0


def as_doubles(values: Array) -> Array:
    """Convert exactly, with NaN for an integer that may not fit."""
    converted = values.astype(float, copy=False)
    if values.dtype.kind in "iu" and values.itemsize == 8 and largest(values) >= 2**53:
        converted[np.abs(converted) >= 2.0**53] = np.nan
    return converted


def compressed(kind: Any, values: Array, indices: Array, starts: Array, length: int) -> Any:
    """Make a CSR or CSC matrix, with lines of that length, without its constructor's copies."""
    shape = len(starts) - 1, length
    matrix = kind(shape if kind is csr_array else shape[::-1])
    matrix.data, matrix.indices = values, indices
    matrix.indptr = starts.astype(indices.dtype, copy=False)
    return matrix


def products(rows: Rows, weights: Array) -> Array:
    """Return (rows @ weights).T. For a few columns, scipy is quicker with one at a time."""
    if is_dense(rows):
        return weights.T @ rows.T
    if 0 < weights.shape[1] <= NARROW:
        return np.array([rows @ column for column in weights.T])
    return np.ascontiguousarray((rows @ weights).T)


def in_blocks(
    work: Callable[[Rows, slice], Result], rows: Rows, size: int = BLOCK, row_cost: int = 1
) -> Iterator[Result]:
    """Yield work(block, its place) for blocks of about `size` values, plus `row_cost` a row."""
    count = rows.shape[0]
    cost = stored(rows).size + count * row_cost
    if cost <= size // 2 or count == 1:
        return in_threads(lambda place: work(rows, place), [slice(0, count)])
    blocks = -(-cost // (size * THREADS)) * THREADS
    starts = np.arange(count + 1) * rows.shape[1] if is_dense(rows) else rows.indptr
    costs = starts + np.arange(count + 1) * row_cost
    cuts = np.unique(np.searchsorted(costs, np.linspace(0, costs[-1], blocks + 1))).tolist()

    def cut(place: slice) -> Result:
        if is_dense(rows):
            return work(rows[place], place)
        own = starts[place.start : place.stop + 1]
        span = slice(own[0], own[-1])
        parts = rows.data[span], rows.indices[span], own - own[0]
        return work(compressed(csr_array, *parts, rows.shape[1]), place)

    return in_threads(cut, [slice(*ends) for ends in pairwise(cuts)])


def in_threads(work: Callable[[slice], Result], places: Sequence[slice]) -> Iterator[Result]:
    """Map in order, never far ahead of the reader. Overflow is expected, so numpy keeps quiet."""

    def quietly(place: slice) -> Result:
        with np.errstate(all="ignore"):
            return work(place)

    if len(places) == 1 or THREADS == 1:
        yield from map(quietly, places)
        return
    with ExitStack() as stack:
        if _limiting_blas.acquire(blocking=False):  # Its own threads would only fight with ours.
            stack.callback(_limiting_blas.release)
            stack.enter_context(_libraries().limit(limits=1, user_api="blas"))
        pool = stack.enter_context(ThreadPoolExecutor(THREADS))
        running: deque[Future[Result]] = deque()
        for place in places:
            running.append(pool.submit(quietly, place))
            if len(running) > 2 * THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)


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
    places, seen = np.zeros(rows.shape[0], np.intp), dict[tuple[bytes, bytes], int]()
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
