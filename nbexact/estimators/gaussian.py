"""The Gaussian estimator, from exact sums of the values and of their squares."""

from fractions import Fraction
from typing import Any

import numpy as np
from sklearn import naive_bayes

from nbexact.errors import NbexactError, UndefinedError
from nbexact.estimators.base import ExactNB, exact_number, exact_priors, fitted
from nbexact.fast.gaussian import Gaussian, Ratios
from nbexact.fast.pairs import Array, doubles
from nbexact.fast.rows import BLOCK, Rows, in_blocks
from nbexact.fast.tally import Tally, class_sums
from nbexact.kernel.posterior import nearest_double


class GaussianNB(ExactNB, naive_bayes.GaussianNB):  # type: ignore[misc]
    """Naive Bayes for measurements, with a normal density for each class and feature.

    Each variance gains ε: `var_smoothing` times the greatest variance of a feature over all rows,
    whatever their weights.
    """

    _sparse = False
    _sums: list[Tally]
    """By class: Σx and Σx², then the same with weights."""
    _rows: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _read_parameters(self, classes: int) -> None:
        priors = exact_priors(self.priors, classes)
        if priors and not np.isclose(float(sum(priors)), 1):
            raise NbexactError("The sum of the priors should be 1.")
        self._smoothing = exact_number(self.var_smoothing, "var_smoothing")
        self._given_priors = priors

    def _count(self, X: Rows, labels: Array, weights: Tally | None, fresh: bool) -> None:
        classes = len(self.classes_)

        def count(block: Rows, place: slice) -> list[Tally]:
            """A block has under 2^15 rows, so even the long digits of squares can be added."""
            values = Tally.of(np.ascontiguousarray(self._encode(block)))
            squares, ones = values.squared(), Tally({0: np.ones(len(block), np.int64)})
            terms = [(values, ones), (squares, ones)]
            if weights:
                own = weights.map(lambda digit: digit[place])
                terms += [(values, own), (squares.carried(), own)]
            return [class_sums(block, term, labels[place], by, classes) for term, by in terms]

        sums = [Tally({0: np.zeros((classes, X.shape[1]), np.int64)})] * (4 if weights else 2)
        size = max(BLOCK // 8, 8 * classes * X.shape[1])
        for block in in_blocks(count, X, size, row_cost=size >> 14):
            sums = list(map(Tally.__add__, sums, block))
        sums = sums if weights else sums * 2
        self._sums = sums if fresh else list(map(Tally.__add__, self._sums, sums))
        self._rows = len(X) if fresh else self._rows + len(X)

    @fitted
    def _epsilon(self) -> Fraction:
        sums = (tally.total(axis=0) for tally in self._sums[:2])
        variances = _moments(Tally.of(np.array([[self._rows]])), *sums)[1]
        return self._smoothing * Fraction(variances.above.max(), variances.below.item())

    @fitted
    def _parameters(self) -> tuple[Ratios, Ratios]:
        means, (above, below) = _moments(self._class_weights, *self._sums[2:])
        top, bottom = self._epsilon.as_integer_ratio()
        return means, Ratios(above * bottom + top * below, below * bottom)

    @fitted
    def _priors(self) -> list[Fraction]:
        return self._given_priors or self._class_shares()

    def _model(self) -> Gaussian:
        """A class with prior 0 needs no density, so it borrows another's."""
        possible = [index for index, prior in enumerate(self._priors) if prior]
        weights, variances = self._class_weights.ratio()[0], self._parameters[1].above
        for index in possible:
            label = self.classes_.tolist()[index]
            if weights[index] <= 0:
                raise UndefinedError(f"class {label!r} has a prior, but no rows to give it a mean")
            if variances[index].min() <= 0:
                raise UndefinedError(
                    f"feature {variances[index].argmin()} has variance zero in class {label!r}, "
                    "even after var_smoothing, so its density is undefined"
                )
        sources = [index if prior else possible[0] for index, prior in enumerate(self._priors)]
        tables = (Ratios(above[sources], below[sources]) for above, below in self._parameters)
        return Gaussian(self._priors, *tables)

    def predict_joint_log_proba(self, X: Any) -> Array:
        """Return ln P(row, class) in plain doubles: close, but not correctly rounded."""
        _, X = self._answers, self._encode(self._checked(X))
        with np.errstate(all="ignore"):
            logs = np.where(self.class_prior_, self._joint_log_likelihood(X.astype(float)), -np.inf)
        if np.isnan(logs).any():
            raise UndefinedError("a joint log probability is beyond plain doubles")
        return logs

    @fitted
    def class_prior_(self) -> Array:
        return np.array(self._priors, float)

    @fitted
    def epsilon_(self) -> float:
        return nearest_double(*self._epsilon.as_integer_ratio())

    @fitted
    def theta_(self) -> Array:
        return doubles(*self._parameters[0])

    @fitted
    def var_(self) -> Array:
        return doubles(*self._parameters[1])


def _moments(weights: Tally, sums: Tally, squares: Tally) -> tuple[Ratios, Ratios]:
    """Return the means, Σx / n, and the variances, Σx² / n − mean². With no rows, both are 0."""
    (n, n_unit), (first, first_unit), (second, second_unit) = (
        tally.ratio() for tally in (weights, sums, squares)
    )
    n = np.where(n == 0, 1, n)
    unit = max(second_unit, first_unit**2)  # Both are powers of two.
    spread = second * (n * (unit // second_unit)) - first * first * (n_unit * unit // first_unit**2)
    return Ratios(first * n_unit, n * first_unit), Ratios(spread * n_unit, n * n * unit)
