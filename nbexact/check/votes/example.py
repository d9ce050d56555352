"""Cut a failing case down to a few rows and votes that still show the failure."""

from collections.abc import Callable
from dataclasses import replace

from nbexact.assignments.votes.model import READINGS
from nbexact.check.compare import Tolerance
from nbexact.check.lines import Printed
from nbexact.check.shrink import Budget, shrink
from nbexact.check.votes.case import Key, Mark, mark_case, read_outcome
from nbexact.check.votes.diagnose import degenerate
from nbexact.check.votes.marks import Marks
from nbexact.corpus.votes import VotesCase
from nbexact.model.counts import UNKNOWN
from nbexact.runner import Outcome

PLAINLY_WRONG = 1e-3
SIMULATED_TRIALS = 500

Run = Callable[[VotesCase], Outcome]


def small_example(marks: Marks, run: Run | None, budget: Budget) -> Mark:
    """Return the plainest failure, shrunk. The budget limits the runs of the program.

    If its mistakes are named, their variant stands in for it, and one run confirms the result.
    """
    failure = min(
        marks.failed,
        key=lambda m: (degenerate(m.key.case), not _plain(m), len(m.key.case.training)),
    )
    fails_on_anything = all(mark.kind == "crashed" for mark in marks.cases) and len(marks.cases) > 1
    if failure.kind in ("timeout", "memory", "output-limit") or fails_on_anything:
        return failure
    real = _Search(
        failure, marks.tolerance, lambda case: read_outcome(case, run(case) if run else None)
    )
    if marks.variant and failure.judgements and not degenerate(failure.key.case):
        simulated = _Search(failure, marks.tolerance, marks.variant.output)
        small = simulated.shrunk(Budget(SIMULATED_TRIALS))
        if not run:
            return small
        if real.keeps(small.key.case):
            return real.best
    return real.shrunk(budget) if run else failure


def _plain(mark: Mark) -> bool:
    """Whether the failure can be seen without counting digits."""
    worst = mark.judgements[mark.row] if mark.judgements else None
    return not worst or worst.kind != "error" or worst.absolute > PLAINLY_WRONG


class _Search:
    def __init__(
        self, failure: Mark, tolerance: Tolerance, program: Callable[[VotesCase], Printed]
    ) -> None:
        self.best, self.tolerance, self.program = failure, tolerance, program

    def keeps(self, case: VotesCase) -> bool:
        """Take a smaller case if it is valid, and fails as plainly under both readings."""
        best = self.best
        if not case.training or not case.test or degenerate(case) > degenerate(best.key.case):
            return False
        key, printed = Key(case), self.program(case)
        marks = {name: mark_case(key, printed, name, self.tolerance) for name in READINGS}
        alike = all(m.verdict == best.verdict and _plain(m) >= _plain(best) for m in marks.values())
        self.best = marks[best.reading] if alike else best
        return alike

    def shrunk(self, budget: Budget) -> Mark:
        def with_test(rows: list[str]) -> bool:
            return self.keeps(replace(self.best.key.case, test=rows))

        def with_training(rows: list[tuple[str, str]]) -> bool:
            return self.keeps(replace(self.best.key.case, training=rows))

        def with_votes(kept: list[int]) -> bool:
            known = {*kept}
            votes = "".join(vote if i in known else UNKNOWN for i, vote in enumerate(row))
            return bool(kept) and with_test([*others, votes])

        for _ in range(2):  # With fewer training rows, fewer test rows may do.
            if len(test := self.best.key.case.test) > 1 and not with_test([test[self.best.row]]):
                shrink(test, with_test, budget)
            shrink(self.best.key.case.training, with_training, budget)
        *others, row = self.best.key.case.test
        shrink([i for i, vote in enumerate(row) if vote != UNKNOWN], with_votes, budget)
        shrink(self.best.key.case.training, with_training, budget)
        return self.best
