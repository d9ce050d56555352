"""The handout's matrices, labels and θ, in whichever form a caller holds them."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from nbexact.assignment.reviews.model import MODELS, decide, values
from nbexact.errors import NbexactError
from nbexact.kernel.models import SparseRow
from nbexact.kernel.score import Rational

SPELLINGS = ((1, -1), (1, 0), ("pos", "neg"))


class Theta(Fraction):
    """A Fraction that numpy takes as a float, so that `numpy.log(thetaPos)` works."""

    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        import numpy

        return numpy.array(float(self), dtype)


def _plain(array: Any) -> Any:
    """Turn sparse matrices, data frames and numpy's arrays and scalars into Python's own types."""
    for method in ("toarray", "to_numpy", "tolist"):
        if hasattr(array, method):
            array = getattr(array, method)()
    return array


def _vector(array: Any) -> list[Any]:
    items = [_plain(item) for item in _plain(array)]
    if items and isinstance(items[0], list | tuple):
        return [_plain(item) for row in items for item in row]
    return items


def _exact(number: Any, what: str, most: int | None = None) -> Rational:
    try:
        value = number if type(number) is int else Fraction(_plain(number))
        if value >= 0 and (most is None or value <= most):
            return value.numerator if value.denominator == 1 else value
    except TypeError, ValueError, OverflowError:
        pass
    wanted = "of 0 or more" if most is None else f"from 0 to {most}"
    raise NbexactError(f"{what} is {number!r}; expected a number {wanted}")


def _exact_theta(theta: Any) -> list[Fraction]:
    return [Fraction(_exact(value, "a theta", most=1)) for value in _vector(theta)]


def _document(counts: Sequence[Any]) -> SparseRow:
    return {word: _exact(count, "a count") for word, count in enumerate(counts) if count != 0}


def read_labels(y: Any) -> tuple[list[int], Sequence[Any]]:
    """Return POS or NEG for each label, and the caller's names for the two."""
    labels = _vector(y)
    for spelling in SPELLINGS:
        if labels and {*labels} <= {*spelling}:
            return [spelling.index(label) for label in labels], spelling
    raise NbexactError("expected labels that are all 1 or -1, all 1 or 0, or all 'pos' or 'neg'")


def read_matrix(x: Any, documents: int, words: int | None = None) -> tuple[list[SparseRow], int]:
    """Return a row for each document, and the number of words.

    The documents may be the matrix's rows or its columns. In a square one they are the columns.
    """
    rows = [_plain(row) for row in _plain(x)]
    if not rows or not all(isinstance(r, list | tuple) and len(r) == len(rows[0]) for r in rows):
        raise NbexactError("expected a matrix: rows of counts, all of one length")
    if len(rows[0]) == documents:
        rows = list(zip(*rows, strict=True))
    elif len(rows) != documents:
        shape = f"{len(rows)} by {len(rows[0])}"
        raise NbexactError(f"the matrix is {shape}; expected a side of {documents}, one per label")
    if words not in (None, len(rows[0])):
        raise NbexactError(f"the matrix has {len(rows[0])} words; expected {words}, as in training")
    return [_document(row) for row in rows], len(rows[0])


def train(model: str, x: Any, y: Any) -> tuple[list[Theta], list[Theta]]:
    labels, _ = read_labels(y)
    documents, size = read_matrix(x, len(labels))
    positive, negative = values(MODELS[model].train(documents, labels, size))
    return [*map(Theta, positive)], [*map(Theta, negative)]


def evaluate(
    model: str, x: Any, y: Any, thetas: Sequence[Any], prior: Any
) -> tuple[list[Any], float]:
    """Return the predicted labels, spelled as the true ones are, and the accuracy.

    A float in θ stands for its exact binary value.
    """
    labels, spelling = read_labels(y)
    theta = [_exact_theta(vector) for vector in thetas]
    if len(theta[0]) != len(theta[1]):
        raise NbexactError("the two thetas differ in length; expected one value per word in each")
    documents, _ = read_matrix(x, len(labels), len(theta[0]))
    share = Fraction(_exact(prior, "the prior", 1))
    predicted = [*map(decide, MODELS[model].posteriors(documents, theta, share))]
    right = sum(ours == true for ours, true in zip(predicted, labels, strict=True))
    return [spelling[label] for label in predicted], right / len(labels)
