"""What the five estimators share: checks on input, batches, priors and predictions."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import wraps
from math import ceil, isfinite, log2
from numbers import Integral, Rational, Real
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nbexact.errors import LimitError, NbexactError, UndefinedError
from nbexact.fast.answers import Answers, Model
from nbexact.fast.pairs import Array
from nbexact.fast.rows import Rows, is_dense, stored
from nbexact.fast.tally import Tally
from nbexact.kernel.posterior import MAX_DIGITS


def fitted(compute: Callable[[Any], Any]) -> Any:
    """Make a read-only attribute that is worked out from the counts when it is first read."""

    @wraps(compute)
    def read(self: Any) -> Any:
        if "_cache" not in vars(self):
            check_is_fitted(self, "_cache")
        if compute.__name__ not in self._cache:
            self._cache[compute.__name__] = compute(self)
        return self._cache[compute.__name__]

    return property(read)


def exact_number(value: Any, name: str) -> Fraction:
    """Return a parameter's exact value, which for a float is its binary one."""
    number: Any = value
    if isinstance(value, Rational) and number >= 0:
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Real) and isfinite(value) and number >= 0:
        return Fraction(*number.as_integer_ratio())
    raise NbexactError(f"{name} must be a finite, non-negative number; got {value!r}")


class ExactNB:
    """Goes before a scikit-learn class, which supplies only the parameters and the tags."""

    _sparse: str | bool = "csr"
    classes_: Array
    n_features_in_: int
    _class_weights: Tally

    def _read_parameters(self, classes: int) -> None:
        """Check the parameters and keep their exact values."""
        raise NotImplementedError

    def _count(self, X: Rows, labels: Array, weights: Tally | None, fresh: bool) -> None:
        """Add a batch to the tallies, or start them with it if `fresh`."""
        raise NotImplementedError

    def _model(self) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the rows of X, exactly, forgetting any earlier ones."""
        vars(self).pop("_cache", None)
        return self._learn(X, y, None, sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Count more rows. Any batches give the same model as one `fit`, bit for bit."""
        if not self.__sklearn_is_fitted__():
            if classes is None:
                raise NbexactError("classes must be passed on the first call to partial_fit")
            return self._learn(X, y, np.unique(classes), sample_weight)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise NbexactError(f"classes={classes!r} is not the same as before: {self.classes_!r}")
        return self._learn(X, y, self.classes_, sample_weight)

    def _learn(self, X: Any, y: Any, classes: Array | None, sample_weight: Any) -> Self:
        fresh = not self.__sklearn_is_fitted__()
        X, y = self._validated(X, y, reset=fresh)
        weights = None if sample_weight is None else _weights(sample_weight, len(y))
        if classes is None and weights and not any(map(np.any, weights.digits.values())):
            raise NbexactError("sample_weight must contain at least one non-zero weight")
        classes, labels = _labels(y, classes, fresh)
        self._read_parameters(len(classes))
        self.classes_ = classes
        self._count(_native(X), labels, weights, fresh)

        def by_class(digit: Array) -> Array:
            sums = np.zeros(len(classes), np.int64)
            np.add.at(sums, labels, digit)
            return sums[:, None]

        batch = (weights or Tally({0: 1})).map(by_class).carried()
        self._class_weights = batch if fresh else self._class_weights + batch
        self._cache: dict[str, Any] = {}
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "_cache" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {name: {} if name == "_cache" else value for name, value in state.items()}

    @fitted
    def class_count_(self) -> Array:
        return self._class_weights.nearest()[:, 0]

    def _class_shares(self) -> list[Fraction]:
        weights = self._class_weights.fractions()[:, 0]
        if weights.min() < 0 or not weights.any():
            raise UndefinedError("the classes' total weights are all zero, or one is negative")
        return list(weights / weights.sum())

    @fitted
    def _answers(self) -> Answers:
        return Answers(self._model())

    def _checked(self, X: Any) -> Rows:
        """Check all but the values, which `_encode` checks while a block is in cache."""
        plain = type(X) is np.ndarray or (issparse(X) and X.format == self._sparse)
        if not (
            plain
            and X.dtype.kind in "biuf"
            and X.shape[1:] == (self.n_features_in_,)
            and X.shape[0]
            and "feature_names_in_" not in vars(self)
        ):
            X = self._validated(X, reset=False)
        return _native(X)

    def _validated(self, X: Any, *y: Any, reset: bool) -> Any:
        options = {"accept_sparse": self._sparse, "ensure_all_finite": False}
        return validate_data(self, _unrounded(X, "X"), *y, reset=reset, **options)

    def _encode(self, rows: Rows) -> Rows:
        values = stored(rows)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            assert_all_finite(values, input_name="X")
            raise NbexactError("X contains NaN or infinity")  # Even under `assume_finite`.
        return rows

    def predict(self, X: Any) -> Array:
        """Return each row's most probable class. An exact tie goes to the first in `classes_`."""
        labels = self._answers.labels(self._checked(X), self._encode)
        return self.classes_[labels]

    def predict_proba(self, X: Any) -> Array:
        """Return the doubles nearest to the exact probabilities."""
        return self._answers.probabilities(self._checked(X), self._encode, log=False)

    def predict_log_proba(self, X: Any) -> Array:
        """Return the doubles nearest to the exact probabilities' natural logarithms."""
        return self._answers.probabilities(self._checked(X), self._encode, log=True)

    def predict_exact(self, X: Any, digits: int = 50) -> Array:
        """Return the probabilities as Fractions, or where a row has none, as mpmath numbers.

        Those are correctly rounded to a number of bits that holds `digits` decimal digits. They
        also stand in for Fractions of over a million bits.
        """
        if not isinstance(digits, Integral) or not 1 <= digits <= MAX_DIGITS:
            raise LimitError(f"digits must be a whole number from 1 to {MAX_DIGITS:,}")
        answers, X = self._answers, self._checked(X)
        bits, classes = ceil((digits + 1) * log2(10)), range(len(self.classes_))
        exact = np.empty((X.shape[0], len(classes)), object)
        for places, posterior in answers.posteriors(X, self._encode, np.arange(X.shape[0])):
            try:
                exact[places] = [posterior.fraction(index) for index in classes]
            except (UndefinedError, LimitError):
                exact[places] = [posterior.mpf(index, bits) or Fraction(0) for index in classes]
        return exact


def exact_priors(priors: Any, classes: int) -> list[Fraction] | None:
    if priors is None:
        return None
    if np.shape(priors) != (classes,):
        raise NbexactError("Number of priors must match number of classes.")
    return [exact_number(prior, "each prior") for prior in priors]


def _unrounded(values: Any, name: str) -> Any:
    """Refuse numbers, such as Fraction(1, 3), that turning them into doubles would change."""
    array = np.asarray(values) if isinstance(values, list | tuple) else values
    if isinstance(array, np.ndarray) and array.dtype.char in "Og":
        for value in array.flat:
            if isinstance(value, Real | Decimal) and isfinite(value) and value != float(value):
                raise NbexactError(f"{name} holds {value!r}, which is not exactly a float")
    return array


def _native(X: Rows) -> Rows:
    """Use a type that scipy.sparse knows, and drop any room that a CSR matrix has to spare."""
    if X.dtype.kind not in "biuf" or X.dtype.char in "eg":
        return X.astype(float)
    if not X.dtype.isnative:
        return X.astype(X.dtype.newbyteorder())
    return X if is_dense(X) or len(X.data) == X.indptr[-1] else X.copy()


def _weights(sample_weight: Any, rows: int) -> Tally:
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = _unrounded(sample_weight, "sample_weight")
    weights = check_array(weights, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise NbexactError(f"sample_weight has shape {weights.shape}; expected {(rows,)}")
    return Tally.of(_native(weights))


def _labels(y: Array, classes: Array | None, fresh: bool) -> tuple[Array, Array]:
    """Return the classes, and each row's index among them."""
    present = np.unique(y) if y.dtype != object else np.array(sorted(set(y), key=str), object)
    if fresh:  # Twice each, or scikit-learn warns that so many classes look like regression.
        check_classification_targets(np.repeat(present, 2))
    if classes is None:
        classes = np.array(present.tolist()) if y.dtype == object else present
    elif unknown := set(present.tolist()) - set(classes.tolist()):
        raise NbexactError(f"y has labels {sorted(unknown)} that are not in the classes {classes}")
    return classes, np.searchsorted(classes, y.astype(str) if classes.dtype.kind == "U" else y)
