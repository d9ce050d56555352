"""A variant's log likelihoods in float64. Every θ, mean and variance comes from the model."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from math import inf, isfinite, log, nan, tau
from typing import Any

from nbexact.check.variants.variant import CountsByValue, Habits
from nbexact.errors import UndefinedError
from nbexact.kernel.score import Rational
from nbexact.model.classifier import Classifier, Row
from nbexact.model.counts import Column, Counts
from nbexact.model.features import (
    Categories,
    Counted,
    Flag,
    Measurement,
    Memo,
    WordCounts,
    WordPresence,
)
from nbexact.model.rules import Rules

type Logs = Sequence[float]
"""One for each class."""


def float_log(value: float) -> float:
    """Take a logarithm as numpy and C do, with no exception."""
    if value > 0:
        return log(value)
    return -inf if value == 0 else nan


def theta(feature: Counted, habits: Habits, label: int, matches: Rational) -> float:
    """Return the likelihood of a value that the class has so many times, or NaN for 0/0."""
    try:
        estimate = feature.estimate(label, matches)
        if habits.reestimate:
            estimate = habits.reestimate(estimate, feature, label)
        return estimate.double
    except UndefinedError, ZeroDivisionError:
        return nan


class Likelihoods:
    def __init__(self, counts: Counts, rules: Rules, habits: Habits) -> None:
        if habits.recount or habits.recount_last or habits.pooled or habits.unknown_is_zero:
            counts = _recounted(counts, habits)
        self.classifier, self._habits = Classifier(counts, rules), habits
        self._features = [_terms_for(feature, habits) for feature in self.classifier.features]

    def reread(self, row: Row) -> Row:
        habits, features = self._habits, self.classifier.features
        if habits.reread:
            row = [
                habits.reread(feature, value) if isinstance(feature, Counted) else value
                for feature, value in zip(features, row, strict=True)
            ]
        if habits.reread_last:
            row = [*row[:-1], habits.reread_last(features[-1], row[-1])]
        return row

    def of(self, row: Row) -> tuple[Logs, float]:
        """Return each class's sum, and how many values or tokens it has."""
        found = [
            own.logs(value) for own, value in zip(self._features, self.reread(row), strict=True)
        ]
        terms = [logs for logs in found if logs]
        if terms:
            sums = [sum(own) for own in zip(*terms, strict=True)]
        else:
            sums = [0.0] * len(self.classifier.classes)
        if isinstance(words := row[-1], dict):  # Words are one feature, which comes last.
            return sums, len(terms) - 1 + sum(words.values())
        return sums, len(terms)

    @cached_property
    def has_zero(self) -> bool:
        """Whether any term, for any row, is not finite."""
        return any(own.has_zero() for own in self._features)


def _recounted(counts: Counts, habits: Habits) -> Counts:
    def changed(
        column: Column, recount: Callable[[CountsByValue, int, int], CountsByValue] | None
    ) -> Column:
        if not recount or column.kind not in ("categorical", "flag"):
            return column
        pairs = zip(column.tallies, counts.rows, strict=True)
        return column._replace(tallies=[recount(*pair, sum(counts.rows)) for pair in pairs])

    columns = [changed(column, habits.recount) for column in counts.columns]
    if habits.recount_last:
        columns[-1] = changed(counts.columns[-1], habits.recount_last)
    for index, column in enumerate(columns):
        if habits.unknown_is_zero and column.kind == "gaussian":
            pairs = zip(column.tallies, counts.rows, strict=True)
            columns[index] = column._replace(tallies=[{**sums, 0: rows} for sums, rows in pairs])
    if habits.pooled:
        pools = [Counter[Any]() for _ in counts.rows]
        categorical = [index for index, own in enumerate(columns) if own.kind == "categorical"]
        for index in categorical:
            for pool, tally in zip(pools, columns[index].tallies, strict=True):
                pool.update(tally)
        for index in categorical:
            columns[index] = columns[index]._replace(tallies=pools)
    return counts._replace(columns=columns)


class _CountedTerms:
    """The terms of one categorical column, and the base for words."""

    def __init__(self, feature: Any, habits: Habits) -> None:
        self._feature, self._habits = feature, habits
        self._is_presence = isinstance(feature, Flag | WordPresence)
        self._present, self._absent = habits.terms(self._is_presence)
        self.logs: Callable[[Any], Logs | None] = Memo(self._logs).__getitem__

    def _term(self, label: int, matches: Rational, count: float = 1) -> float:
        value = theta(self._feature, self._habits, label, matches)
        return float(self._present(float_log, value, count) * self._habits.counted_scale)

    def _absent_term(self, label: int, matches: Rational) -> float:
        feature, habits = self._feature, self._habits
        if feature.rules.zero is None:
            rest = 1 - theta(feature, habits, label, matches)
        else:  # The rule for a zero holds for 1 − θ too.
            rest = theta(feature, habits, label, feature.totals[label][0] - matches)
        return float(self._absent(float_log, rest) * habits.counted_scale)

    def _logs(self, value: Any) -> Logs | None:
        feature, tallies = self._feature, enumerate(self._feature.column.tallies)
        if value not in feature.vocabulary:
            try:
                value = feature.observed(value)
            except UndefinedError:
                return [nan for _ in feature.labels]
            if value is None:
                return None
        if self._is_presence and value is False:
            return [self._absent_term(label, tally[True]) for label, tally in tallies]
        return [self._term(label, tally.get(value, 0)) for label, tally in tallies]

    def has_zero(self) -> bool:
        logs = (self.logs(value) or () for value in self._feature.vocabulary)
        return not all(isfinite(sum(own)) for own in logs)


class _WordTerms(_CountedTerms):
    """Words with equal counts share a term, so a large vocabulary costs little."""

    def __init__(self, feature: WordCounts, habits: Habits) -> None:
        super().__init__(feature, habits)
        self._terms = Memo(lambda key: self._term(*key))
        self._absences = [Memo(partial(self._absent_term, label)) for label in feature.labels]
        self.logs = self._row_logs

    @cached_property
    def _levels(self) -> list[Counter[Rational]]:
        """For each class, how many words have each count."""
        size, tallies = len(self._feature.vocabulary), self._feature.column.tallies
        return [Counter(own.values()) + Counter({0: size - len(own)}) for own in tallies]

    def _row_logs(self, value: Mapping[Any, Rational]) -> Logs:
        feature, terms = self._feature, self._terms
        try:
            words = feature.observed(value)
        except UndefinedError:
            return [nan for _ in feature.labels]
        sums = []
        for label, tally in enumerate(feature.column.tallies):
            total = sum(terms[label, tally.get(word, 0), count] for word, count in words.items())
            if self._absent:
                present = Counter(
                    tally.get(word, 0) for word in words if word in feature.vocabulary
                )
                absent = ((n, size - present[n]) for n, size in self._levels[label].items())
                total += sum(self._absences[label][n] * size for n, size in absent if size)
            sums.append(total)
        return sums

    def has_zero(self) -> bool:
        pairs = [(label, count) for label, own in enumerate(self._levels) for count in own]
        terms = [self._terms[label, count, 1] for label, count in pairs]
        terms += [self._absences[label][count] for label, count in pairs if self._is_presence]
        return not isfinite(sum(terms))


class _DensityTerms:
    def __init__(self, feature: Measurement, habits: Habits) -> None:
        outer, inner, factor = habits.density
        self._normals = []
        """For each class: the mean, the log of the peak, and what divides the squared distance."""
        self._unknown = 0 if habits.unknown_is_zero else None
        for normal in map(feature.if_defined, feature.labels):
            mean, variance = map(float, normal or (nan, nan))
            if habits.pooled_variance:
                variance = _pooled_variance(feature)
            peak = -(log(tau) + outer * float_log(variance)) / 2
            spread = factor * variance**inner
            self._normals.append((mean, peak, spread or nan))

    def logs(self, value: Rational | None) -> Logs | None:
        if value is None:
            value = self._unknown
        if value is None:
            return None
        x = float(value)
        return [peak - (x - mean) * (x - mean) / spread for mean, peak, spread in self._normals]

    def has_zero(self) -> bool:
        return not isfinite(sum(peak for _, peak, _ in self._normals))


def _pooled_variance(feature: Measurement) -> float:
    """Return the variance that the model gives to one class of all the rows."""
    sums = {power: sum(own[power] for own in feature.column.tallies) for power in range(3)}
    counts = Counts(["all"], [sum(feature.counts.rows)], [feature.column._replace(tallies=[sums])])
    normal = Classifier(counts, feature.rules).features[0].if_defined(0)
    return float(normal.variance) if normal else nan


def _terms_for(feature: Any, habits: Habits) -> _CountedTerms | _DensityTerms:
    if isinstance(feature, Measurement):
        return _DensityTerms(feature, habits)
    if isinstance(feature, Categories):
        return _CountedTerms(feature, habits)
    return _WordTerms(feature, habits)
