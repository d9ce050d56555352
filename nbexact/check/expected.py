"""The exact answer for a row, with what a sound float program may lose on it."""

from collections.abc import Iterable, Sequence
from math import inf, log

from nbexact.check.compare import Expected, float_loss, normal_loss
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import Factor
from nbexact.model.classifier import Classifier, Row
from nbexact.model.features import Categories, Measurement


def expected_answer(classifier: Classifier, row: Row, posterior: Posterior) -> Expected:
    classes = classifier.classes
    return Expected(
        classes[classifier.choose(posterior.winners)],
        {name: posterior.double(index) for index, name in enumerate(classes)},
        float_loss(_terms(classifier, row)),
    )


def _terms(classifier: Classifier, row: Row) -> list[list[tuple[float, float]]]:
    """A mean and a variance are sums of rows, so a measurement adds a term for their errors."""
    terms = [[(log, float(power)) for log, power in own] for own in classifier.log_terms(row)]
    for index, value in classifier.observed(row):
        if isinstance(feature := classifier.features[index], Measurement):
            for own, normal in zip(terms, feature.normals, strict=True):
                own.append((normal_loss(value, *normal, sum(classifier.counts.rows)), 1))
    return terms


def factors_loss(classes: Iterable[Sequence[Factor]]) -> float:
    """Return `float_loss` for what a model's `factors` gives."""
    return float_loss(
        [(log(value) if value else -inf, float(power)) for value, power in own] for own in classes
    )


def are_identical(classifier: Classifier, row: Row, one: int, other: int) -> bool:
    """Whether two classes have the same unreduced counts for a row, so that floats tie them too."""
    for index, value in classifier.observed(row):
        feature = classifier.features[index]
        if isinstance(feature, Categories):
            first, second = (feature.if_defined(label, value) for label in (one, other))
            if not first or not second or first[:4] != second[:4]:
                return False
        elif feature.column.tallies[one] != feature.column.tallies[other]:
            return False
    return classifier.counts.rows[one] == classifier.counts.rows[other]
