"""Name a program's mistakes by finding the variant of the handout that prints what it printed."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from math import exp, inf, isnan
from typing import NamedTuple

from nbexact.assignments.votes.model import PARTIES, READINGS, VOTES, counts_of, tallies
from nbexact.check.compare import Answer, Tolerance
from nbexact.check.lines import Printed
from nbexact.check.votes.mistakes import MISTAKES, Form, Habits, Tally
from nbexact.corpus.votes import VotesCase
from nbexact.model.classifier import Classifier
from nbexact.model.counts import Counts
from nbexact.model.logspace import LogPosterior, log_terms
from nbexact.model.rules import Rules

MOST_MISTAKES = 2
CLOSE = 1e-9
"""Variants are simulated in float64, as most programs are; this covers the losses of both."""
MANY_ROWS, FLOAT32_LOSS, MOST_HIDDEN = 100, 5e-5, 0.01
"""Many rows identify a variant even through float32, or through two printed places."""


class Variant(NamedTuple):
    mistakes: tuple[str, ...]
    reading: str
    rules: Rules
    habits: Habits

    def train(self, counts: Counts) -> Classifier:
        habits, matches = self.habits, []
        for rows, right in zip(counts.rows, tallies(counts), strict=True):
            own: list[Tally] = list(right)
            if habits.recount:
                own = [habits.recount(tally, rows, sum(counts.rows)) for tally in own]
            if habits.recount_last:
                own[-1] = habits.recount_last(right[-1], rows, sum(counts.rows))
            if habits.pooled:
                own = [{vote: sum(tally.get(vote, 0) for tally in own) for vote in own[0]}] * len(
                    own
                )
            matches.append(own)
        return Classifier(counts_of(counts.rows, matches), self.rules)

    def answer(self, classifier: Classifier, row: str) -> tuple[list[Answer], bool]:
        """Return the lines that it could print, and whether it met a zero on the way."""
        habits = self.habits
        row = habits.reread(row) if habits.reread else row
        row = row[:-1] + habits.reread_last(row[-1]) if habits.reread_last else row
        observed = classifier.observed(row)
        factors = classifier.categorical.factors(observed)
        for own in factors:
            own[0] = own[0][0], habits.prior_power(len(observed))
        posterior = LogPosterior(map(log_terms, factors))
        logs = posterior.logs = [own * habits.log_scale for own in posterior.logs]
        loose = abs(logs[0] - logs[1]) < 2 * CLOSE and not identical(classifier, row)
        answers = []
        for winner in range(len(PARTIES)) if loose else [classifier.choose(posterior.winners)]:
            shown = winner if habits.printed_class is None else habits.printed_class
            value = posterior.double(shown) if habits.normalised else exp(min(logs[shown], 700))
            answers.append(Answer(PARTIES[winner], {PARTIES[winner]: value}))
        return answers, -inf in logs

    def output(self, case: VotesCase) -> Printed:
        """Stand in for the program, on a case that is not degenerate."""
        classifier = self.train(case.counts)
        return Printed([self.answer(classifier, row)[0][0] for row in case.test])


def identical(classifier: Classifier, row: str) -> bool:
    """Whether both parties have the same unreduced counts, so that any arithmetic ties them."""
    return classifier.priors[0] == classifier.priors[1] and all(
        classifier.features[index].likelihood(0, vote)[:4]
        == classifier.features[index].likelihood(1, vote)[:4]
        for index, vote in classifier.observed(row)
    )


def degenerate(case: VotesCase) -> bool:
    """Whether a party is absent, or never known on some vote. Real programs differ there."""
    return not all(any(tally.values()) for own in tallies(case.counts) for tally in own)


def variants(size: int) -> Iterator[Variant]:
    """Yield every variant with that many mistakes, in every form and under both readings."""
    for names in combinations(MISTAKES, size):
        for forms in product(*(MISTAKES[name].forms for name in names)):
            changes: Form = {key: value for form in forms for key, value in form.items()}
            if len(changes) < sum(map(len, forms)):
                continue  # Both change the same thing, so one would hide the other.
            rules = {key: value for key, value in changes.items() if key in Rules._fields}
            habits = Habits(**{key: changes[key] for key in changes.keys() - rules.keys()})
            for reading, handout in READINGS.items():
                yield Variant(names, reading, handout._replace(**rules), habits)


def diagnose(
    outputs: Sequence[tuple[VotesCase, Printed]], tolerance: Tolerance, most: int
) -> list[Variant]:
    """Return the variants with the fewest mistakes that reproduce the outputs.

    Cases with no answers are set aside. But log(0) and 0/0 stop many programs, so a variant that
    explains such crashes is preferred, even if it has one more mistake.
    """
    evidence = [(case, output) for case, output in outputs if not degenerate(case)]
    evidence.sort(key=lambda pair: len(pair[0].training))
    answered = [(case, output) for case, output in evidence if output.answers]
    stopped = [case for case, output in evidence if output.met_zero]
    many = sum(len(case.test) for case, _ in answered) >= MANY_ROWS

    def allowed(value: float) -> float:
        if many:
            return value * FLOAT32_LOSS + min(tolerance.hidden(value), MOST_HIDDEN)
        return tolerance._replace(fixed=None).allowed(value, CLOSE)

    fallback: list[Variant] = []
    for size in range(most + 1 if answered else 0):
        fitting = [variant for variant in variants(size) if _fits(variant, answered, allowed)]
        if whole := [v for v in fitting if all(_has_zero(v, case) for case in stopped)]:
            return whole
        if fallback:
            break
        fallback = fitting
    return fallback


def _has_zero(variant: Variant, case: VotesCase) -> bool:
    theta = variant.train(case.counts).categorical.theta
    return not all(column[vote] for own in theta for column in own for vote in VOTES)


def _fits(
    variant: Variant,
    outputs: Sequence[tuple[VotesCase, Printed]],
    allowed: Callable[[float], float],
) -> bool:
    """Where a variant has 0/0, programs print NaN or make something up, which proves little."""
    proven = unproven = 0
    for case, output in outputs:
        classifier = variant.train(case.counts)
        for row, printed in zip(case.test, output.answers, strict=True):
            possible, met_zero = variant.answer(classifier, row)
            actual = printed.probabilities[printed.label]
            values = [answer.probabilities.get(printed.label, inf) for answer in possible]
            undefined = any(isnan(answer.probabilities[answer.label]) for answer in possible)
            if any(abs(actual - value) <= allowed(value) < inf for value in values):
                proven += 1
            elif (met_zero and isnan(actual)) or (undefined and actual in (0, 0.5, 1)):
                unproven += 1
            else:
                return False
    return proven >= unproven or len(variant.mistakes) == 1
