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
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nbexact.errors import UndefinedError
from nbexact.fast import ratios
from nbexact.fast.discrete_bounds import DiscreteBounds
from nbexact.fast.estimates import Estimates
from nbexact.fast.pairs import Array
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
        self._absent = theta and against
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
        """Return the sign of score a − score b, for two possible classes a row.

        Each different estimate is numbered, so that equal ones cancel in a sum of sparse matrices.
        """
        rows, factors = csr_array(rows), ratios.Factors()
        sides = []
        for table, sign in self._tables:
            first, second = self._numbered(table, rows, [a, b], factors)
            sides += [(first, sign), (second, -sign)]
        starts = np.zeros(self.classes, np.intp)
        for index in np.union1d(a, b).tolist():
            starts[index] = factors.number(self._empty(index))
        shape, ends = (len(a), len(factors.scores)), np.arange(len(a) + 1)

        def powers(digit: Array) -> Rows:
            parts = [csr_array((sign * digit, own, rows.indptr), shape) for own, sign in sides]
            return sum(parts[1:], parts[0])

        ones = np.ones(len(a), np.int64)
        above, below = (csr_array((ones, starts[side], ends), shape) for side in (a, b))
        digits = Tally.of(rows.data).map(powers).digits
        return ratios.signs(factors.scores, [(0, above - below), *digits.items()])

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
            return DiscreteBounds(self._priors, self._tables)
