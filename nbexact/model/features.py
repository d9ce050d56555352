"""For each kind of feature, how counts and rules become estimates."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, NamedTuple

from nbexact.errors import NotFromCountsError, UndefinedError, quoted
from nbexact.kernel import models
from nbexact.kernel.score import ONE, Factor, Rational, Score
from nbexact.model.counts import BUCKET, Column, Counts
from nbexact.model.estimate import Estimate
from nbexact.model.rules import Rules

NOT_NEEDED = Estimate(1, 1, note="not needed")
"""Stands for 0/0 in a class whose prior is 0."""


class Memo(dict[Any, Any]):
    """A dictionary that works each value out when it is first asked for."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, key: Hashable) -> Any:
        value = self[key] = self.function(key)
        return value


class Feature:
    def __init__(self, column: Column, counts: Counts, rules: Rules, priors: Sequence[Fraction]):
        self.column, self.counts, self.rules, self.priors = column, counts, rules, priors
        self.labels = range(len(counts.classes))

    def observed(self, value: Any) -> Any:
        """Return what enters the product for a row's value, or None if nothing does."""
        return value

    def scores(self, value: Any) -> list[Score]:
        """Return each class's likelihood of an observed value."""
        return [ONE.times(factors) for factors in self.factors(value)]

    def factors(self, value: Any) -> list[list[Factor]]:
        """Return the same, factor by factor, as a program in floats would have them."""
        raise NotImplementedError

    def _about(self, label: int, problem: str) -> str:
        return problem.format(quoted(self.column.name), quoted(self.counts.classes[label]))


class Counted(Feature):
    """A feature whose likelihoods are ratios of counts."""

    def estimate(self, label: int, matches: Rational) -> Estimate:
        """Return the likelihood of a value that the class has so many times."""
        return self._with_zero(label, self._smoothed(label, matches))

    def likelihood(self, label: int, value: Hashable) -> Estimate:
        return self.estimate(label, self.column.tallies[label].get(value, 0))

    def if_defined(self, label: int, value: Hashable) -> Estimate | None:
        with suppress(UndefinedError):
            return self.likelihood(label, value)
        return None

    @cached_property
    def theta(self) -> list[Memo]:
        """By class and value."""
        return [Memo(partial(self._value, self.likelihood, label)) for label in self.labels]

    @staticmethod
    def _value(likelihood: Callable[[int, Any], Estimate], label: int, value: Any) -> Fraction:
        return likelihood(label, value).value

    def _smoothed(self, label: int, matches: Rational) -> Estimate:
        total, size = self.totals[label]
        return Estimate(matches, total, self.rules.alpha, self.rules.alpha * size)

    @cached_property
    def totals(self) -> Memo:
        """By class: what a count is divided by, and how many values it is smoothed over."""
        return Memo(lambda label: (self.total(label), self.size(label)))

    def total(self, label: int) -> Rational:
        return TOTALS[self.rules.denominator](self, label)

    def size(self, label: int) -> Rational:
        values = self.rules.values
        return values if isinstance(values, int) else TOTALS[values](self, label)

    def _with_zero(self, label: int, estimate: Estimate) -> Estimate:
        """Apply the rule for a likelihood of zero, and refuse 0/0 if that leaves it as it is."""
        zero = self.rules.zero
        has_total = estimate.total + estimate.added_to_total != 0
        is_zero = estimate.matches + estimate.added == 0
        if zero is not None and is_zero and (has_total or self.rules.zero_over_zero):
            if isinstance(zero, str):
                above, below = 1, TOTALS[zero.removeprefix("1/")](self, label)
            else:
                above, below = zero.as_integer_ratio()
            estimate = Estimate(above, below, note=f"smoothed from {estimate}")
            has_total = below != 0
        if has_total:
            return estimate
        if self.priors[label]:
            raise UndefinedError(
                self._about(label, "{} is never known in class {}, so its probability is 0/0")
            )
        return NOT_NEEDED

    @property
    def vocabulary(self) -> Any:
        """The values or words, in order."""
        raise NotImplementedError

    def _known(self, value: Hashable) -> Hashable | None:
        """Return what a value counts as, by the rule for one outside the vocabulary."""
        if value in self.vocabulary or self.rules.unseen == "zero-count":
            return value
        if self.rules.unseen == "error":
            raise UndefinedError("the model refuses a new value")
        return BUCKET if self.rules.unseen == "bucket" else None


def _known_values(feature: Counted, label: int) -> Rational:
    return sum(feature.column.tallies[label].values())


def _with_unknown(feature: Counted, label: int) -> int:
    known = sum(_known_values(feature, other) for other in feature.labels)
    has_unknown = feature.column.kind == "categorical" and known < sum(feature.counts.rows)
    return len(feature.vocabulary) + 1 if has_unknown else len(feature.vocabulary)


def _in_training(feature: Counted, label: int) -> int:
    tallies = feature.column.tallies
    return len({value for tally in tallies for value, count in tally.items() if count})


def known_cells(counts: Counts, label: int) -> Rational:
    return sum(sum(column.tallies[label].values()) for column in counts.columns)


TOTALS: dict[str, Callable[[Counted, int], Rational]] = {
    "known-values": _known_values,
    "class-rows": lambda feature, label: feature.counts.rows[label],
    "rows": lambda feature, _: sum(feature.counts.rows),
    "class-cells": lambda feature, label: feature.counts.rows[label] * len(feature.counts.columns),
    "cells": lambda feature, _: sum(feature.counts.rows) * len(feature.counts.columns),
    "known-cells": lambda f, _: sum(known_cells(f.counts, label) for label in f.labels),
    "all": lambda feature, _: len(feature.vocabulary),
    "per-class": lambda feature, label: sum(map(bool, feature.column.tallies[label].values())),
    "with-unknown": _with_unknown,
    "in-training": _in_training,
}
"""What can be divided by, or smoothed over. Only mistaken programs use some of these."""


class Categories(Counted):
    """θ = (rows with the value + α) / (rows with any + α · values)."""

    @property
    def vocabulary(self) -> Any:
        return self.column.tallies[0]

    def observed(self, value: Any) -> Any:
        if value in self.vocabulary:
            return value
        if value is None or value == self.column.unknown:
            return None
        known = self._known(value)
        return known if self.vocabulary else None

    def factors(self, value: Any) -> list[list[Factor]]:
        return [[(theta[value], 1)] for theta in self.theta]


class Flag(Categories):
    """One Bernoulli column of a table: θ for True, and 1 − θ for False."""

    def size(self, label: int) -> int:
        return 2

    def likelihood(self, label: int, value: Hashable) -> Estimate:
        present = self.column.tallies[label][True]
        return self.estimate(label, present if value else self.totals[label][0] - present)


class WordCounts(Counted):
    """θ = (times the word occurs + α) / (the class's tokens + α · words), once for each time."""

    @cached_property
    def vocabulary(self) -> dict[Hashable, None]:
        return dict.fromkeys(self.column.words)

    def total(self, label: int) -> Rational:
        return _known_values(self, label)

    def observed(self, value: Mapping[Hashable, Rational]) -> Any:
        counts: dict[Any, Rational] = {}
        for word, count in value.items():
            if count and (known := self._known(word)) is not None:
                counts[known] = counts.get(known, 0) + count
        return counts

    def factors(self, value: Any) -> list[list[Factor]]:
        theta: Any = self.theta
        model = models.Multinomial([Fraction(1)] * len(theta), theta)
        return [own[1:] for own in model.factors(value)]  # The first factor is the prior.


class WordPresence(WordCounts):
    """θ = (rows with the word + α) / (rows + 2α) if a word is present, and 1 − θ if not."""

    def total(self, label: int) -> int:
        return self.counts.rows[label]

    def size(self, label: int) -> int:
        return 2

    def absence(self, label: int, word: Hashable) -> Estimate:
        return self.estimate(label, self.total(label) - self.column.tallies[label].get(word, 0))

    @cached_property
    def absent(self) -> list[Memo]:
        return [Memo(partial(self._value, self.absence, label)) for label in self.labels]

    def factors(self, value: Any) -> list[list[Factor]]:
        words = {**self.vocabulary, **value}
        return [
            [(present[word] if word in value else absent[word], 1) for word in words]
            for present, absent in zip(self.theta, self.absent, strict=True)
        ]

    @cached_property
    def empty(self) -> list[Score]:
        """The scores of a row with no words. Words with equal counts share a factor."""
        scores = []
        for label, tally in enumerate(self.column.tallies):
            levels = Counter(self.total(label) - tally.get(word, 0) for word in self.vocabulary)
            scores.append(ONE.times((self.estimate(label, n).value, k) for n, k in levels.items()))
        return scores

    def scores(self, value: Any) -> list[Score]:
        """Start from the empty row's score, and trade 1 − θ for θ at each word that is present."""
        known = [word for word in value if word in self.vocabulary]
        return [
            empty.times([(present[word], 1) for word in value] + [(absent[w], -1) for w in known])
            for empty, present, absent in zip(self.empty, self.theta, self.absent, strict=True)
        ]


class Normal(NamedTuple):
    mean: Fraction
    variance: Fraction


class Measurement(Feature):
    """A normal density for each class. Scores leave out its 1/√(2π), which the classes share."""

    smoothing: Rational = 0
    """The share of the largest variance that is added. The classifier sets it."""

    @property
    def overall_variance(self) -> Rational:
        """Over all rows, whatever their class, divided by their number."""
        count, total, squares = (sum(t[power] for t in self.column.tallies) for power in range(3))
        return Fraction(squares, count) - Fraction(total, count) ** 2 if count else 0

    @cached_property
    def normals(self) -> list[Normal]:
        return [self._normal(label) for label in self.labels]

    def if_defined(self, label: int) -> Normal | None:
        with suppress(UndefinedError):
            return self._normal(label)
        return None

    def _normal(self, label: int) -> Normal:
        rules = self.rules
        count, total, squares = (self.column.tallies[label][power] for power in range(3))
        divisor = count - 1 if rules.variance == "n-1" else count
        if divisor > 0:
            mean = Fraction(total, count)
            variance = (squares - total * mean) / divisor + rules.variance_added + self.smoothing
            if variance := max(variance, Fraction(rules.variance_floor)):
                return Normal(mean, variance)
        if not self.priors[label]:
            return Normal(Fraction(0), Fraction(1))
        if divisor > 0:
            raise NotFromCountsError(
                self._about(label, "{} has variance zero in class {}, so it has no density")
            )
        raise NotFromCountsError(
            self._about(label, "{} is known in too few rows of class {} to have a variance")
        )

    @cached_property
    def _model(self) -> models.Gaussian:
        means, variances = ([[value] for value in own] for own in zip(*self.normals, strict=True))
        return models.Gaussian([Fraction(1)] * len(means), means, variances)

    def scores(self, value: Any) -> list[Score]:
        return self._model.scores([value])


KINDS: dict[str, type[Feature]] = {
    "categorical": Categories,
    "flag": Flag,
    "multinomial": WordCounts,
    "bernoulli": WordPresence,
    "gaussian": Measurement,
}
