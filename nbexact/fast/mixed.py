"""A model made of several parts, whose log scores add. Rows that no bound decides are left open."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from math import lcm
from typing import NamedTuple

import numpy as np

from nbexact.fast.blocks import BLOCK, block, in_threads, shares
from nbexact.fast.discrete_bounds import DiscreteBounds
from nbexact.fast.elementary import LOG_ERROR, log_of_fractions
from nbexact.fast.gaussian_bounds import GaussianBounds
from nbexact.fast.gaussian_long import Ratios
from nbexact.fast.pairs import PAIR_ERROR, Array, Pair, integer_ratios, largest
from nbexact.fast.rounding import Scores, contenders, probabilities
from nbexact.fast.rows import Rows, stored


class Levels:
    """A table of estimates with few different values: θ[class, feature] = values[places[...]]."""

    def __init__(self, values: Array, places: Array) -> None:
        self.shape, self._places = places.shape, places
        self._zeros, self._logs = values == 0, log_of_fractions(values)

    def logs(self, piece: slice) -> tuple[Pair, Array, float]:
        """As `Estimates.logs`."""
        places = self._places[:, piece]
        return self._logs[places], self._zeros[places], LOG_ERROR * (2 + largest(self._logs.high))


class Part(NamedTuple):
    bounds: DiscreteBounds | GaussianBounds
    rows: Rows
    left_out: Array = ()
    """The rows to which this part adds nothing."""


def discrete_part(
    priors: Sequence[Fraction], theta: Levels, absent: Levels | None, rows: Rows
) -> Part:
    tables = [(theta, 1)]
    if absent:
        tables.append((absent, -1))
    with np.errstate(all="ignore"):
        return Part(DiscreteBounds(priors, tables), rows)


def gaussian_part(means: Array, variances: Array, rows: Rows) -> Part:
    """The tables hold Fractions, with a row a class."""
    priors, features = [Fraction(1)] * len(means), np.arange(means.shape[1])
    with np.errstate(all="ignore"):
        return Part(GaussianBounds(priors, _ratios(means), _ratios(variances), features), rows)


def _ratios(fractions: Array) -> Ratios:
    above, below = integer_ratios(fractions)
    shared = np.array([[lcm(*own)] for own in below], object)
    return Ratios(above * (shared // below), shared)


class Decided(NamedTuple):
    labels: list[int]
    """-1 where the bounds do not decide."""
    nearest: Array
    """The probabilities' nearest doubles, by class and row. NaN where the bounds do not decide."""

    def probabilities(self, labels: Sequence[int]) -> list[float]:
        return list(self.nearest[labels, np.arange(len(labels))].tolist())


def decide_parts(parts: Sequence[Part], count: int) -> Decided | None:
    def attempt(numbers: Array, careful: bool) -> tuple[Array, Array]:
        scores = _total([_scores(part, numbers, careful) for part in parts])
        marks = contenders(scores)
        nearest, decided = probabilities(scores, careful)
        labels = np.where(marks.sum(axis=0) == 1, marks.argmax(axis=0), -1)
        return labels, np.where(decided, nearest, np.nan)

    classes = parts[0].bounds.classes
    if classes == 1:
        return None
    labels, nearest = np.full(count, -1), np.full((classes, count), np.nan)
    values_a_row = sum(stored(part.rows).size for part in parts) // count
    pending = np.arange(count)
    for careful in False, True:
        cost = len(pending) * (values_a_row * (classes if careful else 1) + 4 * classes)
        groups = np.array_split(pending, min(len(pending), shares(cost, BLOCK // 4)))
        results = in_threads(partial(attempt, careful=careful), groups)
        for own, found in zip(groups, results, strict=True):
            labels[own], nearest[:, own] = found
        pending = np.flatnonzero((labels < 0) | np.isnan(nearest).any(axis=0))
        if not len(pending):
            break
    return Decided(labels.tolist(), nearest)


def _scores(part: Part, numbers: Array, careful: bool) -> Scores:
    first, last = int(numbers[0]), int(numbers[-1])
    is_run = last - first + 1 == len(numbers)
    rows = block(part.rows, slice(first, last + 1)) if is_run else part.rows[numbers]
    logs, errors = part.bounds.careful(rows) if careful else part.bounds.split(rows)
    is_left_out = np.isin(numbers, part.left_out)
    return Scores(logs.where(~is_left_out, Pair(0.0)), np.where(is_left_out, 0, errors))


def _total(parts: list[Scores]) -> Scores:
    """Each sum, and the subtraction that follows, loses PAIR_ERROR of the magnitudes."""
    if len(parts) == 1:
        return parts[0]
    finite = [logs.where(logs.high != -np.inf, Pair(0.0)) for logs, _ in parts]
    total, size = sum(finite[1:], finite[0]), sum(np.abs(logs.high) for logs in finite)
    errors = sum(errors for _, errors in parts) + len(parts) * PAIR_ERROR * size
    is_impossible = np.any([logs.high == -np.inf for logs, _ in parts], axis=0)
    total.high[is_impossible & ~np.isnan(total.high)] = -np.inf
    return Scores(total, 1.01 * errors)
