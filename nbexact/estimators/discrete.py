"""The estimators that count: how each reads a row, and how it smooths."""

import warnings
from collections.abc import Callable
from fractions import Fraction
from math import floor
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn import naive_bayes

from nbexact.errors import LimitError, NbexactError, UndefinedError
from nbexact.estimators.base import ExactNB
from nbexact.estimators.fitted import fitted
from nbexact.estimators.inputs import exact_number, exact_parameter, exact_priors
from nbexact.estimators.learnt import Learnt, Settings
from nbexact.fast.blocks import BLOCK, in_blocks
from nbexact.fast.digits import dense
from nbexact.fast.discrete import Discrete
from nbexact.fast.estimates import Estimates, nearest_log
from nbexact.fast.pairs import Array
from nbexact.fast.rows import Rows, cell_numbers, compressed, has_repeats, stored, with_values
from nbexact.fast.sums import class_sums
from nbexact.fast.tally import Tally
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

    def _settings(self, classes: int) -> Settings:
        for name in ["force_alpha", "fit_prior"]:
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise NbexactError(f"{name} must be True or False; got {getattr(self, name)!r}")
        alphas, kinds = self._alphas()
        if not self.force_alpha and min(alphas) < LEAST_ALPHA:
            message = (
                "alpha too small will result in numeric errors, "
                f"setting alpha = {LEAST_ALPHA:.1e}. Use `force_alpha=True` to keep alpha "
                "unchanged."
            )
            warnings.warn(message, stacklevel=4)
            alphas = [max(alpha, Fraction(LEAST_ALPHA)) for alpha in alphas]
        priors = exact_priors(self.class_prior, classes)
        if not priors and not self.fit_prior:
            priors = [Fraction(1, classes)] * classes
        return Settings(priors, alphas, kinds)

    def _alphas(self) -> tuple[list[Fraction], Array]:
        """Return the different values of alpha, and which of them each feature has."""
        if not np.ndim(self.alpha):
            return [exact_parameter(self, "alpha")], np.zeros(self.n_features_in_, np.intp)
        if np.shape(self.alpha) != (self.n_features_in_,):
            raise NbexactError(
                "When alpha is an array, it should contains `n_features`. "
                f"Got {np.size(self.alpha)} elements instead of {self.n_features_in_}."
            )
        values = np.asarray(self.alpha, None if hasattr(self.alpha, "dtype") else object)
        values, kinds = np.unique(values, return_inverse=True)
        problem = "All values in alpha must be greater than 0."
        return [exact_number(value, problem) for value in values], kinds

    def _counted(self, learnt: Learnt, X: Rows, labels: Array, weights: Array | None) -> Learnt:
        return self._with_batch(learnt, X, labels, weights, self._encode, X.shape[1])

    def _with_batch(
        self,
        learnt: Learnt,
        X: Rows,
        labels: Array,
        weights: Array | None,
        encode: Callable[[Rows], Rows],
        width: int,
    ) -> Learnt:
        classes = len(self.classes_)

        def count(block: Rows, place: slice) -> Tally:
            rows = encode(block)
            if stored(rows).min(initial=0) < 0:
                raise self._negative_values()
            own = None if weights is None else weights[place]
            return class_sums(rows, labels[place], own, classes)

        # Each block makes a whole table of counts, so it should outweigh one.
        size = min(max(BLOCK // 2, 2 * classes * width), 2 * BLOCK)
        blocks = in_blocks(count, X, size)
        start = learnt.sums[0] if learnt.sums else next(blocks)
        return learnt._replace(sums=[sum(blocks, start)])

    def _negative_values(self) -> NbexactError:
        return NbexactError(f"Negative values in data passed to {type(self).__name__} (input X).")

    @property
    def _counts(self) -> Tally:
        return self._learnt.sums[0]

    @property
    def _smoothing(self) -> Array:
        return np.array(self._learnt.settings.smoothing)

    def _smoothed(
        self, totals: Array, out_of: Tally | None = None, kinds: Array = None
    ) -> Estimates:
        """Return the estimates. Refuse a total of zero, unless that class's prior is 0."""
        alphas = self._smoothing
        if kinds is None:
            kinds = self._learnt.settings.kinds
        else:
            alphas = np.repeat(alphas, totals.shape[1])
        table = Estimates(self._counts, alphas, np.where(totals == 0, 1, totals), kinds, out_of)
        if table.has_negative() or totals.min() < 0:
            raise UndefinedError("a count is negative, from a negative weight or a value above 1")
        for label, prior, own in zip(self.classes_.tolist(), self._priors, totals, strict=True):
            if prior and not own.all():
                raise UndefinedError(f"with alpha=0, the estimates for class {label!r} are 0/0")
        return table

    def _all_alphas(self) -> Any:
        return self._smoothing @ np.bincount(self._learnt.settings.kinds).astype(object)

    @fitted
    def _theta(self) -> Estimates:
        return self._smoothed(self._counts.total(axis=1).fractions() + self._all_alphas())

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
        return np.array([nearest_log(prior) for prior in self._class_priors()])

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

    def _settings(self, classes: int) -> Settings:
        if self.norm:
            raise NbexactError(
                "norm=True is not supported: it divides by a sum of logarithms, "
                "and no known method decides ties between such scores"
            )
        return super()._settings(classes)

    @fitted
    def _priors(self) -> list[Fraction]:
        return [Fraction(1)] * len(self.classes_)

    @fitted
    def _theta(self) -> Estimates:
        totals = self._counts.total(axis=1).fractions()
        return self._smoothed(
            totals.sum() - totals + self._all_alphas(), self._counts.total(axis=0)
        )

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

    def _encode(self, rows: Rows) -> Rows:
        """As in scikit-learn, `binarize` is read at each call."""
        rows = super()._encode(rows)
        if self.binarize is None:
            return rows
        threshold = exact_parameter(self, "binarize")
        if has_repeats(rows):
            return _sums_above(rows, threshold)
        return with_values(rows, _above(stored(rows), threshold))

    @fitted
    def _totals(self) -> Array:
        return self._learnt.class_weights.fractions() + 2 * self._smoothing

    @fitted
    def _theta(self) -> Estimates:
        return self._smoothed(self._totals)

    def _model(self) -> Discrete:
        absent = self._smoothed(self._totals, self._learnt.class_weights)
        return Discrete(self._priors, self._theta, absent)


def _above(values: Array, threshold: Fraction) -> Array:
    """Compare exactly, by first rounding the threshold down to a number of the values' type."""
    if values.dtype.kind != "f":
        greatest = 1 if values.dtype == bool else np.iinfo(values.dtype).max
        return values > min(floor(threshold), greatest)
    below = nearest_double(*threshold.as_integer_ratio())
    below = np.float64(below if below <= threshold else np.nextafter(below, 0))
    return np.greater(values, below, signature="dd->?")


def _sums_above(rows: Rows, threshold: Fraction) -> Rows:
    """Compare the exact sum of the values that CSR rows store in each cell with the threshold."""
    cells = cell_numbers(rows)
    order = np.argsort(cells, kind="stable")
    cells = cells[order].astype(np.int64)
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    sums = Tally.of(rows.data[order]).map(lambda digit: np.add.reduceat(digit, firsts))
    if set(sums.digits) == {0}:
        marks = _above(sums.digits[0], threshold)
    else:
        numerators, denominator = sums.ratio()
        marks = numerators > floor(threshold * denominator)
    return csr_array((marks, np.divmod(cells[firsts], rows.shape[1])), rows.shape)


class CategoricalNB(_DiscreteNB, naive_bayes.CategoricalNB):  # type: ignore[misc]
    """Naive Bayes for categories 0 to K − 1: θ = (rows with it + α) / (rows + Kα)."""

    _sparse = False

    def _settings(self, classes: int) -> Settings:
        exact_parameter(self, "alpha")  # Refuses an array, which the other models accept.
        return super()._settings(classes)

    def _validated(self, X: Any, *y: Any, reset: bool) -> list[Any]:
        """As in scikit-learn, a category may be written in digits."""
        if isinstance(X, list | tuple | np.ndarray) and np.asarray(X).dtype.kind in "SU":
            X = np.asarray(X).astype(np.int64)
        return super()._validated(X, *y, reset=reset)

    def _counted(self, learnt: Learnt, X: Rows, labels: Array, weights: Array | None) -> Learnt:
        """The counts have a column for each category of each feature, and gain more as needed."""
        greatest = self._codes(np.stack([X.min(axis=0), X.max(axis=0)]))[1]
        sizes = np.maximum(greatest + 1, self._least_categories()).astype(np.int64)
        if learnt.sums:
            sizes = np.maximum(sizes, learnt.categories)
        if sizes.sum(dtype=float) * len(self.classes_) > MAX_CATEGORY_COUNTS:
            raise LimitError(f"classes × categories is over the limit of {MAX_CATEGORY_COUNTS:,}")
        sums = learnt.sums
        if sums and (sizes != learnt.categories).any():
            ends = np.repeat(np.cumsum(learnt.categories), sizes - learnt.categories)
            sums = [sums[0].map(lambda digit: np.insert(dense(digit), ends, 0, axis=1))]
        learnt = learnt._replace(sums=sums, categories=sizes)
        return self._with_batch(
            learnt, X, labels, weights, lambda rows: self._one_hot(rows, sizes), int(sizes.sum())
        )

    def _least_categories(self) -> Array:
        least = np.asarray(1 if self.min_categories is None else self.min_categories)
        if least.dtype.kind not in "iu":
            raise NbexactError(
                f"'min_categories' should have integral type. Got {least.dtype} instead."
            )
        if least.shape not in [(), (self.n_features_in_,)]:
            raise NbexactError(
                f"'min_categories' should have shape ({self.n_features_in_},) when an array-like "
                f"is provided. Got {least.shape} instead."
            )
        if least.min() < 1:
            raise NbexactError(f"'min_categories' should be positive. Got {least.min()} instead.")
        return least

    def _codes(self, rows: Rows) -> Array:
        """Drop any fraction, as scikit-learn does."""
        if super()._encode(rows).min() <= -1:
            raise self._negative_values()
        if rows.max().item() > MAX_CATEGORY_COUNTS:
            raise UnseenCategoryError(f"a category is over the limit of {MAX_CATEGORY_COUNTS:,}")
        return rows.astype(np.int64, order="C")

    def _encode(self, rows: Rows) -> Rows:
        return self._one_hot(rows, self._learnt.categories)

    def _one_hot(self, rows: Rows, sizes: Array) -> Rows:
        codes = self._codes(rows)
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
        totals = self._learnt.class_weights.fractions() + self._smoothing * sizes.astype(object)
        return self._smoothed(totals, kinds=np.repeat(kinds, self.n_categories_))

    def _by_feature(self, table: Array) -> list[Array]:
        return np.split(table, np.cumsum(self.n_categories_)[:-1], axis=1)

    @fitted
    def n_categories_(self) -> Array:
        return np.array(self._learnt.categories)

    @fitted
    def category_count_(self) -> list[Array]:
        return self._by_feature(self._counts.nearest())

    @fitted
    def feature_log_prob_(self) -> list[Array]:
        return self._by_feature(self._theta.rounded_logs())
