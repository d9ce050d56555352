"""Mark a program for any assignment file: build it, run the cases, and turn marks into points."""

import errno
import re
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import cast

from nbexact.assignment.interface import supplied_files
from nbexact.cases import case as drawn
from nbexact.causes import Blocked, Blocker, Cause
from nbexact.check.lines import Printed
from nbexact.check.marks import Mark, Marks, mark_cases, passes
from nbexact.check.outputs import tolerance_for
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.causes import causes_of, unnamed_group
from nbexact.check.program.example import small_example, working_of
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.outcomes import first_difference, late_crash_notes, read_run, read_runs
from nbexact.check.program.suite import Suite
from nbexact.check.report import excerpt
from nbexact.check.shrink import Budget
from nbexact.errors import quoted
from nbexact.grading.find import files_in, find_program, overlooked_program, read_readme, unpack
from nbexact.grading.forbidden import forbidden_library
from nbexact.grading.record import Example, MarkedCase, MarkingSettings, Result, Submission, Verdict
from nbexact.runner import Limits, Outcome
from nbexact.runner.blockers import blocker_for, needs_of_other_language
from nbexact.runner.built_program import BuiltProgram, add_driver
from nbexact.runner.environments import Environment, Environments
from nbexact.runner.interpreters import Survey
from nbexact.runner.isolation import Runner
from nbexact.runner.languages import BY_SUFFIX, HEADERS, PYTHON, TOOLS, Language
from nbexact.runner.sandbox import SandboxError
from nbexact.runner.sources import read_source
from nbexact.runner.trials import Trial, Trials, unneeded_note

SIGNS = {suffix: language.main for suffix, language in BY_SUFFIX.items()}
MODULE_SIGNS = {".py": r"^\s*(def|class)\b"}
MISNAMED = (
    ("", r"\A#!.*python", ".py"),
    ("", r"\A#!.*ruby", ".rb"),
    ("", r"\A#!.*node", ".js"),
    (".c", r"^# *include *<([if]o?stream|bits/stdc)", ".cpp"),
)
"""A file's suffix, a sign in its text, and the suffix that it then needs."""
MOST_HANGS, HANG_SECONDS = 3, 60
MOST_SHOWN = 120
LEAST_RERUNS = 8
"""A program that fails at random seldom fails this many times running."""
SHRINK_RUNS, SHRINK_SECONDS = 40, 2


class Marker:
    def __init__(self, settings: MarkingSettings) -> None:
        self._rubric = settings.rubric
        self._limits = Limits(self._rubric.seconds, self._rubric.megabytes)
        with ThreadPoolExecutor(1) as pool:  # Trying the isolation is mostly waiting.
            runner = pool.submit(Runner, settings.isolation, settings.python)
            try:
                self._assignment = assignment = Assignment(self._rubric.file)
                suite = Suite(assignment, self._rubric.tolerance, settings.seed)
                self._keys = [CaseKey(assignment, case) for case in self._chosen(suite, settings)]
            except BaseException:
                runner.result().close()
                raise
        self.notices = suite.exposure.notes
        self._interface, self._supplied = assignment.interface, supplied_files(self._rubric.file)
        self._on_case = settings.on_case
        self._require_tools = cache(self._try_tools)
        self._environments = Environments(settings.rubric, settings.python, settings.say)
        self._runner = runner.result()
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
                readme = read_readme(
                    [_with_suffix(path, self._interface.name) for path in files_in(folder)], notes
                )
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
        attempt = partial(self._attempt, blank, folder, main)
        if language is PYTHON:
            driver = self._interface.driver
            surveyed = add_driver(main, driver) if driver else main
            choice = Trials(self._environments, surveyed, attempt).choose()
            notes = (*choice.marks.notes, *choice.notes)
            result = replace(choice.marks, notes=notes, stamps=choice.stamps)
            result = _excused(result, choice.blockers)
        else:
            result = attempt(None, None).marks
        if not any(case.verdict in ("passed", "wrong") for case in result.cases):
            self._require_tools(language)
            if not (result.mistakes or result.rivals) and (
                other := overlooked_program(folder, main, self._interface.name)
            ):
                result = result.blocked_by(other)
        return result

    def _attempt(
        self,
        blank: Result,
        folder: Path,
        main: Path,
        python: Environment | None,
        survey: Survey | None,
    ) -> Trial[Result]:
        """Mark a fresh copy of the submission, in one environment if it is in Python."""
        with self._runner.sandbox(TOOLS, python) as sandbox:
            sandbox.fill(folder)
            main = sandbox.scratch / main.relative_to(folder)
            forks = bool(survey and not survey.libraries)
            program = BuiltProgram(sandbox, main, files_in(sandbox.scratch), forks, self._interface)
            blockers = [*filter(None, [forbidden_library(program.sources, self._rubric.file)])]
            if failure := program.build():
                trial = Trial(self._unbuilt(blank, failure), 0, silent=True)
                trial.crashes = [*filter(None, [failure.crash])]
            else:
                trial = self._run_and_judge(blank, program, bool(survey and survey.uses_sets))
        result = trial.marks.blocked_by(*blockers)
        if not (survey or trial.perfect or trial.final):
            needs = needs_of_other_language(program, trial.crashes, trial.silent)
            result = _excused(result, [blocker_for(need, program.language.name) for need in needs])
        if program.missing and not result.blockers:
            result = replace(result, notes=(*result.notes, unneeded_note(program.missing)))
        return replace(trial, marks=result)

    def _run_and_judge(
        self, blank: Result, program: BuiltProgram, uses_sets: bool
    ) -> Trial[Result]:
        outcomes = self._run_cases(program)
        marks = Marks(self._assignment, self._runs(outcomes), self._rubric.tolerance)
        if skipped := len(self._keys) - len(outcomes):
            blocker: Blocker | None = Cause.HANGS.blocker(skipped=f"{skipped} cases")
        else:
            blocker = self._run_again(program, marks, outcomes, uses_sets)
        result = self._result(blank, marks, outcomes)
        blocker = blocker or self._missing_file(marks, outcomes)
        if marks.failed and not blocker:
            result = replace(result, example=self._example(program, marks))
        verdicts = [case.verdict for case in result.cases]
        crashed = (own for own, v in zip(outcomes, verdicts, strict=False) if v == "crashed")
        return Trial(
            result.blocked_by(*filter(None, [blocker])),
            points=verdicts.count("passed"),
            crashes=[outcome.crash for outcome in crashed if outcome.crash],
            absent={name: used for own in outcomes for name, used in own.absent.items()},
            misprinted="bad-format" in verdicts,
            unexplained="wrong" in verdicts and not marks.diagnosis.names,
            perfect=not marks.failed and not blocker,
            silent=not ({"passed", "wrong"} & {*verdicts} or marks.diagnosis.names),
            final=bool(blocker),
        )

    def _run_cases(self, program: BuiltProgram) -> list[Outcome]:
        """Run the cases in turn, and stop early if it only hangs, or has hung for a minute."""
        outcomes, hangs = [], 0
        for key in self._keys:
            outcomes.append(program.run(key.case.files, self._limits, meanwhile=key.prepare))
            if self._on_case:
                self._on_case(self._cases(self._marks_so_far(outcomes)))
            hangs += outcomes[-1].verdict == "timeout"
            hopeless = hangs == len(outcomes) or hangs * self._limits.seconds >= HANG_SECONDS
            if hangs >= MOST_HANGS and hopeless:
                break
        return outcomes

    def _run_again(
        self, program: BuiltProgram, marks: Marks, outcomes: list[Outcome], uses_sets: bool
    ) -> Blocker | None:
        """Launch the failed cases again, and keep those outcomes, which tell more of a crash.

        The order of a set could decide a tie, so a program that has sets repeats that case too.
        """
        failed = [index for index, mark in enumerate(marks.cases) if mark.failed]
        quick = [index for index in failed if outcomes[index].verdict in ("ok", "crashed")]
        repeats = (quick * LEAST_RERUNS)[: max(LEAST_RERUNS - len(failed), 0)]
        if uses_sets:
            repeats += [n for n, key in enumerate(self._keys) if key.case.is_tie] * LEAST_RERUNS
        for launch, index in enumerate(failed + repeats, 1):
            mark = marks.cases[index]
            outcomes[index] = program.run(mark.key.case.files, self._limits, launch)
            if difference := first_difference(mark, outcomes[index], marks.tolerance):
                first, second = difference
                return Cause.UNSTEADY.blocker(case=mark.key.case.name, first=first, second=second)
        return None

    def _case(self, key: CaseKey, verdict: str, detail: str = "") -> MarkedCase:
        share = round(self._rubric.max_score / len(self._keys), 4)
        points = share if verdict == "passed" else 0
        return MarkedCase(
            key.case.name, cast(Verdict, verdict), points, share, detail, key.case.secret
        )

    def _cases(self, marks: Iterable[Mark]) -> tuple[MarkedCase, ...]:
        return tuple(self._case(mark.key, mark.verdict, _detail(mark)) for mark in marks)

    def _runs(self, outcomes: list[Outcome]) -> list[tuple[CaseKey, Printed]]:
        """The cases that have no outcome were not run."""
        not_run = [None] * (len(self._keys) - len(outcomes))
        return read_runs(self._keys, [*outcomes, *not_run])

    def _marks_so_far(self, outcomes: list[Outcome]) -> list[Mark]:
        runs = self._runs(outcomes)
        tolerance = tolerance_for([printed for _, printed in runs], self._rubric.tolerance)
        return max(mark_cases(self._assignment, runs, tolerance).values(), key=passes)

    def _missing_file(self, marks: Marks, outcomes: list[Outcome]) -> Blocker | None:
        """A driver, or a template, may read a file of the instructor's that is not here."""
        crash = outcomes[0].crash
        has_no_answers = all(mark.printed.problem for mark in marks.cases)
        if self._interface.driver and has_no_answers and crash and crash.errno == errno.ENOENT:
            return Cause.MISSING_FILE.blocker(name=quoted(crash.name))
        return None

    def _unbuilt(self, blank: Result, failure: Outcome) -> Result:
        if failure.verdict != "crashed":
            raise SandboxError(f"The compiler broke a limit ({failure.verdict})")
        cases = tuple(self._case(key, "crashed") for key in self._keys)
        note = f"It does not compile:\n{excerpt(failure.stderr)}"
        return replace(blank, score=0, cases=cases, notes=(note,))

    def _result(self, blank: Result, marks: Marks, outcomes: list[Outcome]) -> Result:
        cases, notes = (
            self._cases(marks.cases),
            marks.notes + late_crash_notes(marks.cases, outcomes),
        )
        verdicts = [case.verdict for case in cases]
        if set(verdicts) == {"crashed"} and outcomes[0].stderr.strip():
            notes.append(f"It does not run:\n{excerpt(outcomes[0].stderr)}")
        score = self._rubric.max_score * verdicts.count("passed") / len(cases)
        result = replace(blank, score=score, cases=cases, notes=(*notes,))
        return _with_causes(replace(result, mistakes=marks.mistakes, rivals=marks.rivals), marks)

    def _example(self, program: BuiltProgram, marks: Marks) -> Example:
        limits = self._limits._replace(seconds=min(self._limits.seconds, SHRINK_SECONDS))
        hung: Outcome | None = None

        def run(key: CaseKey) -> Printed:
            nonlocal hung
            outcome = hung or program.run(key.case.files, limits)
            hung = outcome if outcome.verdict == "timeout" else None
            return read_run(key, outcome)

        small = small_example(marks, run, Budget(SHRINK_RUNS))
        files = zip(small.key.case.form.names, small.key.case.shown(), strict=True)
        text = "".join(f"{name}:\n{excerpt(content)}\n" for name, content in files)
        expected, actual, working = map(excerpt, (small.expected, small.actual, working_of(small)))
        return Example(text, expected, actual, small.key.case.secret, working)

    def _try_tools(self, language: Language) -> None:
        """Before a program is blamed for failing outright, see that a right one runs here."""
        with self._runner.sandbox(TOOLS) as sandbox:
            main = sandbox.scratch / f"Hello{language.suffixes[0]}"
            main.write_text(language.hello)
            program = BuiltProgram(sandbox, main, [main])
            outcome = program.build() or program.run({}, self._limits)
        if outcome.stdout != "ok\n":
            complaint = quoted(outcome.stderr.strip() or outcome.stdout or outcome.verdict, 300)
            raise SandboxError(f"Even a right {language.name} program fails here, with {complaint}")


def _with_causes(result: Result, marks: Marks) -> Result:
    """Say which mistakes, or which group of unnamed ones, each case would be given back for."""
    if group := unnamed_group(marks):
        explanations: tuple[tuple[str, ...], ...] = ((group,),)
        causes = [explanations if mark.verdict == "wrong" else () for mark in marks.cases]
    else:
        explanations = marks.diagnosis.explanations
        causes = [causes_of(marks, mark) for mark in marks.cases]
    cases = (replace(case, causes=own) for case, own in zip(result.cases, causes, strict=True))
    return replace(result, cases=tuple(cases), explanations=tuple(filter(None, explanations)))


def _detail(mark: Mark) -> str:
    """Say what a failed case was given, what was expected and what the program printed."""
    if mark.verdict != "wrong" or mark.row >= len(mark.printed.lines):
        return mark.detail
    cells = quoted(" ".join(mark.key.case.test[mark.row].cells), MOST_SHOWN)
    return f"{mark.detail}\nThat test row is {cells}."


def _excused(result: Result, lacks: list[Blocker]) -> Result:
    """Where the machine lacks what a program needs, its crashes show no fault of the student's."""
    if not lacks:
        return result
    cases = tuple(
        replace(case, verdict="skipped", detail="") if case.verdict == "crashed" else case
        for case in result.cases
    )
    return replace(result, cases=cases, example=None).blocked_by(*lacks)


def _with_suffix(path: Path, name: str) -> Path:
    for found, sign, suffix in MISNAMED:
        fits = (
            path.suffix == found
            and (found or path.name == name)
            and re.search(sign, read_source(path), re.MULTILINE)
        )
        if fits and not path.with_suffix(suffix).exists():
            return path.rename(path.with_suffix(suffix))
    return path
