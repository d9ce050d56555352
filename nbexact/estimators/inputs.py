"""Turn what a caller passes into exact numbers, or refuse it. Nothing is rounded on the way in."""

from fractions import Fraction
from math import isfinite, nan
from numbers import Integral, Rational, Real
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from nbexact.errors import NbexactError
from nbexact.fast.pairs import Array, largest
from nbexact.fast.rows import Rows, is_dense, stored, with_values

NUMBER_TYPES = np.typecodes["AllInteger"] + "?fd"
"""The types that are used as they are. scipy.sparse knows them all."""
_LEAST_OVERFLOW = 2**1024 - 2**970
"""The least number that rounds to infinity."""


def exact_number(value: Any, problem: str) -> Fraction:
    """Return a parameter's exact value, which for a float is its binary one."""
    number: Any = value
    if isinstance(value, Rational) and number >= 0:
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Real) and isfinite(value) and number >= 0:
        return Fraction(*number.as_integer_ratio())
    raise NbexactError(f"{problem} Got {value!r}.")


def exact_parameter(estimator: Any, name: str) -> Fraction:
    owner = type(estimator).__name__
    problem = f"The {name!r} parameter of {owner} must be a finite, non-negative number."
    return exact_number(getattr(estimator, name), problem)


def exact_priors(priors: Any, classes: int) -> list[Fraction] | None:
    if priors is None:
        return None
    if np.shape(priors) != (classes,):
        raise NbexactError("Number of priors must match number of classes.")
    return [exact_number(prior, "Priors must be non-negative and finite.") for prior in priors]


def exact_weights(sample_weight: Any, rows: int) -> Array:
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    if weights.ndim != 1:
        raise NbexactError("Sample weights must be 1D array or scalar")
    if weights.shape != (rows,):
        raise NbexactError(f"sample_weight.shape == {weights.shape}, expected {(rows,)}!")
    weights = unrounded(sample_weight, weights, "sample_weight")
    return check_array(weights, ensure_2d=False, input_name="sample_weight")


def labels_of(y: Array, classes: Array | None, is_first: bool) -> tuple[Array, Array]:
    """Return the classes, and each row's index among them."""
    present = np.unique(y) if y.dtype != object else np.array(sorted(set(y), key=str), object)
    if is_first:  # Twice each, or scikit-learn warns that so many classes look like regression.
        check_classification_targets(np.repeat(present, 2))
    if classes is None:
        classes = np.array(present.tolist()) if y.dtype == object else present
    elif unknown := set(present.tolist()) - set(classes.tolist()):
        raise NbexactError(
            f"The target label(s) {sorted(unknown)} in y do not exist in the initial classes "
            f"{classes}"
        )
    wanted = y.astype(str) if classes.dtype.kind == "U" else y
    order = np.argsort(classes)  # A caller may have renamed the classes.
    return classes, order[np.searchsorted(classes, wanted, sorter=order)]


def with_repeats_kept(X: Any) -> Any:
    """Convert a COO matrix to CSR. scipy would add up a repeated cell in the values' own type."""
    if not (issparse(X) and X.format == "coo" and X.ndim == 2 and X.dtype != bool):
        return X
    rows = X.tocsr()
    if rows.nnz == X.nnz:
        return rows
    order = np.argsort(X.row, kind="stable")
    starts = np.searchsorted(X.row[order], np.arange(X.shape[0] + 1))
    return csr_array((X.data[order], X.col[order], starts), X.shape)


def unrounded(given: Any, converted: Rows, name: str) -> Rows:
    """Return the numbers given, in a type of NUMBER_TYPES that holds them all exactly.

    `converted` is the array that scikit-learn made of them, which may be rounded.
    """
    if not is_dense(converted) and hasattr(given, "columns") and _may_be_rounded(given, converted):
        converted = converted.toarray()
    if not is_dense(converted):
        values = converted.data[: converted.nnz]  # A CSR matrix may have room to spare.
        rows = with_values(converted, unrounded(values, values, name))
        rows.indices = rows.indices[: converted.nnz]
        return rows
    if converted.dtype.kind in "mM":
        raise NbexactError(f"{name} holds dates or durations; convert them to numbers first")
    if _may_be_rounded(given, converted):
        columns = _columns(given) or [np.asarray(given, object)]
        odd = next((value for column in columns for value in _not_doubles(column)), None)
        if odd is not None:
            return _as_integers(columns, odd, name).reshape(converted.shape)
    if converted.dtype.char not in NUMBER_TYPES:
        return converted.astype(float)
    return converted.astype(converted.dtype.newbyteorder("="), copy=False)


def _may_be_rounded(given: Any, converted: Array) -> bool:
    """Among machine numbers, only long doubles and integers beyond 2^53 can be rounded."""
    if converted.dtype.kind in "biu":
        return False
    if isinstance(given, list | tuple):
        types = {converted.dtype, np.dtype(int)}
    elif hasattr(given, "columns"):
        types = set(given.dtypes if hasattr(given, "iloc") else (c.dtype for c in _columns(given)))
    else:
        types = {np.asarray(given).dtype}
    if any(kind.kind not in "biuf" or _is_longer_than_double(kind) for kind in types):
        return True
    has_integers = any(kind.kind in "iu" for kind in types)
    return has_integers and not largest(stored(converted)) < 2**53


def _is_longer_than_double(kind: Any) -> bool:
    """On some machines, a long double is only a double."""
    long_double = np.dtype(np.longdouble)
    return bool(kind == long_double and long_double != np.float64)


def _columns(frame: Any) -> list[Array]:
    """Return a data frame's columns, each in its own type, or none if it is not a frame."""
    if not hasattr(frame, "columns"):
        return []
    if hasattr(frame, "iloc"):
        return [np.asarray(column) for _, column in frame.items()]
    return [np.asarray(frame[name]) for name in getattr(frame, "column_names", frame.columns)]


def _not_doubles(values: Array) -> Any:
    """Yield the finite values that no double equals."""
    if values.dtype.kind in "iu":
        values = values[np.abs(values.astype(float)) >= 2**53]
    elif values.dtype.char in NUMBER_TYPES:
        return
    for value in map(_plain, values.flat):
        if isinstance(value, float):
            continue
        if abs(value) >= _LEAST_OVERFLOW or value != float(value):
            yield value


def _plain(value: Any) -> Any:
    """Return a Python number, as numpy's scalars would be compared as doubles. Text is parsed."""
    if value is None:
        return nan
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Integral):
        return int(value)
    try:
        return int(value) if isinstance(value, str) else Fraction(*value.as_integer_ratio())
    except AttributeError, OverflowError, ValueError:
        return float(value)


def _as_integers(columns: list[Array], odd: object, name: str) -> Array:
    plain: list[Array] = [
        np.frompyfunc(_plain, 1, 1)(c) if c.dtype.kind not in "biuf" else c for c in columns
    ]
    with np.errstate(invalid="ignore"):
        are_whole = all(column.dtype.kind in "biu" or (column % 1 == 0).all() for column in plain)
    if are_whole:
        low = min(int(column.min()) for column in plain)
        high = max(int(column.max()) for column in plain)
        kind, start = (np.int64, -(2**63)) if high < 2**63 else (np.uint64, 0)
        if start <= low and high < 2**64:
            return np.column_stack([column.astype(kind) for column in plain])
    raise NbexactError(
        f"{name} holds {str(odd)[:40]}, which is not exactly a float, and {name} is not all 64-bit "
        "integers; to accept the rounding, convert it to floats first"
    )
