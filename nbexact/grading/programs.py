"""Mark a program for any assignment file: find it, and attempt it in each environment it needs."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from nbexact.assignment.interface import supplied_files
from nbexact.cases import case as drawn
from nbexact.causes import Blocked, Blocker, Cause
from nbexact.check.marks import Mark
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.suite import Suite
from nbexact.errors import quoted
from nbexact.grading.case_points import excused, marked_cases, not_compiled, scored
from nbexact.grading.case_runs import CaseRuns
from nbexact.grading.find import (
    correct_suffixes,
    files_in,
    find_program,
    overlooked_program,
    read_readme,
    unpack,
)
from nbexact.grading.forbidden import forbidden_library
from nbexact.grading.record import Example, MarkingSettings, Result, Submission
from nbexact.runner import Limits, Outcome
from nbexact.runner.blockers import blocker_for, needs_of_other_language
from nbexact.runner.built_program import BuiltProgram, add_driver
from nbexact.runner.environments import Environment, Environments
from nbexact.runner.interpreters import Survey
from nbexact.runner.isolation import Runner
from nbexact.runner.languages import BY_SUFFIX, HEADERS, PYTHON, TOOLS, Language
from nbexact.runner.sandbox import SandboxError
from nbexact.runner.trials import Trial, Trials, unneeded_note

SIGNS = {suffix: language.main for suffix, language in BY_SUFFIX.items()}
MODULE_SIGNS = {".py": r"^\s*(def|class)\b"}


class Attempt(NamedTuple):
    """How a program did in one environment."""

    result: Result
    lacks: Sequence[Blocker] = ()
    """What the program needs and the machine does not have."""
    example: Callable[[], Example] | None = None
    """Finds a small failing input. That takes many runs, so only the attempt that counts does."""


def _has_answered(result: Result) -> bool:
    """Whether the program gave an answer, right or wrong, in any case."""
    return any(case.verdict in ("passed", "wrong") for case in result.cases)


class Marker:
    def __init__(self, settings: MarkingSettings) -> None:
        self._rubric = settings.rubric
        self._limits = Limits(self._rubric.seconds, self._rubric.megabytes)
        # A Runner starts by waiting for a trial sandbox, so the cases are drawn meanwhile.
        with ThreadPoolExecutor(1) as pool:
            starting = pool.submit(Runner, settings.isolation, settings.python)
            try:
                self._assignment = assignment = Assignment(self._rubric.file)
                suite = Suite(assignment, self._rubric.tolerance, settings.seed)
                self._keys = [CaseKey(assignment, case) for case in self._chosen(suite, settings)]
            except BaseException:
                starting.result().close()
                raise
        self.notices = suite.exposure.notes
        """Which mistakes the cases cannot expose, or tell apart."""
        self._interface, self._supplied = assignment.interface, supplied_files(self._rubric.file)
        self._on_case = settings.on_case
        self._require_tools_once = cache(self._require_tools)
        self._environments = Environments(settings.rubric, settings.python, settings.say)
        self._runner = starting.result()
        self.isolation = self._runner.isolation

    def _chosen(self, suite: Suite, settings: MarkingSettings) -> Iterable[drawn.Case]:
        stored = [drawn.Case.from_json(saved, self._assignment.form) for saved in settings.cases]
        return takewhile(lambda case: not (case.secret and settings.public_only), stored or suite)

    def close(self) -> None:
        self._environments.close()
        self._runner.close()

    def mark(self, submission: Submission) -> Result:
        result = Result(submission.student, None, self._rubric.max_score)
        notes: list[str] = []
        readme = None
        with self._runner.folder() as folder:
            try:
                notes += unpack(submission, folder, [*BY_SUFFIX, *HEADERS])
                correct_suffixes(folder, self._interface.name)
                readme = read_readme(files_in(folder), notes)
                main, found = self._find(folder)
                notes += found
                result = self._mark_program(result, folder, main)
            except Blocked as stop:
                result = result.blocked_by(stop.blocker)
            except SandboxError as error:
                result = result.blocked_by(Cause.NOT_RUN.blocker(problem=error))
        result = replace(result, notes=(*result.notes, *notes), readme=readme)
        if result.score is None:
            return result
        penalty = self._rubric.readme_penalty if readme is None else 0
        return replace(result, score=round(result.score * (1 - penalty / 100), 2), penalty=penalty)

    def _find(self, folder: Path) -> tuple[Path, list[str]]:
        """Find the program, and put beside it the files that the assignment hands out."""
        name, _, driver = self._interface
        if driver:
            handed_out = {driver.name, *self._supplied}
            for path in [path for path in files_in(folder) if path.name in handed_out]:
                path.unlink()
        main, notes = find_program(folder, name, MODULE_SIGNS if driver else SIGNS)
        for file, source in self._supplied.items():
            if not main.with_name(file).exists():
                shutil.copyfile(source, main.with_name(file))
        return main.replace(main.with_stem(name)) if driver else main, notes

    def _mark_program(self, blank: Result, folder: Path, main: Path) -> Result:
        language = BY_SUFFIX[main.suffix]
        with ExitStack() as sandboxes:
            attempt = partial(self._attempt, sandboxes, blank, folder, main)
            if language is PYTHON:
                result, lacks, example = self._in_best_environment(main, attempt)
            else:
                result, lacks, example = attempt(python=None, survey=None).found
            if lacks:
                result = excused(result, lacks)
            elif example:
                result = replace(result, example=example())
        if _has_answered(result):
            return result
        self._require_tools_once(language)
        if result.mistakes or result.rivals:
            return result
        doubt = overlooked_program(folder, main, self._interface.name)
        return result.blocked_by(doubt) if doubt else result

    def _in_best_environment(
        self, main: Path, attempt: Callable[[Environment, Survey], Trial[Attempt]]
    ) -> Attempt:
        driver = self._interface.driver
        surveyed = add_driver(main, driver) if driver else main
        choice = Trials(self._environments, surveyed, attempt).choose()
        result = choice.found.result
        result = replace(result, notes=(*result.notes, *choice.notes), stamps=choice.stamps)
        return Attempt(result, choice.blockers, choice.found.example)

    def _attempt(
        self,
        sandboxes: ExitStack,
        blank: Result,
        folder: Path,
        main: Path,
        python: Environment | None,
        survey: Survey | None,
    ) -> Trial[Attempt]:
        """Mark a fresh copy of the submission, in one environment if it is in Python."""
        sandbox = sandboxes.enter_context(self._runner.sandbox(TOOLS, python))
        sandbox.fill(folder)
        main = sandbox.scratch / main.relative_to(folder)
        forks = bool(survey and not survey.libraries)
        program = BuiltProgram(sandbox, main, files_in(sandbox.scratch), forks, self._interface)
        forbidden = forbidden_library(program.sources, self._rubric.file)
        if failure := program.build():
            trial = self._failed_build(blank, failure)
        else:
            trial = self._run_cases(blank, program, bool(survey and survey.uses_sets))
        result, lacks = trial.found.result, []
        if forbidden:
            result = result.blocked_by(forbidden)
        if not (survey or trial.perfect or trial.final):
            needs = needs_of_other_language(program, trial.crashes, trial.silent)
            lacks = [blocker_for(need, program.language.name) for need in needs]
        if program.missing and not (result.blockers or lacks):
            result = replace(result, notes=(*result.notes, unneeded_note(program.missing)))
        return replace(trial, found=Attempt(result, lacks, trial.found.example))

    def _failed_build(self, blank: Result, failure: Outcome) -> Trial[Attempt]:
        if failure.verdict != "crashed":
            raise SandboxError(f"The compiler broke a limit ({failure.verdict})")
        attempt = Attempt(not_compiled(blank, self._keys, failure.stderr))
        crashes = [failure.crash] if failure.crash else []
        return Trial(attempt, points=0, crashes=crashes, silent=True)

    def _run_cases(self, blank: Result, program: BuiltProgram, uses_sets: bool) -> Trial[Attempt]:
        on_case = self._report_cases if self._on_case else None
        runs = CaseRuns(program, self._keys, self._limits, self._rubric.tolerance, on_case)
        blocker = runs.confirm(uses_sets)
        marks, outcomes = runs.marks, runs.outcomes
        result = scored(blank, marks, outcomes)
        if blocker:
            attempt = Attempt(result.blocked_by(blocker))
        else:
            attempt = Attempt(result, example=runs.example if runs.has_example else None)
        verdicts = [case.verdict for case in result.cases]
        crashed = (own for own, v in zip(outcomes, verdicts, strict=False) if v == "crashed")
        return Trial(
            attempt,
            points=verdicts.count("passed"),
            crashes=[outcome.crash for outcome in crashed if outcome.crash],
            absent={name: used for own in outcomes for name, used in own.absent.items()},
            misprinted="bad-format" in verdicts,
            unexplained="wrong" in verdicts and not marks.diagnosis.names,
            perfect=not marks.failed and not blocker,
            silent=not (_has_answered(result) or marks.diagnosis.names),
            final=bool(blocker),
        )

    def _report_cases(self, marks: Sequence[Mark]) -> None:
        assert self._on_case
        self._on_case(marked_cases(marks, self._rubric.max_score))

    def _require_tools(self, language: Language) -> None:
        """Before a program is blamed for failing outright, see that a right one runs here."""
        with self._runner.sandbox(TOOLS) as sandbox:
            main = sandbox.scratch / f"Hello{language.suffixes[0]}"
            main.write_text(language.hello)
            program = BuiltProgram(sandbox, main, [main])
            outcome = program.build() or program.run({}, self._limits)
        if outcome.stdout != "ok\n":
            complaint = quoted(outcome.stderr.strip() or outcome.stdout or outcome.verdict, 300)
            raise SandboxError(f"Even a right {language.name} program fails here, with {complaint}")
