"""What an estimator has learnt, and how a pickle stores it.

A pickle is stored data, so its state has a format number and holds only plain values, Fractions and
arrays. Format 2 is the entry `_learnt`, a dict with the fields of `Learnt`. In it a tally is a dict
from exponents to digits, and a sparse digit is (shape, cell numbers, values).
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from nbexact.errors import NbexactError
from nbexact.fast.digits import Digit, Sparse
from nbexact.fast.pairs import Array, largest
from nbexact.fast.rows import is_dense
from nbexact.fast.tally import Tally

FORMAT = 2


class Settings(NamedTuple):
    """The exact parameters at the time of the last batch."""

    priors: list[Fraction] | None
    """None if they come from the classes' weights."""
    smoothing: list[Fraction]
    """The different values of `alpha`, or the one of `var_smoothing`."""
    kinds: Array
    """Which of those each feature has."""


class Learnt(NamedTuple):
    settings: Settings
    class_weights: Tally
    sums: list[Tally]
    """By class and feature: the counts; or Σx and Σx², and the same with weights if any came."""
    rows: int = 0
    """How many rows came, for a Gaussian model."""
    categories: Array = None
    """How many each feature has, for a categorical model."""


def to_state(learnt: Learnt) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "priors": learnt.settings.priors,
        "smoothing": learnt.settings.smoothing,
        "kinds": _narrowed(learnt.settings.kinds),
        "class_weights": _stored_tally(learnt.class_weights),
        "sums": [_stored_tally(tally) for tally in learnt.sums],
        "rows": learnt.rows,
        "categories": learnt.categories,
    }


def from_state(state: dict[str, Any]) -> Learnt:
    if state["format"] != FORMAT:
        raise NbexactError(
            f"this estimator was saved in format {state['format']}, and this release of nbexact "
            f"reads up to {FORMAT}; upgrade nbexact"
        )
    return Learnt(
        Settings(state["priors"], state["smoothing"], np.array(state["kinds"], np.intp)),
        _loaded_tally(state["class_weights"]),
        [_loaded_tally(tally) for tally in state["sums"]],
        state["rows"],
        state["categories"],
    )


def from_format_1(attributes: dict[str, Any]) -> Learnt:
    """Take the private attributes of release 0.1.0 out of an estimator's state."""

    def tally(old: Tally) -> Tally:
        return _loaded_tally({20 * place: digit for place, digit in old.digits.items()})

    if "_sums" in attributes:
        sums, smoothing = attributes.pop("_sums"), [attributes.pop("_smoothing")]
    else:
        sums, smoothing = [attributes.pop("_counts")], list(attributes.pop("_alphas"))
    kinds = attributes.pop("_kinds", np.zeros(attributes["n_features_in_"], np.intp))
    attributes.pop("_threshold", None)
    return Learnt(
        Settings(attributes.pop("_given_priors"), smoothing, kinds),
        tally(attributes.pop("_class_weights")),
        [tally(old) for old in sums],
        attributes.pop("_rows", 0),
        attributes.pop("n_categories_", None),
    )


def _narrowed(integers: Array) -> Array:
    return integers.astype(np.min_scalar_type(-1 - largest(integers)))


def _stored_tally(tally: Tally) -> dict[int, Any]:
    def stored(digit: Digit) -> Any:
        if is_dense(digit):
            return _narrowed(digit)
        return digit.shape, _narrowed(digit.cells), _narrowed(digit.data)

    return tally.map(stored).digits


def _loaded_tally(digits: dict[int, Any]) -> Tally:
    def loaded(digit: Any) -> Digit:
        if is_dense(digit):
            return np.array(digit, np.int64)
        shape, cells, values = digit
        return Sparse(shape, np.array(cells, np.int64), np.array(values, np.int64))

    return Tally(digits).map(loaded)
