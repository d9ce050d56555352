"""Fitted attributes: worked out from the exact counts when first read, and never written."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from sklearn.utils.validation import check_is_fitted

_PARAMETERS = {
    "class_count_": "sample_weight",
    "class_log_prior_": "class_prior",
    "class_prior_": "priors",
    "epsilon_": "var_smoothing",
    "feature_log_prob_": "alpha",
    "n_categories_": "min_categories",
    "var_": "var_smoothing",
}
"""What to set instead of each attribute."""


def fitted(compute: Callable[[Any], Any]) -> Any:
    """Make an attribute that lasts until the estimator next learns."""
    name = compute.__name__

    def read(estimator: Any) -> Any:
        if "_cache" not in vars(estimator):
            check_is_fitted(estimator, "_cache")
        if name not in estimator._cache:
            value = compute(estimator)
            estimator._cache[name] = _frozen(value, name) if name.endswith("_") else value
        return estimator._cache[name]

    return property(read, lambda estimator, value: _refuse(name), doc=compute.__doc__)


def _refuse(name: str) -> NoReturn:
    advice = f"set {_PARAMETERS[name]} and fit again" if name in _PARAMETERS else "fit other data"
    raise AttributeError(
        f"{name} is read-only, since predictions use the exact counts; {advice}, "
        "or edit the float model that to_sklearn() returns"
    )


def _frozen(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return _Tables((_frozen(table, name) for table in value), name)
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    return value


class _Tables(list[Any]):
    """A table for each feature, in a list that cannot be changed. A copy is plain."""

    def __init__(self, tables: Any, name: str = "this list") -> None:
        super().__init__(tables)
        self._name = name

    def _refused(self, *arguments: Any, **options: Any) -> Any:
        _refuse(self._name)

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refused
    append = clear = extend = insert = pop = remove = reverse = sort = _refused

    def __reduce__(self) -> Any:
        return list, (list(self),)
