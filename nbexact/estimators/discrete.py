"""The four estimators that count: how each reads a row, and how it smooths."""

import warnings
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import naive_bayes

from nbexact.errors import LimitError, NbexactError, UndefinedError
from nbexact.estimators.base import ExactNB, exact_number, exact_priors, fitted
from nbexact.fast.discrete import Discrete
from nbexact.fast.estimates import Estimates, nearest_log
from nbexact.fast.pairs import Array
from nbexact.fast.rows import (
    BLOCK,
    Rows,
    compressed,
    in_blocks,
    is_dense,
    lengths,
    stored,
    with_values,
)
from nbexact.fast.tally import MOST_TERMS, Tally, class_sums
from nbexact.kernel.posterior import nearest_double

LEAST_ALPHA = 1e-10
MAX_CATEGORY_COUNTS = 1 << 28


class UnseenCategoryError(NbexactError, IndexError):
    """A category beyond those in training. scikit-learn raises an IndexError for it."""


class _DiscreteNB(ExactNB):
    alpha: Any
    force_alpha: bool
    fit_prior: bool
    class_prior: Any
    _counts: Tally

    def _read_parameters(self, classes: int) -> None:
        for name in ["force_alpha", "fit_prior"]:
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise NbexactError(f"{name} must be True or False; got {getattr(self, name)!r}")
        values: Any = [self.alpha]
        kinds = np.zeros(self.n_features_in_, np.intp)
        if np.ndim(self.alpha):
            if np.shape(self.alpha) != kinds.shape:
                raise NbexactError(f"alpha must be one number, or {len(kinds)}: one a feature")
            values = np.asarray(self.alpha, getattr(self.alpha, "dtype", object))
            values, kinds = np.unique(values, return_inverse=True)
        alphas = np.array([exact_number(value, "alpha") for value in values])
        if not self.force_alpha and alphas.min() < LEAST_ALPHA:
            message = f"alpha too small; setting alpha = {LEAST_ALPHA} as force_alpha is False"
            warnings.warn(message, stacklevel=4)
            alphas = np.maximum(alphas, np.array(Fraction(LEAST_ALPHA)))
        priors = exact_priors(self.class_prior, classes)
        self._given_priors = priors or (
            None if self.fit_prior else [Fraction(1, classes)] * classes
        )
        self._alphas, self._kinds = alphas, kinds

    def _count(self, X: Rows, labels: Array, weights: Tally | None, fresh: bool) -> None:
        empty = Tally({0: np.zeros((len(self.classes_), X.shape[1]), np.int64)})
        self._counts = self._added(empty if fresh else self._counts, X, labels, weights)

    def _added(self, counts: Tally, X: Rows, labels: Array, weights: Tally | None) -> Tally:
        """Leave the estimator as it was, in case a block is refused."""
        factors = weights or Tally({0: np.ones(len(labels), np.int64)})

        def count(block: Rows, place: slice) -> Tally:
            rows = self._encode(block)
            if stored(rows).min(initial=0) < 0:
                raise NbexactError(f"Negative values in data passed to {type(self).__name__}")
            own = factors.map(lambda digit: digit[place])
            values = Tally.of(stored(rows), wide=weights is None)
            return class_sums(rows, values, labels[place], own, len(self.classes_))

        # Each block makes a whole table of counts, so it should outweigh one.
        table = next(iter(counts.digits.values())).size
        return sum(in_blocks(count, X, min(max(BLOCK // 4, 2 * table), MOST_TERMS // 2)), counts)

    @fitted
    def _priors(self) -> list[Fraction]:
        return self._given_priors or self._class_shares()

    def _smoothed(self, counts: Tally, totals: Array, kinds: Array | None = None) -> Estimates:
        """A class with prior 0 needs no estimates. Any other needs a total to divide by."""
        if counts.has_negative() or totals.min() < 0:
            raise UndefinedError("a count is negative, from a negative weight or a value above 1")
        for label, prior, own in zip(self.classes_.tolist(), self._priors, totals, strict=True):
            if prior and not own.all():
                raise UndefinedError(f"with alpha=0, the estimates for class {label!r} are 0/0")
        totals = np.where(totals == 0, 1, totals)
        if kinds is None:
            return Estimates(counts, self._alphas, totals, self._kinds)
        return Estimates(counts, np.repeat(self._alphas, totals.shape[1]), totals, kinds)

    def _normalised(self, counts: Tally) -> Estimates:
        alpha = self._alphas @ np.bincount(self._kinds).astype(object)
        return self._smoothed(counts, counts.total(axis=1).fractions() + alpha)

    @fitted
    def _theta(self) -> Estimates:
        return self._normalised(self._counts)

    def _model(self) -> Discrete:
        return Discrete(self._priors, self._theta)

    def predict_joint_log_proba(self, X: Any) -> Array:
        """Return ln P(row, class) in plain doubles: close, but not correctly rounded."""
        bounds, X = self._answers.model.bounds, self._checked(X)
        logs = np.vstack(list(in_blocks(lambda rows, _: bounds.joint_logs(self._encode(rows)), X)))
        if np.isnan(logs).any():
            raise UndefinedError("a joint log probability is infinite, or beyond plain doubles")
        return logs

    @fitted
    def class_log_prior_(self) -> Array:
        return np.array([nearest_log(p) for p in self._given_priors or self._class_shares()])

    @fitted
    def feature_log_prob_(self) -> Array:
        return self._theta.rounded_logs()


class _CountingNB(_DiscreteNB):
    @fitted
    def feature_count_(self) -> Array:
        return self._counts.nearest()


class MultinomialNB(_CountingNB, naive_bayes.MultinomialNB):  # type: ignore[misc]
    """Naive Bayes for counts, whole or not: θ = (count + α) / (class's total + Σα)."""


class ComplementNB(_CountingNB, naive_bayes.ComplementNB):  # type: ignore[misc]
    """Naive Bayes that scores a class by how badly the other classes' counts fit the row."""

    def _read_parameters(self, classes: int) -> None:
        if self.norm:
            raise NbexactError(
                "norm=True is not supported: it divides by a sum of logarithms, "
                "and no known method decides ties between such scores"
            )
        super()._read_parameters(classes)

    @fitted
    def _priors(self) -> list[Fraction]:
        return [Fraction(1)] * len(self.classes_)

    @fitted
    def _theta(self) -> Estimates:
        return self._normalised(self._counts.total(axis=0) - self._counts)

    def _model(self) -> Discrete:
        return Discrete(self._priors, None, self._theta)

    @fitted
    def feature_all_(self) -> Array:
        return self._counts.total(axis=0).nearest()[0]

    @fitted
    def feature_log_prob_(self) -> Array:
        return -self._theta.rounded_logs()


class BernoulliNB(_CountingNB, naive_bayes.BernoulliNB):  # type: ignore[misc]
    """Naive Bayes for features that are present or absent: θ = (rows with it + α) / (rows + 2α)."""

    def _read_parameters(self, classes: int) -> None:
        super()._read_parameters(classes)
        self._threshold = None if self.binarize is None else exact_number(self.binarize, "binarize")

    def _encode(self, rows: Rows) -> Rows:
        """A value exceeds the threshold just if it exceeds the next value of its type below."""
        rows, threshold = super()._encode(rows), self._threshold
        if threshold is None:
            return rows
        if not is_dense(rows) and _has_repeats(rows):
            rows = rows.copy()
            rows.sum_duplicates()
        values = stored(rows)
        if values.dtype.kind != "f":
            return with_values(rows, values > min(int(threshold), np.inf))
        below = nearest_double(*threshold.as_integer_ratio())
        below = np.float64(below if below <= threshold else np.nextafter(below, 0))
        return with_values(rows, np.greater(values, below, signature="dd->?"))

    @fitted
    def _totals(self) -> Array:
        return self._class_weights.fractions() + 2 * self._alphas

    @fitted
    def _theta(self) -> Estimates:
        return self._smoothed(self._counts, self._totals)

    def _model(self) -> Discrete:
        absent = self._smoothed(self._class_weights - self._counts, self._totals)
        return Discrete(self._priors, self._theta, absent)


def _has_repeats(rows: Rows) -> bool:
    """Whether a CSR row stores a column twice. Sorting keys is quicker than sorting the matrix."""
    if rows.has_canonical_format:
        return False
    count, width = rows.shape
    starts = (np.arange(count) * width).astype(np.uint32 if count * width < 2**32 else np.uint64)
    keys = np.repeat(starts, lengths(rows))
    keys += rows.indices.astype(keys.dtype)
    keys.sort()
    return bool((keys[1:] == keys[:-1]).any())


class CategoricalNB(_DiscreteNB, naive_bayes.CategoricalNB):  # type: ignore[misc]
    """Naive Bayes for categories 0 to K − 1: θ = (rows with it + α) / (rows + Kα)."""

    _sparse = False
    n_categories_: Array

    def _read_parameters(self, classes: int) -> None:
        exact_number(self.alpha, "alpha")
        super()._read_parameters(classes)

    def _count(self, X: Rows, labels: Array, weights: Tally | None, fresh: bool) -> None:
        """The counts have a column for each category of each feature, and gain more as needed."""
        least = np.asarray(1 if self.min_categories is None else self.min_categories)
        if least.dtype.kind not in "iu" or least.shape not in [(), X.shape[1:]] or least.min() < 1:
            raise NbexactError("min_categories must be a positive integer, or one for each feature")
        before = np.zeros(X.shape[1], np.int64) if fresh else self.n_categories_
        greatest = self._codes(np.stack([X.min(axis=0), X.max(axis=0)]))[1]
        sizes = np.maximum(np.maximum(greatest + 1, least), before).astype(np.int64)
        if sizes.sum(dtype=float) * len(self.classes_) > MAX_CATEGORY_COUNTS:
            raise LimitError(f"classes × categories is over the limit of {MAX_CATEGORY_COUNTS:,}")
        counts = Tally({0: np.zeros((len(self.classes_), 0), np.int64)}) if fresh else self._counts
        ends = np.repeat(np.cumsum(before), sizes - before)
        self.n_categories_ = sizes
        counts = counts.map(lambda digit: np.insert(digit, ends, 0, axis=1))
        self._counts = self._added(counts, X, labels, weights)

    def _codes(self, rows: Rows) -> Array:
        """Drop any fraction, as scikit-learn does."""
        if super()._encode(rows).min() <= -1:
            raise NbexactError("Negative values in data passed to CategoricalNB")
        if rows.max().item() > MAX_CATEGORY_COUNTS:
            raise UnseenCategoryError(f"a category is over the limit of {MAX_CATEGORY_COUNTS:,}")
        return rows.astype(np.int64, order="C")

    def _encode(self, rows: Rows) -> Rows:
        codes, sizes = self._codes(rows), self.n_categories_
        if (codes >= sizes).any():
            row, feature = np.argwhere(codes >= sizes)[0]
            raise UnseenCategoryError(
                f"feature {feature} has category {codes[row, feature]}, but training saw only 0 to "
                f"{sizes[feature] - 1}; declare more with min_categories"
            )
        ends = np.cumsum(sizes)
        codes += ends - sizes
        starts = np.arange(0, codes.size + 1, len(sizes))
        return compressed(
            csr_array, np.ones(codes.size, bool), codes.ravel(), starts, int(ends[-1])
        )

    @fitted
    def _theta(self) -> Estimates:
        sizes, kinds = np.unique(self.n_categories_, return_inverse=True)
        totals = self._class_weights.fractions() + self._alphas[0] * sizes.astype(object)
        return self._smoothed(self._counts, totals, np.repeat(kinds, self.n_categories_))

    def _by_feature(self, table: Array) -> list[Array]:
        return np.split(table, np.cumsum(self.n_categories_)[:-1], axis=1)

    @fitted
    def category_count_(self) -> list[Array]:
        return self._by_feature(self._counts.nearest())

    @fitted
    def feature_log_prob_(self) -> list[Array]:
        return self._by_feature(self._theta.rounded_logs())
