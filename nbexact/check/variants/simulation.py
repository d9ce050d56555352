"""What any variant answers on one training set, in float64, as a program with its mistakes would.

Variants share whatever they do not change: the counts, the likelihoods and each row's sums.
These floats choose cases and name mistakes. Only the exact key decides whether an answer passes.
"""

from collections.abc import Callable, Sequence
from math import exp, inf, isfinite, isnan, nan
from typing import Any, NamedTuple

from nbexact.cases.case import NO_CHANGES, Changes
from nbexact.check.expected import are_identical
from nbexact.check.variants.likelihoods import Likelihoods, Logs, float_log
from nbexact.check.variants.variant import Habits, Variant
from nbexact.errors import InputError
from nbexact.model.classifier import Row, choose, class_priors
from nbexact.model.counts import Counts
from nbexact.model.features import Memo
from nbexact.model.rules import Rules

UNDERFLOW = -745.2
"""The natural logarithm of a product that has become 0."""


class Guess(NamedTuple):
    """A variant's answer for one row. Classes are known by their index."""

    logs: Logs
    winner: int | None
    """None if the scores are not numbers."""
    habits: Habits
    is_firm: bool = False
    """Whether rounding cannot change the winner, however close the scores are."""

    @property
    def met_zero(self) -> bool:
        return not isfinite(sum(self.logs)) or self._has_no_shares

    @property
    def _has_no_shares(self) -> bool:
        return self.habits.shares_underflow and max(self.logs) < UNDERFLOW

    @property
    def margin(self) -> float:
        """By how much the greatest score leads."""
        if self.winner is None or self.is_firm:
            return 0
        best, *others = sorted(self.logs, reverse=True)
        second = others[0] if others else -inf
        return best - second

    def labels(self, margin: float) -> list[int]:
        """Return the winner, and then any class whose score is within that margin of it."""
        if self.winner is None:
            return list(range(len(self.logs)))
        if self.is_firm:
            return [self.winner]
        least = self.logs[self.winner] - margin
        close = (label for label, own in enumerate(self.logs) if own >= least)
        return list(dict.fromkeys([self.winner, *close]))

    @property
    def shares(self) -> list[float]:
        """The probabilities as they are printed."""
        if not self.habits.normalised:
            return [exp(min(own, 700)) for own in self.logs]
        greatest = nan if self._has_no_shares else max(self.logs)
        weights = [exp(min(own - greatest, 0)) for own in self.logs]
        total = sum(weights)
        return [weight / total for weight in weights]


class Simulator:
    def __init__(
        self,
        classes: Sequence[str],
        rules: Rules,
        learn: Callable[[Changes], tuple[Counts, Callable[[Any], Sequence[Row]]]],
    ) -> None:
        """`learn` gives the counts under changed settings, and a reader of test records."""
        self.classes, self._rules, self._learn = classes, rules, learn
        self.learnt = Memo(self._try_to_learn)
        self._likelihoods: dict[Changes, Likelihoods | None] = {}
        self.deciding = Memo(self._deciding)

    def _try_to_learn(self, counting: Changes) -> Any:
        try:
            return self._learn(counting)
        except InputError:  # No word is left, and so a program has nothing to divide by.
            return None

    def likelihoods(self, variant: Variant) -> Likelihoods | None:
        if variant.estimating not in self._likelihoods:
            counting = NO_CHANGES if variant.habits.only_in == "test" else variant.counting
            learnt = self.learnt[counting]
            rules = variant.rules(self._rules)._replace(prior="uniform")
            found = learnt and Likelihoods(learnt[0], rules, variant.habits)
            self._likelihoods[variant.estimating] = found
        return self._likelihoods[variant.estimating]

    def _deciding(self, variant: Variant) -> tuple[Likelihoods | None, Logs, str]:
        """Return a variant's likelihoods, the terms for its priors, and its rule for a tie."""
        rules, likelihoods = variant.rules(self._rules), self.likelihoods(variant)
        priors = class_priors(likelihoods.classifier.counts, rules) if likelihoods else []
        term = float_log if variant.habits.prior_is_logged else float
        return likelihoods, [term(prior.double) for prior in priors], rules.tie

    def has_zero(self, variant: Variant) -> bool:
        likelihoods = self.likelihoods(variant)
        return not likelihoods or likelihoods.has_zero


class Batch:
    """Some test records, for any variant."""

    def __init__(self, simulator: Simulator, records: Sequence[Any]) -> None:
        self.simulator, self.records = simulator, records
        self._rows = Memo(lambda counting: simulator.learnt[counting][1](records))
        self._sums: dict[tuple[Likelihoods, int], tuple[Logs, float]] = {}

    def _row(self, variant: Variant, index: int) -> Row:
        counting, learnt = variant.counting, self.simulator.learnt
        if variant.habits.only_in == "training" or not learnt[counting]:
            counting = NO_CHANGES
        row: Row = self._rows[counting][index]
        return row

    def guess(self, variant: Variant, index: int) -> Guess:
        classes, habits = self.simulator.classes, variant.habits
        likelihoods, priors, tie = self.simulator.deciding[variant]
        if not likelihoods or (habits.nan_label is not None and likelihoods.has_zero):
            winner = None if habits.nan_label is None else habits.nan_label % len(classes)
            return Guess([nan] * len(classes), winner, habits, is_firm=True)
        if (likelihoods, index) not in self._sums:
            self._sums[likelihoods, index] = likelihoods.of(self._row(variant, index))
        sums, terms = self._sums[likelihoods, index]
        power = habits.prior_power(terms)
        logs = [
            ((power * prior if power else 0) + own) * habits.log_scale
            for prior, own in zip(priors, sums, strict=True)
        ]
        if habits.underflows:
            logs = [-inf if own < UNDERFLOW else own for own in logs]
        if isnan(sum(logs)):
            return Guess([nan] * len(classes), None, habits)
        best, classifier = max(logs), likelihoods.classifier
        winners = [label for label, own in enumerate(logs) if own == best]
        first, *others = winners
        if not others:
            return Guess(logs, first, habits)
        row = likelihoods.reread(self._row(variant, index))
        is_firm = best == -inf or all(are_identical(classifier, row, first, n) for n in others)
        return Guess(logs, choose(tie, classes, winners, classifier.counts.met), habits, is_firm)
