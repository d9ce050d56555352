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

Tables = list[tuple[Estimates, int]]
"""Each with its sign: 1 for, or −1 against. Only Bernoulli has both."""


class Discrete:
    def __init__(
        self, priors: Sequence[Fraction], theta: Estimates | None, against: Estimates | None = None
    ) -> None:
        self.classes, self._priors = len(priors), priors
        self._tables = [(table, sign) for table, sign in [(theta, 1), (against, -1)] if table]
        self._absent = theta and against
        self.row_size = self._absent.shape[1] if self._absent else 1
        ones = [Fraction(1)] * len(priors)
        self._kernels = [Multinomial(ones, theta.theta)] if theta else []
        self._kernels += [Complement(against.theta)] if against else []

    @cached_property
    def _empty(self) -> list[Score]:
        """The scores of a row of zeros."""
        scores = [ONE.times([(prior, 1)]) for prior in self._priors]
        if self._absent:
            for index, score in enumerate(scores):
                levels, places = self._absent.levels(index, np.arange(self.row_size))
                scores[index] = score.times(zip(levels, np.bincount(places).tolist(), strict=True))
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
    def bounds(self) -> "DiscreteBounds":
        with np.errstate(all="ignore"):
            return DiscreteBounds(Pair.of(np.array(self._priors)), self._tables)


class DiscreteBounds:
    """The weights are ln(for / against). A second set gives the power of zero in each score."""

    row_cost = 0

    def __init__(self, priors: Pair, tables: Tables) -> None:
        (classes, width), self._is_bernoulli = tables[0][0].shape, len(tables) == 2
        weights = Pair(empty_weights(width, classes - 1), empty_weights(width, classes - 1))
        self._first, zeros = np.empty(width), np.zeros((width, classes), np.int8)

        def piece(features: slice) -> tuple[float, Pair, Array, float]:
            """Fill in weights. Return their error, then Σ ln(1 − θ), its zeros and its error."""
            parts, errors = [], 0.0
            for table, sign in tables:
                logs, zero, error = table.logs(features)
                parts.append(logs if sign > 0 else logs.scaled(-1))
                errors += 3 * error  # Two classes' errors, and the sum and difference below.
                if zero.any():
                    zeros[features] += sign * zero.T
            own = sum(parts[1:], parts[0])
            weights[features], self._first[features] = (own[1:] - own[0]).transposed(), own.high[0]
            if not self._is_bernoulli:
                return errors, Pair(np.zeros((1, classes)), np.zeros((1, classes))), 0, 0.0
            size = np.abs(logs.high).sum(axis=1).max()
            error = logs.high.shape[1] * error + 2 * total_error(width) * size
            return errors, logs.transposed().total()[None], zero.sum(axis=1), error

        pieces = in_threads(piece, tables[0][0].pieces())
        weight_errors, sums, absent_zeros, sum_errors = zip(*pieces, strict=True)
        log_priors = log_or_zero(priors)
        bias = log_priors + Pair.joined(list(sums)).total()
        error = 2 * LOG_ERROR * (1 + largest(log_priors.high)) + sum(sum_errors)
        error = 2 * (error + 2 * PAIR_ERROR * largest(bias.high))
        self._linear = Linear(weights, bias[1:] - bias[0], np.max(weight_errors), error)
        self._first_bias = bias.high[0]
        self._zero_weights = zeros.astype(float) if zeros.any() else None
        self._zero_bias = ((priors.high == 0) + sum(absent_zeros))[:, None]

    def rough(self, rows: Rows) -> Scores:
        return self._with_zeros(rows, self._linear.rough(rows))

    def split(self, rows: Rows) -> Scores:
        return self._with_zeros(rows, self._linear.split(rows))

    def careful(self, rows: Rows) -> Scores:
        return self._with_zeros(rows, self._linear.careful(sparse.csr_array(rows)))

    def careful_terms(self, rows: Rows) -> int:
        return int(np.max(lengths(rows)))

    def joint_logs(self, rows: Rows) -> Array:
        """Return the log scores themselves, in plain doubles, by adding the first class's back."""
        return (self.rough(rows).logs.high + (rows @ self._first + self._first_bias)).T

    def _with_zeros(self, rows: Rows, scores: Scores) -> Scores:
        """Mark a positive power of zero as impossible, and leave a negative one to the kernel.

        The power's sign is sure when its terms have one sign, or are small whole numbers.
        """
        powers = self._zero_bias
        if self._zero_weights is not None:
            values = stored(rows).astype(float)
            values[(values != 0) & (values != 1) if self._is_bernoulli else values < 0] = np.nan
            powers = powers + products(with_values(rows, values), self._zero_weights)
        if not powers.any():
            return scores
        high = np.where(powers == 0, scores.logs.high, np.where(powers > 0, -np.inf, np.nan))
        return Scores(Pair(high, scores.logs.low), scores.error)
