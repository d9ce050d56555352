"""Work on rows in blocks, spread over threads."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import pairwise
from threading import Lock

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController

from nbexact.fast.rows import Rows, compressed, is_dense, stored
from nbexact.process import cores

BLOCK = 1 << 20
"""Values in a block: few enough to stay in cache, and enough to outweigh a call to numpy."""
THREADS = min(cores(), 4)
_libraries = cache(ThreadpoolController)
_limiting_blas = Lock()


def in_blocks[Result](
    work: Callable[[Rows, slice], Result], rows: Rows, size: int = BLOCK, row_cost: int = 1
) -> Iterator[Result]:
    """Yield work(block, its place) for each block."""
    return in_threads(lambda place: work(block(rows, place), place), places(rows, size, row_cost))


def places(rows: Rows, size: int, row_cost: int) -> list[slice]:
    """Divide the rows into blocks of about `size` values, counting `row_cost` more for each row."""
    count = rows.shape[0]
    cost = stored(rows).size + count * row_cost
    if cost <= size // 2 or count == 1:
        return [slice(0, count)]
    starts = np.arange(count + 1) * rows.shape[1] if is_dense(rows) else rows.indptr
    costs = starts + np.arange(count + 1) * row_cost
    even = np.linspace(0, costs[-1], shares(cost, size) + 1).astype(np.int64)
    return [slice(*ends) for ends in pairwise(np.unique(np.searchsorted(costs, even)).tolist())]


def shares(cost: int, size: int) -> int:
    """Return how many parts of at most that size to make, so that each thread gets as many."""
    return -(-cost // (size * THREADS)) * THREADS


def pieces(shape: tuple[int, ...]) -> list[slice]:
    """Divide a table's columns into runs that are small enough to be dense and in cache."""
    classes, width = shape
    size = BLOCK // 16
    count = shares(classes * width, size) if classes * width > size // 2 else 1
    step = -(-width // count)
    return [slice(start, start + step) for start in range(0, width, step)]


def block(rows: Rows, place: slice) -> Rows:
    """Return those rows without copying their values."""
    if place.stop - place.start == rows.shape[0]:
        return rows
    if is_dense(rows):
        return rows[place]
    starts = rows.indptr[place.start : place.stop + 1]
    span = slice(starts[0], starts[-1])
    parts = rows.data[span], rows.indices[span], starts - starts[0]
    return compressed(csr_array, *parts, rows.shape[1])


def in_threads[Job, Result](work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Map in order, never far ahead of the reader. Overflow is expected, so numpy keeps quiet."""

    def quietly(job: Job) -> Result:
        with np.errstate(all="ignore"):
            return work(job)

    if len(jobs) == 1 or THREADS == 1:
        yield from map(quietly, jobs)
        return
    with ExitStack() as stack:
        if _limiting_blas.acquire(blocking=False):  # Its own threads would only fight with ours.
            stack.callback(_limiting_blas.release)
            stack.enter_context(_libraries().limit(limits=1, user_api="blas"))
        pool = stack.enter_context(ThreadPoolExecutor(THREADS))
        running: deque[Future[Result]] = deque()
        for job in jobs:
            running.append(pool.submit(quietly, job))
            if len(running) > 2 * THREADS:
                yield running.popleft().result()
        yield from (future.result() for future in running)
