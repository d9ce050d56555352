"""Mark one run of a program on one case."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nbexact.assignments.votes.model import READINGS
from nbexact.check.compare import Expected, Judgement, Tolerance
from nbexact.check.finding import Finding
from nbexact.check.lines import (
    Printed,
    difference,
    expected_answer,
    judge_output,
    line_text,
    read_output,
)
from nbexact.check.votes.diagnose import identical
from nbexact.check.votes.other_forms import CLASSES, read_any_form
from nbexact.corpus.votes import VotesCase
from nbexact.errors import quoted
from nbexact.model.classifier import Classifier
from nbexact.model.explain import explain_row
from nbexact.model.features import Memo
from nbexact.runner import Outcome
from nbexact.runner.crash import Sign

MARGIN = 1e-9
"""Logs break ties at random, so either label passes when the parties are closer than this."""
PAUSE = re.compile(r"(?im)^\W{0,9}(done\W+)?(please )?(press|hit) .{0,80}\s*\Z")
"""A last line that only keeps a console window open."""
FAILURES = {
    "crashed": "it ended with an error",
    "timeout": "it ran out of time",
    "memory": "it ran out of memory",
    "output-limit": "it printed or wrote too much",
}


class Key:
    """A case and its exact answers, each worked out once however many programs meet it."""

    def __init__(self, case: VotesCase) -> None:
        self.case = case
        self.classifiers = Memo(lambda reading: Classifier(case.counts, READINGS[reading]))
        self.answers = Memo(self._answers)

    def prepare(self) -> object:
        """Work out the answers that every program is compared with."""
        return self.answers[next(iter(READINGS))]

    def _answers(self, reading: str) -> list[Expected]:
        classifier = self.classifiers[reading]
        answers = {
            row: expected_answer(classifier, row)._replace(
                margin=MARGIN, firm=identical(classifier, row)
            )
            for row in {*self.case.test}
        }
        return [answers[row] for row in self.case.test]


class Mark(NamedTuple):
    """One case under one reading. `row` is the worst row, where the output could be read."""

    key: Key
    reading: str
    printed: Printed
    kind: str
    """Passed, a key of FAULTS or of FAILURES, bad-format or skipped."""
    judgements: Sequence[Judgement] = ()
    row: int = 0

    @property
    def verdict(self) -> str:
        return "wrong" if self.judgements and self.kind != "passed" else self.kind

    @property
    def failed(self) -> bool:
        return self.kind not in ("passed", "skipped")

    @property
    def expected(self) -> str:
        return "".join(f"{line_text(answer)}\n" for answer in self.key.answers[self.reading])

    @property
    def actual(self) -> str:
        return self.printed.problem or "".join(f"{line_text(a)}\n" for a in self.printed.answers)

    @property
    def detail(self) -> str:
        if self.verdict != "wrong":
            return self.printed.problem
        expected = self.key.answers[self.reading][self.row]
        return difference(self.row, expected, self.printed, self.judgements[self.row])

    @property
    def finding(self) -> Finding:
        training, test = self.key.case.files.values()
        shown = {"training": training, "test": test}
        shown |= {"expected": self.expected, "actual": self.actual}
        worst = self.judgements[self.row] if self.judgements else None
        return Finding(self.kind, self.key.case.name, self.detail, shown, worst)

    @property
    def worked(self) -> str:
        return explain_row(self.key.classifiers[self.reading], self.key.case.test[self.row])


def read_outcome(case: VotesCase, outcome: Outcome | None) -> Printed:
    """Read what a run printed. A whole output counts even if the program crashed afterwards."""
    if outcome is None:
        return Printed(problem="not run", failure="skipped")
    answers, _, prompt = outcome.stdout.rpartition("\n")  # A closing prompt is no part of them.
    crash = outcome.crash
    asked = crash and crash.kind == "EOFError" and not re.search(r", *[\d.]", prompt)
    text = PAUSE.sub("", answers if asked else outcome.stdout)
    printed = read_output(text, CLASSES, len(case.test))
    if outcome.verdict == "ok" and printed.problem:
        return printed._replace(other_form=read_any_form(text, len(case.test)))
    if outcome.verdict == "ok" or (outcome.verdict == "crashed" and not printed.problem):
        return printed
    problem = FAILURES[outcome.verdict]
    if crash and outcome.verdict == "crashed":
        problem += f": {quoted(crash.text, 200)}" if crash.text else f" (status {outcome.status})"
    met_zero = bool(crash and Sign.MET_ZERO in crash.signs)
    return Printed(problem=problem, failure=outcome.verdict, met_zero=met_zero)


def mark_case(key: Key, printed: Printed, reading: str, tolerance: Tolerance) -> Mark:
    if printed.problem:
        return Mark(key, reading, printed, printed.failure)
    return Mark(key, reading, printed, *judge_output(key.answers[reading], printed, tolerance))


def first_difference(mark: Mark, again: Outcome, tolerance: Tolerance) -> tuple[str, str] | None:
    """Say what each of two runs of a case gave, if they differ by more than the tolerance."""
    second = mark_case(mark.key, read_outcome(mark.key.case, again), mark.reading, tolerance)
    if second.verdict != mark.verdict:
        return mark.verdict, second.verdict
    for one, other in zip(mark.printed.answers, second.printed.answers, strict=True):
        value = one.probabilities[one.label]
        gap = abs(value - other.probabilities[other.label])
        is_near_tie = abs(value - 0.5) < MARGIN
        if (one.label != other.label and not is_near_tie) or gap > tolerance.allowed(value, MARGIN):
            return line_text(one), line_text(other)
    return None
