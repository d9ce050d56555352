"""All four discrete models as one: score = prior · ∏ (for / against)^value.

| Model       | for | against | A row's values                                      |
| multinomial | θ   |         | counts                                              |
| categorical | θ   |         | 1 at each feature's category                        |
| complement  |     | θ       | counts                                              |
| Bernoulli   | θ   | 1 − θ   | 0 or 1, and the prior is multiplied by ∏ (1 − θ)    |
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nbexact.errors import UndefinedError
from nbexact.fast.elementary import LOG_ERROR
from nbexact.fast.estimates import Estimates, log_or_zero
from nbexact.fast.linear import Linear, empty_weights
from nbexact.fast.pairs import PAIR_ERROR, Array, Pair, total_error
from nbexact.fast.rounding import Scores
from nbexact.fast.rows import (
    Rows,
    distinct,
    in_threads,
    largest,
    lengths,
    products,
    stored,
    with_values,
)
from nbexact.fast.tally import BITS, Tally
from nbexact.kernel.models import Complement, Multinomial, SparseRow
from nbexact.kernel.posterior import compare
from nbexact.kernel.score import ONE, Score


class _Logs(NamedTuple):
    linear: Linear
    first: tuple[Array, float]
    """The first class's weights and bias, which `linear` leaves out."""
    zeros: tuple[Array | None, Array]
    """Weights and a bias that give the power of zero in a score."""


class Discrete:
    def __init__(
        self, priors: Sequence[Fraction], theta: Estimates | None, against: Estimates | None = None
    ) -> None:
        self.classes, self._priors = len(priors), priors
        self._tables = [(table, sign) for table, sign in [(theta, 1), (against, -1)] if table]
        self._absent = theta and against
        self._kernels = [
            Multinomial([Fraction(1)] * len(priors), table.theta)
            if sign > 0
            else Complement(table.theta)
            for table, sign in self._tables
        ]
        self.row_size = self._absent.shape[1] if self._absent else 1
        self.split_cost, self.closer_cost = 0, 8 * self.classes

    @cached_property
    def _empty(self) -> list[Score]:
        """The scores of a row of zeros."""
        scores = [ONE.times([(prior, 1)]) for prior in self._priors]
        for index in range(self.classes if self._absent else 0):
            levels, places = self._tables[1][0].levels(index, np.arange(self.row_size))
            repeats = np.bincount(places).tolist()
            scores[index] = scores[index].times(zip(levels, repeats, strict=True))
        return scores

    def scores(self, row: SparseRow) -> list[Score]:
        scores = self._empty
        for kernel in self._kernels:
            factors = kernel.factors(row)
            if min(row.values(), default=0) < 0 and not all(b for own in factors for b, _ in own):
                raise UndefinedError("a negative value needs estimates that are not zero")
            scores = list(map(Score.times, scores, factors))
        return scores

    def compare(self, rows: Rows, a: int, b: int) -> Array:
        """Return the sign of score a − score b. Equal estimates cancel before the kernel is asked.

        The matrix `powers` takes a row to the power of each different estimate in a / b. It is
        applied to the row's digits, so the result is exact.
        """
        rows = sparse.csr_array(rows)
        used = np.flatnonzero(np.bincount(rows.indices))
        used = used[np.any([table.may_differ(a, b, used) for table, _ in self._tables], axis=0)]
        known: dict[Fraction, int] = {}
        columns, signs = [], []
        for table, sign in self._tables:
            for index, side in [(a, sign), (b, -sign)]:
                levels, places = table.levels(index, used)
                numbers = np.array([known.setdefault(level, len(known)) for level in levels], int)
                columns.append(numbers[places])
                signs.append(np.full(len(used), side))
        entries = np.concatenate(signs), (np.tile(used, len(signs)), np.concatenate(columns))
        powers = sparse.csr_array(entries, (rows.shape[1], len(known) + 1))
        powers.eliminate_zeros()
        digits = Tally.of(rows.data).digits
        left = sparse.hstack([with_values(rows, d) @ powers for d in digits.values()], "csr")
        units = [Fraction(2) ** (BITS * place) if place else 1 for place in digits]
        meanings = [(level, unit) for unit in units for level in [*known, Fraction(1)]]
        start = self._empty[a].over(self._empty[b])
        different, places = distinct(left.sorted_indices())
        ratios = (
            start.times((meanings[key][0], meanings[key][1] * n) for key, n in row.items())
            for row in different
        )
        return np.array([compare(ratio, ONE) for ratio in ratios])[places]

    @cached_property
    def _logs(self) -> _Logs:
        """Build the weights in pieces that fit the cache."""
        table = self._tables[0][0]
        shape = table.shape[1], self.classes - 1
        weights, first = Pair(empty_weights(*shape), empty_weights(*shape)), np.empty(shape[0])
        zeros = np.zeros(table.shape[::-1], np.int8)

        def piece(features: slice) -> tuple[float, Pair, Array, float]:
            parts = []
            for table, sign in self._tables:
                logs, zero, error = table.logs(features)
                parts.append((logs if sign > 0 else logs.scaled(-1), error))
                if zero.any():
                    zeros[features] += sign * zero.T
            own = parts[0][0] + parts[1][0] if self._absent else parts[0][0]
            weights[features], first[features] = (own[1:] - own[0]).transposed(), own.high[0]
            # The sum and the difference each add under a quarter to the tables' errors.
            weight_error = 3 * sum(error for _, error in parts)
            if not self._absent:
                return weight_error, Pair(0.0), 0, 0.0
            size = logs.high.shape[1]
            error = size * error + total_error(shape[0] ** 2) * np.abs(logs.high).sum(axis=1).max()
            return weight_error, logs.transposed().total()[None], zero.sum(axis=1), error

        errors, sums, absent_zeros, sum_errors = zip(
            *in_threads(piece, table.pieces()), strict=True
        )
        priors = Pair.of(np.array(self._priors))
        bias = log_or_zero(priors)
        error = LOG_ERROR * (2 + 2 * largest(bias.high)) + sum(sum_errors)
        if self._absent:
            bias += Pair.joined(list(sums)).total()
        error = 2 * (error + 2 * PAIR_ERROR * largest(bias.high))
        return _Logs(
            Linear(weights, bias[1:] - bias[0], np.max(errors), error),
            (first, bias.high[0]),
            (
                zeros.astype(float) if zeros.any() else None,
                ((priors.high == 0) + sum(absent_zeros))[:, None],
            ),
        )

    def prepare(self) -> None:
        with np.errstate(all="ignore"):
            _ = self._logs

    def rough(self, rows: Rows) -> Scores:
        return self._with_zeros(rows, self._logs.linear.rough(rows))

    def split(self, rows: Rows) -> Scores:
        return self._with_zeros(rows, self._logs.linear.split(rows))

    def careful(self, rows: Rows) -> Scores:
        return self._with_zeros(rows, self._logs.linear.careful(sparse.csr_array(rows)))

    closer = split

    def careful_cost(self, rows: Rows) -> int:
        return int(np.max(lengths(rows))) * self.classes

    def joint_logs(self, rows: Rows) -> Array:
        """Return the log scores themselves, in plain doubles."""
        weights, bias = self._logs.first
        return (self.rough(rows).logs.high + (rows @ weights + bias)).T

    def _with_zeros(self, rows: Rows, scores: Scores) -> Scores:
        """Mark a positive power of zero as impossible, and leave a negative one to the kernel.

        The power's sign is sure when its terms have one sign, or are small whole numbers.
        """
        weights, powers = self._logs.zeros
        if weights is not None:
            values = stored(rows)
            if values.min(initial=0) < 0 or (self._absent and values.dtype != bool):
                unsure = (values != 0) & (values != 1) if self._absent else values < 0
                values = np.where(unsure, np.nan, values)
            powers = powers + products(with_values(rows, values.astype(float)), weights)
        if powers.any():
            high = np.where(powers == 0, scores.logs.high, np.where(powers > 0, -np.inf, np.nan))
            return Scores(Pair(high, scores.logs.low), scores.error)
        return scores
