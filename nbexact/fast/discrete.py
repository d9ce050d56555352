"""All four discrete models as one: score = prior · ∏ (for / against)^value.

| Model       | for | against | A row's values                                      |
| multinomial | θ   |         | counts                                              |
| categorical | θ   |         | 1 at each feature's category                        |
| complement  |     | θ       | counts                                              |
| Bernoulli   | θ   | 1 − θ   | 0 or 1, and the prior is multiplied by ∏ (1 − θ)    |
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nbexact.errors import UndefinedError
from nbexact.fast import ratios
from nbexact.fast.discrete_bounds import DiscreteBounds
from nbexact.fast.estimates import Estimates
from nbexact.fast.pairs import Array, Pair
from nbexact.fast.rounding import Scores, Tier
from nbexact.fast.rows import Rows, lengths
from nbexact.fast.tally import Tally
from nbexact.kernel.models import Complement, Multinomial, SparseRow
from nbexact.kernel.score import ONE, Score


class Discrete:
    def __init__(
        self, priors: Sequence[Fraction], theta: Estimates | None, against: Estimates | None = None
    ) -> None:
        self.classes, self._priors = len(priors), priors
        self._tables = [(table, sign) for table, sign in [(theta, 1), (against, -1)] if table]
        self._absent = against if theta else None  # Only Bernoulli has both tables.
        self._width = self._tables[0][0].counts.shape[1]
        self.row_size = self._width if self._absent else 1
        self._empty_scores: dict[int, Score] = {}

    def _empty(self, index: int) -> Score:
        """Return a class's score for a row of zeros."""
        if index not in self._empty_scores:
            score = ONE.times([(self._priors[index], 1)])
            if self._absent:
                features = np.arange(self._width)
                levels, places = self._absent.levels(np.full_like(features, index), features)
                score = score.times(zip(levels, np.bincount(places).tolist(), strict=True))
            self._empty_scores[index] = score
        return self._empty_scores[index]

    def scores(self, row: SparseRow) -> list[Score]:
        """A negative power of zero is refused here, before another zero can cancel it."""
        scores = [self._empty(index) for index in range(self.classes)]
        has_negative = min(row.values(), default=0) < 0
        above_one = [feature for feature, value in row.items() if value > 1]
        for table, sign in self._tables:
            theta: Any = table.exact(row)
            if has_negative and not all(own[feature] for own in theta for feature in row):
                raise UndefinedError("a negative value needs estimates that are not zero")
            if table is self._absent and not all(own[f] for own in theta for f in above_one):
                raise UndefinedError("a value above 1 needs estimates that are not 1")
            model = (
                Multinomial([Fraction(1)] * len(theta), theta) if sign > 0 else Complement(theta)
            )
            scores = list(map(Score.times, scores, model.factors(row)))
        return scores

    def compare(self, rows: Rows, a: Array, b: Array) -> Array:
        """Return the sign of score a − score b, for two possible classes a row."""
        return ratios.signs(*self._products(csr_array(rows), [(a, 1), (b, -1)]))

    def long_scores(self, rows: Rows) -> Scores:
        """Score in long integers, for counts so large that they magnify a Pair's error."""
        rows, shape = csr_array(rows), (self.classes, rows.shape[0])
        classes, places = np.indices(shape).reshape(2, -1)
        totals, errors, bits = ratios.logarithms(*self._products(rows[places], [(classes, 1)]))
        marks = self.bounds.with_zeros(rows, Scores(Pair(np.zeros(shape)), 0.0)).logs.high
        scores = Scores.of_integers(totals.reshape(shape), errors.reshape(shape), bits, marks == 0)
        scores.logs.high[np.isnan(marks)] = np.nan
        return scores

    def _products(
        self, rows: Rows, sides: list[tuple[Array, int]]
    ) -> tuple[list[Score], ratios.Powers]:
        """Write each row's product of scores. A side gives a class for each row, and its power.

        Each different estimate is numbered, so that equal ones cancel in a sum of sparse matrices.
        """
        factors = ratios.Factors()
        chosen = [classes for classes, _ in sides]
        terms = []
        for table, sign in self._tables:
            numbers = self._numbered(table, rows, chosen, factors)
            terms += [(own, sign * power) for own, (_, power) in zip(numbers, sides, strict=True)]
        starts = np.zeros(self.classes, np.intp)
        for index in np.unique(chosen).tolist():
            starts[index] = factors.number(self._empty(index))
        shape, ends = (rows.shape[0], len(factors.scores)), np.arange(rows.shape[0] + 1)

        def powers(digit: Array) -> Rows:
            return reduce(
                add, (csr_array((n * digit, own, rows.indptr), shape) for own, n in terms)
            )

        empty = (csr_array((np.full(len(own), n), starts[own], ends), shape) for own, n in sides)
        digits = Tally.of(rows.data).map(powers).digits
        return factors.scores, [(0, reduce(add, empty)), *digits.items()]

    def _numbered(
        self, table: Estimates, rows: Rows, sides: list[Array], factors: ratios.Factors
    ) -> list[Array]:
        """For each side's class a row, return the number of the estimate at each stored value."""
        cells = [np.repeat(side * self._width, lengths(rows)) + rows.indices for side in sides]
        is_used = np.zeros(self.classes * self._width, bool)
        for own in cells:
            is_used[own] = True
        used = np.flatnonzero(is_used)
        levels, places = table.levels(*np.divmod(used, self._width))
        numbers = np.empty(len(is_used), np.int32)
        numbers[used] = np.array([factors.number(ONE.times([(n, 1)])) for n in levels], int)[places]
        return [numbers[own] for own in cells]

    @cached_property
    def repeats(self) -> Array:
        """Mark the classes that always tie with an earlier one."""
        firsts: Any = self._priors
        for table, _ in self._tables:
            firsts = table.first_alike(firsts)
        return firsts != np.arange(self.classes)

    @cached_property
    def bounds(self) -> DiscreteBounds:
        with np.errstate(all="ignore"):
            bounds = DiscreteBounds(self._priors, self._tables)
        cost = 16 * self.classes
        bounds.for_probabilities.append(Tier(self.long_scores, value_cost=cost, row_cost=cost))
        return bounds
