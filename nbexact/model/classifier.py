"""A class's Score is its prior times each feature's likelihood, so kinds of feature mix freely."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import inf, log, tau
from typing import Any

from nbexact.errors import UndefinedError
from nbexact.kernel.models import Categorical
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import Rational, Score
from nbexact.model.counts import Counts
from nbexact.model.estimate import Estimate
from nbexact.model.features import KINDS, Categories, Measurement, known_cells
from nbexact.model.logspace import LogPosterior, Term, log_terms
from nbexact.model.rules import Rules

Row = Sequence[Any]
"""One value a feature."""


class Classifier:
    def __init__(self, counts: Counts, rules: Rules) -> None:
        self.counts, self.rules, self.classes = counts, rules, counts.classes
        self.priors = class_priors(counts, rules)
        priors = [prior.value for prior in self.priors]
        self.features: list[Any] = [
            KINDS[column.kind](column, counts, rules, priors) for column in counts.columns
        ]
        measured = [f for f in self.features if isinstance(f, Measurement)]
        if rules.variance_smoothing and measured:
            largest = max(feature.overall_variance for feature in measured)
            for feature in measured:
                feature.smoothing = rules.variance_smoothing * largest

    @cached_property
    def categorical(self) -> Categorical:
        """The priors and the categorical features, as one model of the kernel."""
        theta: Any = [
            [f.theta[label] if isinstance(f, Categories) else None for f in self.features]
            for label in range(len(self.priors))
        ]
        return Categorical([prior.value for prior in self.priors], theta)

    def observed(self, row: Row) -> list[tuple[int, Any]]:
        """Return the features that enter the product, each with its value."""
        values = (f.observed(value) for f, value in zip(self.features, row, strict=True))
        return [(index, value) for index, value in enumerate(values) if value is not None]

    def scores(self, row: Row) -> list[Score]:
        observed = self.observed(row)
        categories = [pair for pair in observed if isinstance(self.features[pair[0]], Categories)]
        others = [
            self.features[index].scores(value)
            for index, value in observed
            if not isinstance(self.features[index], Categories)
        ]
        scores = self.categorical.scores(categories)
        return list(map(_product, scores, *others)) if others else scores

    def densities(self, row: Row) -> int:
        """Return how many factors of 1/√(2π) the scores leave out."""
        return sum(isinstance(self.features[index], Measurement) for index, _ in self.observed(row))

    def posterior(self, row: Row) -> Posterior:
        return Posterior(self.scores(row))

    def log_terms(self, row: Row) -> list[list[Term]]:
        """Return each class's terms in float64, the prior first, as a plain program has them."""
        terms = [log_terms([(prior, 1)]) for prior in self.categorical.priors]
        for index, value in self.observed(row):
            feature = self.features[index]
            if isinstance(feature, Measurement):
                more = [_log_density(value, *normal) for normal in feature.normals]
            else:
                more = list(map(log_terms, feature.factors(value)))
            for own, added in zip(terms, more, strict=True):
                own += added
        return terms

    def log_posterior(self, row: Row) -> LogPosterior:
        try:
            posterior = LogPosterior(self.log_terms(row))
        except ArithmeticError, ValueError:
            raise UndefinedError("a number is beyond the range of doubles") from None
        if max(posterior.logs) == -inf:
            raise UndefinedError("every class has probability zero")
        return posterior

    def choose(self, winners: Sequence[int]) -> int:
        return choose(self.rules.tie, self.classes, winners, self.counts.met)


def choose(
    tie: str, classes: Sequence[str], winners: Sequence[int], met: Sequence[str] = ()
) -> int:
    """Pick one of the tied classes, which come in order. A named class wins if it is among them."""
    if tie == "first":
        return winners[0]
    if tie == "last":
        return winners[-1]
    names = [classes[index] for index in winners]
    if tie == "first-met":
        return classes.index(min(names, key=[*met, *classes].index))
    return classes.index(tie) if tie in names else winners[0]


def class_priors(counts: Counts, rules: Rules) -> list[Estimate]:
    classes = counts.classes
    if not isinstance(rules.prior, str):
        return [Estimate(*rules.prior[name].as_integer_ratio()) for name in classes]
    if rules.prior == "uniform":
        return [Estimate(1, len(classes))] * len(classes)
    shares: Any = counts.rows
    if rules.prior == "known-cells":
        shares = [known_cells(counts, label) for label in range(len(classes))]
    added = rules.prior_alpha
    return [Estimate(share, sum(shares), added, added * len(classes)) for share in shares]


def _product(first: Score, *others: Score) -> Score:
    powers = first.times(factor for score in others for factor in score.powers.items()).powers
    return Score(powers, _sum([score.shift for score in (first, *others)]))


def _sum(terms: list[Rational]) -> Rational:
    """Add Fractions of like size, as a running sum would reduce a long one at every step."""
    if len(terms) <= 8:
        return sum(terms)
    return _sum(terms[::2]) + _sum(terms[1::2])


def _log_density(x: Fraction, mean: Fraction, variance: Fraction) -> list[Term]:
    distance = float(x) - float(mean)
    return [(log(tau * float(variance)), -0.5), (distance * distance / float(variance), -0.5)]
