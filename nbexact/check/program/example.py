"""Cut a failing case down to a few rows and cells that still show the failure."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from nbexact.cases.case import Case, Record
from nbexact.cases.text_form import TextForm
from nbexact.check.compare import Tolerance
from nbexact.check.lines import Printed
from nbexact.check.marks import Mark, Marks, mark_case
from nbexact.check.program.keys import CaseKey
from nbexact.check.shrink import Budget, shrink
from nbexact.errors import NbexactError

PLAINLY_WRONG = 1e-3
SIMULATED_TRIALS = 150

type Run = Callable[[CaseKey], Printed]


def small_example(marks: Marks, run: Run | None, budget: Budget) -> Mark:
    """Return the plainest failure, shrunk. The budget limits the runs of the program.

    If its mistakes are named, their variant stands in for it, and one run confirms the result.
    """
    failure = min(marks.failed, key=_plainest_first)
    always_crashes = len(marks.cases) > 1 and all(
        mark.printed.problem and mark.kind == "crashed" for mark in marks.cases
    )
    if failure.kind in ("timeout", "memory", "output-limit") or always_crashes:
        return failure
    real = _Search(failure, marks.tolerance, run) if run else None
    if (variant := marks.variant) and failure.judgements and not failure.key.is_degenerate:
        simulated = _Search(failure, marks.tolerance, lambda key: key.output(variant))
        small = simulated.shrunk(Budget(SIMULATED_TRIALS))
        if not real:
            return small
        if real.keeps(small.key.case):
            return real.best
    return real.shrunk(budget) if real else failure


def working_of(mark: Mark) -> str:
    """Return the calculation for the row that is wrong, if the failure is a wrong answer."""
    row = mark.row if mark.printed.lines else 0
    if not mark.judgements or row >= len(mark.key.case.test):
        return ""
    return f"test row {row + 1}\n{mark.key.worked(mark.reading, row)}"


def _plainest_first(mark: Mark) -> tuple[bool, bool, int]:
    return mark.key.is_degenerate, not _is_plain(mark), mark.key.size


def _is_plain(mark: Mark) -> bool:
    """Whether the failure can be seen without counting digits."""
    worst = mark.judgements[mark.row] if mark.judgements else None
    return not worst or worst.kind != "error" or worst.absolute > PLAINLY_WRONG


class _Search:
    def __init__(self, failure: Mark, tolerance: Tolerance, run: Run) -> None:
        self.best, self._tolerance, self._run = failure, tolerance, run

    @property
    def _case(self) -> Case:
        case: Case = self.best.key.case
        return case

    def keeps(self, case: Case) -> bool:
        """Take a smaller case if it has answers, and fails as plainly under every reading."""
        best, assignment = self.best, self.best.key.assignment
        if not case.training or not case.test:
            return False
        key = CaseKey(assignment, case)
        try:
            if key.is_degenerate and not best.key.is_degenerate:
                return False
            key.prepare()
            printed = self._run(key)
            marks = {
                reading: mark_case(assignment.shape, key, printed, reading, self._tolerance)
                for reading in assignment.readings
            }
        except NbexactError:
            return False
        must_be_plain = _is_plain(best)
        is_alike = all(
            mark.verdict == best.verdict and (_is_plain(mark) or not must_be_plain)
            for mark in marks.values()
        )
        if is_alike:
            self.best = marks[best.reading]
        return is_alike

    def _with_test(self, rows: Sequence[Record]) -> bool:
        return self.keeps(replace(self._case, test=self._case.form.arranged(rows)))

    def _with_training(self, rows: Sequence[Record]) -> bool:
        return self.keeps(replace(self._case, training=rows))

    def shrunk(self, budget: Budget) -> Mark:
        for _ in range(2):  # With fewer training rows, fewer test rows may do.
            test = self._case.test
            wrong_row = test[self.best.row : self.best.row + 1]
            if len(test) > 1 and not self._with_test(wrong_row):
                shrink(test, self._with_test, budget)
            shrink(self._case.training, self._with_training, budget)
        *others, last = self._case.test
        self._shrink_cells(last, lambda record: self._with_test([*others, record]), budget)
        shrink(self._case.training, self._with_training, budget)
        if isinstance(self._case.form, TextForm):
            for row in range(len(self._case.training)):
                self._shrink_document(row, budget)
        return self.best

    def _shrink_document(self, row: int, budget: Budget) -> None:
        rows = self._case.training
        self._shrink_cells(
            rows[row], lambda own: self._with_training([*rows[:row], own, *rows[row + 1 :]]), budget
        )

    def _shrink_cells(
        self, record: Record, keeps: Callable[[Record], bool], budget: Budget
    ) -> None:
        form = self._case.form
        places = range(len(record.cells))
        places_that_can_go = [n for n in places if form.can_lose(record, n)]
        fixed = set(places) - set(places_that_can_go)

        def fails(kept: list[int]) -> bool:
            return bool(kept or fixed) and keeps(form.smaller(record, sorted([*fixed, *kept])))

        shrink(places_that_can_go, fails, budget)
