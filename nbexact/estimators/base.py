"""What the five estimators share: batches, priors, predictions and copies."""

from copy import copy, deepcopy
from fractions import Fraction
from math import ceil, log2
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import issparse
from sklearn import naive_bayes
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from nbexact.errors import LimitError, NbexactError, UndefinedError
from nbexact.estimators import inputs
from nbexact.estimators.fitted import fitted
from nbexact.estimators.learnt import Learnt, Settings, from_format_1, from_state, to_state
from nbexact.fast.answers import Model, Predictions
from nbexact.fast.pairs import Array
from nbexact.fast.rows import Rows, is_dense, stored
from nbexact.fast.sums import class_sums
from nbexact.fast.tally import Tally
from nbexact.kernel.posterior import MAX_DIGITS


class ExactNB:
    """Goes before a scikit-learn class, which supplies only the parameters and the tags."""

    _sparse: ClassVar[str | bool] = "csr"
    classes_: Array
    n_features_in_: int
    _learnt: Learnt

    def _settings(self, classes: int) -> Settings:
        """Check the parameters, and return their exact values."""
        raise NotImplementedError

    def _counted(self, learnt: Learnt, X: Rows, labels: Array, weights: Array | None) -> Learnt:
        """Add a batch to the sums, of which there are none at first."""
        raise NotImplementedError

    def _model(self) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Count the rows of X, exactly, forgetting any earlier ones. A refusal changes nothing."""
        return self._learn(X, y, None, sample_weight, is_first=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Count more rows. However they are batched, the model is that of one `fit`."""
        if not self.__sklearn_is_fitted__():
            if classes is None:
                raise NbexactError("classes must be passed on the first call to partial_fit.")
            return self._learn(X, y, np.unique(classes), sample_weight, is_first=True)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise NbexactError(
                f"`classes={classes!r}` is not the same as on last call to partial_fit, "
                f"was: {self.classes_!r}"
            )
        return self._learn(X, y, self.classes_, sample_weight, is_first=False)

    def _learn(self, X: Any, y: Any, classes: Array | None, weights: Any, is_first: bool) -> Self:
        """Checking X records its features, so those are put back if anything is refused."""
        before = dict(vars(self))
        try:
            X, y = self._validated(X, y, reset=is_first)
            if weights is not None:
                weights = inputs.exact_weights(weights, len(y))
                if classes is None and not weights.any():
                    raise NbexactError("Sample weights must contain at least one non-zero number.")
            self.classes_, labels = inputs.labels_of(y, classes, is_first)
            count = len(self.classes_)
            settings = self._settings(count)
            if weights is None:
                totals = Tally({0: np.bincount(labels, minlength=count).astype(np.int64)[:, None]})
            else:
                totals = class_sums(weights[:, None], labels, None, count)
            if is_first:
                learnt = Learnt(settings, totals, sums=[])
            else:
                totals += self._learnt.class_weights
                learnt = self._learnt._replace(settings=settings, class_weights=totals)
            self._learnt = self._counted(learnt, X, labels, weights)
            self._cache: dict[str, Any] = {}
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "_cache" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_cache"}
        if "_learnt" in state:
            state["_learnt"] = to_state(self._learnt)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if "_learnt" in state:
            state.update(_learnt=from_state(state["_learnt"]), _cache={})
        elif "_cache" in state:
            state["_learnt"] = from_format_1(state)
        vars(self).update(state)

    def to_sklearn(self) -> Any:
        """Return scikit-learn's own estimator, fitted, with each number rounded once.

        Exporters such as skl2onnx need that class. It predicts in floating point.
        """
        check_is_fitted(self)
        own = next(kind for kind in type(self).__mro__ if kind.__module__ == naive_bayes.__name__)
        peer = own()
        peer.set_params(**{name: _with_floats(getattr(self, name)) for name in peer.get_params()})
        for name in dir(self):
            is_fitted_attribute = name.endswith("_") and not name.startswith("_")
            if is_fitted_attribute:
                setattr(peer, name, deepcopy(getattr(self, name)))
        return peer

    @fitted
    def class_count_(self) -> Array:
        return self._learnt.class_weights.nearest()[:, 0]

    def _class_priors(self) -> list[Fraction]:
        if self._learnt.settings.priors:
            return self._learnt.settings.priors
        weights = self._learnt.class_weights.fractions()[:, 0]
        if weights.min() < 0 or not weights.any():
            raise UndefinedError("the classes' total weights are all zero, or one is negative")
        return list(weights / weights.sum())

    @fitted
    def _priors(self) -> list[Fraction]:
        return self._class_priors()

    @fitted
    def _answers(self) -> Predictions:
        return Predictions(self._model())

    def _checked(self, X: Any) -> Rows:
        """Check all but the values, which `_encode` checks while a block is in cache."""
        if self._needs_no_converting(X):
            return X
        return self._validated(X, reset=False)[0]

    def _needs_no_converting(self, X: Any) -> bool:
        """Whether scikit-learn's slower checks would accept X as it is."""
        is_plain = type(X) is np.ndarray or (issparse(X) and X.format == self._sparse)
        if not is_plain or "feature_names_in_" in vars(self):
            return False
        has_plain_numbers = X.dtype.char in inputs.NUMBER_TYPES and X.dtype.isnative
        has_spare_room = not is_dense(X) and len(X.data) != X.indptr[-1]
        has_right_shape = X.shape[1:] == (self.n_features_in_,) and X.shape[0] > 0
        return bool(has_plain_numbers and not has_spare_room and has_right_shape)

    def _validated(self, X: Any, *y: Any, reset: bool) -> list[Any]:
        """Return X, and y if it is given."""
        given = inputs.with_repeats_kept(X)
        options = {"accept_sparse": self._sparse, "ensure_all_finite": False}
        try:
            checked = validate_data(self, given, *y, reset=reset, **options)
        except OverflowError:
            raise NbexactError("X holds a number that is too large for a float") from None
        converted, *y_checked = checked if y else [checked]
        return [inputs.unrounded(given, converted, "X"), *y_checked]

    def _encode(self, rows: Rows) -> Rows:
        """Check a block of X, and turn it into the model's rows."""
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
            except UndefinedError, LimitError:
                exact[places] = [posterior.mpf(index, bits) or Fraction(0) for index in classes]
        return exact


def _with_floats(parameter: Any) -> Any:
    """Round any Fractions, which scikit-learn cannot use."""
    if np.asarray(parameter).dtype != object or parameter is None:
        return copy(parameter)
    return np.asarray(parameter, float).tolist()
