"""A case with its exact answers, and with what each variant prints for it."""

import os
from functools import cached_property
from math import inf

from nbexact.cases.case import Case
from nbexact.check.compare import Expected
from nbexact.check.evidence import CLOSE, Prediction
from nbexact.check.expected import are_identical, expected_answer
from nbexact.check.lines import Line, Printed, Shape, summary_of
from nbexact.check.program.assignment import Assignment
from nbexact.check.variants.simulation import Batch, Guess
from nbexact.check.variants.variant import Variant
from nbexact.kernel.posterior import nearest_double
from nbexact.model.answers import Answers
from nbexact.model.classifier import Classifier
from nbexact.model.explain import explain_row, normals_table
from nbexact.model.features import Memo

MARGIN = 1e-9
"""Logs break ties at random, so either label passes when two classes are closer than this."""
HINT = "; see alpha, zero and unseen under [model]"


class CaseKey:
    """Each answer is worked out once, however many programs meet the case."""

    def __init__(self, assignment: Assignment, case: Case) -> None:
        self.assignment, self.case = assignment, case
        self.name, self.size = case.name, len(case.training)
        self._learnt = Memo(lambda counting: case.form.learn(case.training, counting))
        self.exact = Memo(self._exact)
        self.answers = Memo(self._answers)
        self.expected = Memo(lambda own: self.exact[own].lines(assignment.line, assignment.summary))
        """All three are by reading."""

    def prepare(self) -> object:
        """Work out the answers that every program is compared with."""
        return self.answers[self.assignment.readings[0]]

    def _exact(self, reading: str, arithmetic: str = "exact") -> Answers:
        right = self.assignment.right[reading]
        counts, examples = self._learnt[right.counting]
        classifier = Classifier(counts, right.rules(self.assignment.rules))
        return Answers(classifier, examples(self.case.test), arithmetic, HINT)

    def _answers(self, reading: str) -> list[Expected]:
        exact = self.exact[reading]
        first_rows: dict[tuple[str, ...], int] = {}
        for row, record in reversed(list(enumerate(self.case.test))):
            first_rows[record.cells] = row
        answers = {cells: self._answer(exact, row) for cells, row in first_rows.items()}
        return [
            answers[record.cells]._replace(given=self._given(exact, row))
            for row, record in enumerate(self.case.test)
        ]

    def _answer(self, exact: Answers, row: int) -> Expected:
        classifier, values = exact.classifier, exact.examples.row(row)
        posterior = exact.posterior(row)
        first, *others = posterior.winners
        is_firm = bool(others) and all(are_identical(classifier, values, first, n) for n in others)
        logs = {}
        if any(slot.name == "log" for slot in self.assignment.shape.measured):
            joints = zip(classifier.classes, exact.joints(row), strict=True)
            logs = {name: -inf if own.is_zero else own.log(nearest_double) for name, own in joints}
        expected = expected_answer(classifier, values, posterior)
        return expected._replace(margin=MARGIN, firm=is_firm, logs=logs)

    @staticmethod
    def _given(exact: Answers, row: int) -> Line:
        given = {"row": row + 1, "name": os.path.basename(str(exact.examples.places[row][0]))}
        if exact.has_truth:
            return given | {"actual": exact.examples.actual[row]}
        return given

    @cached_property
    def is_degenerate(self) -> bool:
        counts = self.exact[self.assignment.readings[0]].classifier.counts
        columns = (own for own in counts.columns if own.kind in ("categorical", "flag"))
        is_known = all(any(tally.values()) for column in columns for tally in column.tallies)
        return not (is_known and all(counts.rows))

    def worked(self, reading: str, row: int) -> str:
        exact = self.exact[reading]
        given = exact.classifier, exact.examples.row(row)
        return f"{explain_row(*given)}\n\n{normals_table(*given)}".rstrip("\n")

    def log_space_output(self) -> str:
        """Return what nbexact's own float path prints."""
        answers = self._exact(self.assignment.readings[0], "log")
        return answers.lines(self.assignment.line, self.assignment.summary)

    @cached_property
    def _batch(self) -> Batch:
        return Batch(self.assignment.simulator(self.case), self.case.test)

    def predict(self, variant: Variant, row: int) -> Prediction:
        guess = self._batch.guess(variant, row)
        labels = guess.labels(2 * CLOSE * max(1, -max(guess.logs)))
        return Prediction(lines_of(self.assignment.shape, guess, labels), guess.met_zero)

    def has_zero(self, variant: Variant) -> bool:
        rows = (self._batch.guess(variant, row) for row in range(len(self.case.test)))
        return self._batch.simulator.has_zero(variant) or any(row.met_zero for row in rows)

    def output(self, variant: Variant) -> Printed:
        """Stand in for a program that is this variant."""
        shape, answers = self.assignment.shape, self.answers[variant.reading]
        lines = [
            {**expected.given, **self.predict(variant, row).lines[0]}
            for row, expected in enumerate(answers)
        ]
        correct = sum(line["class"] == line.get("actual") for line in lines)
        texts = [
            *map(shape.line.write, lines),
            shape.summary.write(summary_of(correct, len(lines))),
        ]
        return shape.read("\n".join(texts), len(lines))


def lines_of(shape: Shape, guess: Guess, labels: list[int]) -> list[Line]:
    """Return the label and the numbers that are printed, for each label that may win."""
    classes, habits = shape.classes, guess.habits
    lines: list[dict[str, str | float]] = [{"class": classes[label]} for label in labels]
    shares = guess.shares if shape.measured else []
    for slot in shape.measured:
        for label, line in zip(labels, lines, strict=True):
            if slot.label is not None:
                shown = classes.index(slot.label)
            elif habits.printed_class is not None:
                shown = habits.printed_class
            else:
                shown = label
            if slot.name == "log":
                line[slot.key] = guess.logs[shown] * habits.printed_log_scale
            else:
                line[slot.key] = shares[shown]
    return [*lines]
