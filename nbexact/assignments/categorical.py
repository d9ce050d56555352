"""Counts of categories become the kernel's table. Votes and tables differ only in their Rules."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from nbexact.assignments.estimate import Estimate
from nbexact.errors import UndefinedError, quoted
from nbexact.kernel.models import Categorical
from nbexact.kernel.posterior import Posterior
from nbexact.kernel.score import Rational

UNKNOWN = "?"


class Counts(NamedTuple):
    classes: Sequence[str]
    features: Sequence[str]
    rows: Sequence[int]
    """By class."""
    matches: Sequence[Sequence[Mapping[str, Rational]]]
    """By class, feature and value. Each class lists every value, even with a count of zero."""


Total = Callable[[Counts, int, int], Rational]
"""Something to divide by, for a class and a feature."""


def class_rows(counts: Counts, label: int, feature: int) -> int:
    return counts.rows[label]


def known_values(counts: Counts, label: int, feature: int) -> Rational:
    return sum(counts.matches[label][feature].values())


def training_rows(counts: Counts, label: int, feature: int) -> int:
    return sum(counts.rows)


def distinct_values(counts: Counts, label: int, feature: int) -> int:
    return len(counts.matches[label][feature])


class Rules(NamedTuple):
    """P(value | class) = (matches + added) / (denominator + added · values)."""

    denominator: Total = known_values
    added: Rational = 0
    values: Total = distinct_values
    zero: Total | None = None
    """If set, a likelihood of zero becomes one over this."""
    zero_over_zero: bool = True
    """Whether that goes for 0/0 too."""
    prior: Callable[[Counts], Sequence[Rational]] = lambda counts: counts.rows
    prior_added: Rational = 0
    skips_unseen: bool = False
    """Whether a value that training never saw is left out, rather than given a count of zero."""
    tie: Callable[[list[str]], str] = min
    """Picks one of the tied classes, which come in the order that training met them."""


class Memo(dict[Any, Any]):
    """A dictionary that works each value out when it is first asked for."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, key: Hashable) -> Any:
        value = self[key] = self.function(key)
        return value


class Classifier:
    """Classes and features are known by their index. A row holds one value a feature."""

    def __init__(self, counts: Counts, rules: Rules) -> None:
        self.counts, self.rules = counts, rules
        shares, added = rules.prior(counts), rules.prior_added
        self.priors = [Estimate(n, sum(shares), added, added * len(shares)) for n in shares]
        theta = [
            [Memo(partial(self._theta, label, feature)) for feature in range(len(counts.features))]
            for label in range(len(counts.classes))
        ]
        self.model = Categorical([prior.value for prior in self.priors], theta)

    def likelihood(self, label: int, feature: int, value: str) -> Estimate:
        rules, place = self.rules, (self.counts, label, feature)
        matches = self.counts.matches[label][feature].get(value, 0)
        total, added_to_total = rules.denominator(*place), rules.added * rules.values(*place)
        estimate = Estimate(matches, total, rules.added, added_to_total)
        if rules.zero and not matches + rules.added and (total or rules.zero_over_zero):
            estimate = Estimate(1, rules.zero(*place), note=f"smoothed from {estimate}")
        if not estimate.total + estimate.added_to_total:
            raise UndefinedError(
                f"{quoted(self.counts.features[feature])} is never known in class "
                f"{quoted(self.counts.classes[label])}, so its probability is 0/0"
            )
        return estimate

    def _theta(self, label: int, feature: int, value: str) -> Fraction:
        return self.likelihood(label, feature, value).value

    def observed(self, row: Sequence[str]) -> list[tuple[int, str]]:
        """Return the features that enter the product, each with its value."""
        return [
            (feature, value)
            for feature, (value, seen) in enumerate(zip(row, self.counts.matches[0], strict=True))
            if value in seen or (seen and value != UNKNOWN and not self.rules.skips_unseen)
        ]

    def posterior(self, row: Sequence[str]) -> Posterior:
        return Posterior(self.model.scores(self.observed(row)))

    def choose(self, winners: Sequence[int]) -> int:
        classes = self.counts.classes
        return classes.index(self.rules.tie([classes[index] for index in winners]))
