"""Run one built program on the cases, see that its failures repeat, and find a small example."""

import errno
from collections.abc import Callable, Sequence

from nbexact.causes import Blocker, Cause
from nbexact.check.lines import Printed
from nbexact.check.marks import Mark, Marks, mark_cases, passes
from nbexact.check.outputs import tolerance_for
from nbexact.check.program.example import small_example, working_of
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.outcomes import first_difference, read_run, read_runs
from nbexact.check.report import excerpt
from nbexact.check.shrink import Budget
from nbexact.errors import quoted
from nbexact.grading.record import Example
from nbexact.runner import Limits, Outcome
from nbexact.runner.built_program import BuiltProgram

MOST_HANGS, HANG_SECONDS = 3, 60
LEAST_RERUNS = 8
"""A program that fails at random seldom fails this many times running."""
SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")
SHRINK_RUNS, SHRINK_SECONDS = 40, 2


class CaseRuns:
    """Making one runs the program. `on_case` is given the marks so far after each case."""

    def __init__(
        self,
        program: BuiltProgram,
        keys: Sequence[CaseKey],
        limits: Limits,
        tolerance: float,
        on_case: Callable[[Sequence[Mark]], None] | None,
    ) -> None:
        self._program, self._keys, self._limits = program, keys, limits
        self._assignment, self._tolerance = keys[0].assignment, tolerance
        self.outcomes: list[Outcome] = []
        for key in keys:
            self.outcomes.append(program.run(key.case.files, limits, meanwhile=key.prepare))
            if on_case:
                on_case(self._marks_so_far())
            if self._hangs_too_much():
                break
        self.marks = Marks(self._assignment, self._printed(), tolerance)

    def _hangs_too_much(self) -> bool:
        """Whether it has done nothing but hang, or has hung for a minute in all."""
        hangs = sum(outcome.verdict == "timeout" for outcome in self.outcomes)
        is_hopeless = hangs == len(self.outcomes) or hangs * self._limits.seconds >= HANG_SECONDS
        return hangs >= MOST_HANGS and is_hopeless

    def _printed(self) -> list[tuple[CaseKey, Printed]]:
        not_run = [None] * (len(self._keys) - len(self.outcomes))
        return read_runs(self._keys, [*self.outcomes, *not_run])

    def _marks_so_far(self) -> list[Mark]:
        runs = self._printed()
        tolerance = tolerance_for([printed for _, printed in runs], self._tolerance)
        return max(mark_cases(self._assignment, runs, tolerance).values(), key=passes)

    def confirm(self, uses_sets: bool) -> Blocker | None:
        """Return why these runs are no ground for a score, if they are not."""
        if skipped := len(self._keys) - len(self.outcomes):
            return Cause.HANGS.blocker(skipped=f"{skipped} cases")
        return self._run_again(uses_sets) or self._missing_file()

    def _run_again(self, uses_sets: bool) -> Blocker | None:
        """Launch failed cases again, and keep those outcomes, which tell more of a crash."""
        for launch, index in enumerate(self._to_repeat(uses_sets), 1):
            mark = self.marks.cases[index]
            outcome = self._program.run(mark.key.case.files, self._limits, launch)
            self.outcomes[index] = outcome
            if difference := first_difference(mark, outcome, self.marks.tolerance):
                first, second = difference
                return Cause.UNSTEADY.blocker(case=mark.key.case.name, first=first, second=second)
        return None

    def _to_repeat(self, uses_sets: bool) -> list[int]:
        """Return the failed cases, and the ties too if the order of a set could decide them.

        Wrong answers that a named mistake reproduces are no accident, so only some are repeated.
        """
        cases = self.marks.cases
        failed = [index for index, mark in enumerate(cases) if mark.failed]
        if self.marks.diagnosis.names:
            wrong = [index for index in failed if cases[index].verdict == "wrong"]
            failed = [index for index in failed if index not in wrong[LEAST_RERUNS:]]
        quick = [index for index in failed if self.outcomes[index].verdict in ("ok", "crashed")]
        more = (quick * LEAST_RERUNS)[: max(LEAST_RERUNS - len(failed), 0)]
        ties = [index for index, key in enumerate(self._keys) if uses_sets and key.case.is_tie]
        return failed + more + ties * LEAST_RERUNS

    def _missing_file(self) -> Blocker | None:
        """A driver, or a template, may read a file of the instructor's that is not here."""
        crash, driver = self.outcomes[0].crash, self._assignment.interface.driver
        has_no_answers = all(mark.printed.problem for mark in self.marks.cases)
        if driver and has_no_answers and crash and crash.errno == errno.ENOENT:
            return Cause.MISSING_FILE.blocker(name=quoted(crash.name))
        return None

    @property
    def has_example(self) -> bool:
        """Whether some input fails. A syntax error in Python stops it before it reads any."""
        crashes = (outcome.crash for outcome in self.outcomes)
        never_starts = all(crash and crash.kind in SYNTAX_ERRORS for crash in crashes)
        return bool(self.marks.failed) and not never_starts

    def example(self) -> Example:
        """Shrink a failed case. The program's sandbox must still be open."""
        limits = self._limits._replace(seconds=min(self._limits.seconds, SHRINK_SECONDS))
        hung: Outcome | None = None

        def run(key: CaseKey) -> Printed:
            nonlocal hung
            outcome = hung or self._program.run(key.case.files, limits)
            hung = outcome if outcome.verdict == "timeout" else None
            return read_run(key, outcome)

        small = small_example(self.marks, run, Budget(SHRINK_RUNS))
        files = zip(small.key.case.form.names, small.key.case.shown(), strict=True)
        text = "".join(f"{name}:\n{excerpt(content)}\n" for name, content in files)
        expected, actual, working = map(excerpt, (small.expected, small.actual, working_of(small)))
        return Example(text, expected, actual, small.key.case.secret, working)
