"""The Gaussian estimator, from exact sums of the values and of their squares."""

from fractions import Fraction
from typing import Any

import numpy as np
from sklearn import naive_bayes

from nbexact.errors import NbexactError, UndefinedError
from nbexact.estimators.base import ExactNB
from nbexact.estimators.fitted import fitted
from nbexact.estimators.inputs import exact_parameter, exact_priors
from nbexact.estimators.learnt import Learnt, Settings
from nbexact.fast.blocks import BLOCK, in_blocks
from nbexact.fast.gaussian import Gaussian
from nbexact.fast.gaussian_long import Ratios
from nbexact.fast.pairs import Array, doubles
from nbexact.fast.rows import Rows
from nbexact.fast.sums import class_moments
from nbexact.fast.tally import Tally
from nbexact.kernel.posterior import nearest_double


class GaussianNB(ExactNB, naive_bayes.GaussianNB):  # type: ignore[misc]
    """Naive Bayes for measurements, with a normal density for each class and feature.

    Each variance gains ε: `var_smoothing` times the greatest variance of a feature over all rows,
    whatever their weights.
    """

    _sparse = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _settings(self, classes: int) -> Settings:
        priors = exact_priors(self.priors, classes)
        if priors and not np.isclose(float(sum(priors)), 1):
            raise NbexactError("The sum of the priors should be 1.")
        smoothing = exact_parameter(self, "var_smoothing")
        return Settings(priors, [smoothing], np.zeros(self.n_features_in_, np.intp))

    def _counted(self, learnt: Learnt, X: Rows, labels: Array, weights: Array | None) -> Learnt:
        classes = len(self.classes_)

        def count(block: Rows, place: slice) -> list[Tally]:
            sums = class_moments(self._encode(block), labels[place], None, classes)
            if weights is not None:
                sums += class_moments(block, labels[place], weights[place], classes)
            return sums

        # Each block makes whole tables, so it should outweigh them. Few rows allow long digits.
        sums, size = learnt.sums, max(BLOCK // 2, 8 * classes * X.shape[1])
        for more in in_blocks(count, X, size, row_cost=1 + (size >> 13)):
            sums = _added(sums, more)
        return learnt._replace(sums=sums, rows=learnt.rows + len(X))

    @fitted
    def _epsilon(self) -> Fraction:
        sums = (tally.total(axis=0) for tally in self._learnt.sums[:2])
        variances = _moments(Tally.of(np.array([[self._learnt.rows]])), *sums)[1]
        greatest = Fraction(variances.above.max(), variances.below.item())
        return self._learnt.settings.smoothing[0] * greatest

    @fitted
    def _parameters(self) -> tuple[Ratios, Ratios]:
        means, (above, below) = _moments(self._learnt.class_weights, *self._learnt.sums[-2:])
        top, bottom = self._epsilon.as_integer_ratio()
        return means, Ratios(above * bottom + top * below, below * bottom)

    def _model(self) -> Gaussian:
        """A class with prior 0 needs no density, so it borrows another's."""
        possible = [index for index, prior in enumerate(self._priors) if prior]
        weights, variances = self._learnt.class_weights.ratio()[0], self._parameters[1].above
        labels = self.classes_.tolist()
        for index in possible:
            label = labels[index]
            if weights[index] <= 0:
                raise UndefinedError(f"class {label!r} has a prior, but no rows to give it a mean")
            if variances[index].min() <= 0:
                size = "a negative variance" if variances[index].min() else "variance zero"
                raise UndefinedError(
                    f"feature {variances[index].argmin()} has {size} in class {label!r}, "
                    "even after var_smoothing, so its density is undefined"
                )
        sources = [index if prior else possible[0] for index, prior in enumerate(self._priors)]
        tables = (Ratios(above[sources], below[sources]) for above, below in self._parameters)
        return Gaussian(self._priors, *tables)

    def predict_joint_log_proba(self, X: Any) -> Array:
        """Return ln P(row, class) in plain doubles: close, but not correctly rounded."""
        classes, X = self._answers.model.classes, self._encode(self._checked(X))
        logs = np.full((len(X), classes), -np.inf)
        with np.errstate(all="ignore"):
            for index in np.flatnonzero(self.class_prior_):
                mean, variance = self.theta_[index], self.var_[index]
                peak = np.log(self.class_prior_[index]) - np.log(2 * np.pi * variance).sum() / 2
                logs[:, index] = peak - ((X - mean) ** 2 / variance).sum(axis=1) / 2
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


def _added(sums: list[Tally], more: list[Tally]) -> list[Tally]:
    """Add two lists of sums. In a list with no weighted sums, the plain two serve for those."""
    if not sums:
        return more
    if len(sums) != len(more):
        sums, more = sums[:2] + sums[-2:], more[:2] + more[-2:]
    return [a + b for a, b in zip(sums, more, strict=True)]


def _moments(weights: Tally, sums: Tally, squares: Tally) -> tuple[Ratios, Ratios]:
    """Return the means, Σx / n, and the variances, Σx² / n − mean². With no rows, both are 0."""
    n, n_unit = weights.ratio()
    first, first_unit = sums.ratio()
    second, second_unit = squares.ratio()
    n = np.where(n == 0, 1, n)
    unit = max(second_unit, first_unit**2)  # Both are powers of two.
    spread = second * (n * (unit // second_unit)) - first * first * (n_unit * unit // first_unit**2)
    return Ratios(first * n_unit, n * first_unit), Ratios(spread * n_unit, n * n * unit)
