"""Check a command, a saved output or the built-in log-space path, and write the report."""

import os
import shlex
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from nbexact.assignment import settings
from nbexact.assignment.rubric import rubric_of
from nbexact.cases.case import Case
from nbexact.cases.votes import WIDTH
from nbexact.check.finding import Finding
from nbexact.check.lines import Printed
from nbexact.check.marks import Mark, Marks, mark_cases
from nbexact.check.outputs import tolerance_for
from nbexact.check.printed import FAILURES
from nbexact.check.program.assignment import Assignment
from nbexact.check.program.convention import as_toml, find_convention
from nbexact.check.program.example import small_example, working_of
from nbexact.check.program.keys import CaseKey
from nbexact.check.program.outcomes import late_crash_notes, read_run, read_runs
from nbexact.check.program.suite import Suite
from nbexact.check.report import NOT_SAVED, Report, errors, save_command, titled
from nbexact.check.shrink import Budget
from nbexact.errors import InputError
from nbexact.files import StrPath, make_empty_folder, read_text
from nbexact.process import cores
from nbexact.runner import Limits, Outcome, run
from nbexact.runner.launch import OUTPUT_FILE

SHRINK_RUNS, SHRINK_SECONDS = 200, 1.2
CONVENTION_TRIALS, CONVENTION_SECONDS = 600, 1.5
OUTPUT_BYTES_A_ROW = 1000
MOST_JOBS = 4


@dataclass(frozen=True)
class Request:
    """A command, or else a saved output, on two files or else on the assignment's cases."""

    assignment: StrPath
    command: Sequence[str] = ()
    files: Sequence[StrPath] = ()
    output: StrPath | None = None
    tolerance: float | None = None
    seed: int = 0
    timeout: float | None = None
    save: Path | None = None


def check_program(request: Request) -> Report:
    with tempfile.TemporaryDirectory(prefix="nbexact-") as folder:
        return _Check(request, Path(folder)).report()


class _Check:
    def __init__(self, request: Request, folder: Path) -> None:
        file = settings.load(request.assignment)
        if file.get("assignment") == "reviews":
            advice = "expected `nbexact check reviews --rubric FILE` for the reviews handout"
            raise InputError(request.assignment, advice)
        rubric = rubric_of(file)
        files = request.files or _own_data(file, request)
        self._request, self._files = request, files
        self._assignment = assignment = Assignment(file, files)
        self._fixed = request.tolerance
        if self._fixed is None and request.assignment != "votes":
            self._fixed = rubric.tolerance
        self._suite = Suite(assignment, rubric.tolerance, request.seed)
        self._limits = Limits(request.timeout or rubric.seconds, rubric.megabytes)
        self._command = request.command and assignment.interface.runnable(request.command, folder)
        self._has_hung = False

    def _run(self, key: CaseKey, stop: int | None = None) -> Outcome:
        if self._request.output is not None:
            return Outcome.of(0, read_text(self._request.output), "")
        if not self._command:
            return Outcome.of(0, key.log_space_output(), "")
        case, interface = key.case, self._assignment.interface
        most = self._limits.output + OUTPUT_BYTES_A_ROW * len(case.test)
        with tempfile.TemporaryDirectory(prefix="nbexact-") as folder:
            paths = self._files
            if case is not self._assignment.given:
                paths = case.write(Path(folder, "data"))
            output = Path(folder, OUTPUT_FILE)
            arguments = interface.filled(paths[0], paths[1], output)
            outcome = run(
                [*self._command, *arguments], self._limits._replace(output=most), stop=stop
            )
            return outcome.with_output(output, most) if interface.writes_a_file else outcome

    def _run_unless_hung(self, key: CaseKey, stop: int) -> Outcome | None:
        if self._has_hung:
            return None
        outcome = self._run(key, stop)
        if outcome.verdict == "timeout":
            self._has_hung = True
        return outcome

    def _run_all(self, cases: Iterable[Case]) -> tuple[list[CaseKey], list[Outcome | None]]:
        """Run several cases at once, unless that changes what the program prints."""
        keys, outcomes = self._run_together((CaseKey(self._assignment, c) for c in cases), cores())
        runs = read_runs(keys, outcomes)
        tolerance = tolerance_for([printed for _, printed in runs], self._fixed)
        marks = next(iter(mark_cases(self._assignment, runs, tolerance).values()))
        suspects = [own for own in marks if own.failed and own.kind not in ("timeout", "memory")]
        if suspects and len(keys) > 1 and self._command:
            suspect = suspects[0]
            alone = read_run(suspect.key, self._run(suspect.key))
            if alone.texts != suspect.printed.texts:
                return self._run_together(keys, 1)  # Perhaps its runs share a scratch file.
        return keys, outcomes

    def _run_together(
        self, drawn: Iterable[CaseKey], jobs: int
    ) -> tuple[list[CaseKey], list[Outcome | None]]:
        """Run each case while later ones are drawn and their answers are worked out."""
        keys: list[CaseKey] = []
        futures: list[Future[Outcome | None]] = []
        workers = ThreadPoolExecutor(min(jobs, MOST_JOBS))
        stop, keep_going = os.pipe()  # Closing the second stops the runs that watch the first.
        try:
            for key in drawn:
                keys.append(key)
                futures.append(workers.submit(self._run_unless_hung, key, stop))
            for key in keys:
                key.prepare()
            return keys, [future.result() for future in futures]
        finally:
            os.close(keep_going)
            workers.shutdown(cancel_futures=True)
            os.close(stop)

    def _marks(self, keys: Sequence[CaseKey], outcomes: Sequence[Outcome | None]) -> Marks:
        return Marks(self._assignment, read_runs(keys, outcomes), self._fixed)

    def report(self) -> Report:
        request, assignment = self._request, self._assignment
        keys, outcomes = self._run_all([assignment.given] if assignment.given else self._suite)
        marks = self._marks(keys, outcomes)
        if marks.failed and request.command and assignment.given:
            marks = self._second_opinion(marks)
        failed = sorted(marks.failed, key=_severity, reverse=True)
        exposure = self._suite.exposure
        subject = shlex.join(request.command) or request.output or "The built-in log-space path"
        report = Report(
            str(subject),
            [judgement for mark in marks.cases for judgement in mark.judgements],
            list(map(_finding, failed)),
            marks.mistakes,
            marks.rivals,
            [*marks.notes, *late_crash_notes(marks.cases, outcomes), *self._coverage(marks)],
            extra={
                "reading": marks.reading,
                "candidates": [names for names in marks.diagnosis.explanations if names],
                "unexposed": exposure.hidden,
                "alike": exposure.alike,
            },
        )
        report.notes += exposure.notes
        if failed:
            self._add_convention(report, marks)
            self._add_example(report, marks)
        return report

    def _second_opinion(self, marks: Marks) -> Marks:
        """Also run the assignment's cases, and name a mistake only if it explains them too."""
        assignment = self._assignment
        [mark] = marks.cases
        if mark.kind in FAILURES.keys() - {"crashed"}:
            return marks
        rewritten = CaseKey(assignment, replace(mark.key.case))
        if assignment.is_handout and not self._marks([rewritten], [self._run(rewritten)]).failed:
            marks.forget_mistakes("It is right on the same rows in the handout's plain format.")
            return marks
        if assignment.is_handout and len(assignment.form.kinds) != WIDTH:
            return marks
        more = read_runs(*self._run_all(self._suite))
        return Marks(assignment, [(mark.key, mark.printed)], self._fixed, more)

    def _coverage(self, marks: Marks) -> list[str]:
        kinds = [mark.kind for mark in marks.cases]
        parts = []
        if len(kinds) > 1:
            skipped = f" and {kinds.count('skipped')} were not run" if "skipped" in kinds else ""
            parts.append(f"{kinds.count('passed')} of {len(kinds)} cases pass{skipped}.")
        if len(self._assignment.readings) > 1:
            subject = "The reading of ?" if self._assignment.is_handout else "The reading"
            parts.append(f"{subject} is taken as {marks.reading}.")
        return [" ".join(parts)] if parts else []

    def _add_convention(self, report: Report, marks: Marks) -> None:
        budget = Budget(CONVENTION_TRIALS, CONVENTION_SECONDS)
        if changes := find_convention(self._assignment, marks, budget):
            lines = as_toml(changes)
            if self._request.assignment == "votes":
                lines = f'assignment = "votes"\n{lines}'
            report.extra["convention"] = lines
            title = "It follows other settings. With these lines, the assignment file would agree:"
            report.notes = [note for note in report.notes if note not in marks.notes]
            report.notes.append(titled(title, lines))

    def _add_example(self, report: Report, marks: Marks) -> None:
        def rerun(key: CaseKey) -> Printed:
            return read_run(key, self._run(key))

        can_run = self._request.output is None
        small = small_example(
            marks, rerun if can_run else None, Budget(SHRINK_RUNS, SHRINK_SECONDS)
        )
        text = _example_text(small, simulated=not can_run and small not in marks.failed)
        report.example = f"{text}\n\n{self._saved(small)}"
        report.extra["example"] = _finding(small).input

    def _saved(self, small: Mark) -> str:
        request, folder = self._request, self._request.save
        if not folder:
            return NOT_SAVED
        make_empty_folder(folder)
        paths: Sequence[StrPath] = small.key.case.write(folder)
        if small.key.case is self._assignment.given:
            paths = self._files
        (folder / "expected.txt").write_text(small.expected, "utf-8")
        (folder / OUTPUT_FILE).write_text(small.actual, "utf-8")
        source = ["--", *request.command] if request.command else ["--output", folder / OUTPUT_FILE]
        given = [] if request.tolerance is None else ["--tolerance", request.tolerance]
        return save_command(folder, ["check", request.assignment, *paths, *given, *source])


def _own_data(file: settings.Settings, request: Request) -> Sequence[StrPath]:
    """A saved output with no other files named is for the assignment's own data."""
    if request.output is None:
        return ()
    names = [file["data"][key] for key in ("train", "test")]
    if not all(names):
        problem = "data.train or data.test is not set; give TRAIN and TEST with --output"
        raise InputError(request.assignment, problem)
    return [settings.beside(file, name) for name in names]


def _severity(mark: Mark) -> tuple[int, float]:
    return mark.judgements[mark.row].severity if mark.judgements else (1, 0)


def _finding(mark: Mark) -> Finding:
    training, test = mark.key.case.shown()
    shown = {"training": training, "test": test, "expected": mark.expected, "actual": mark.actual}
    worst = mark.judgements[mark.row] if mark.judgements else None
    sizes = errors(worst) if worst and worst.kind == "error" else ""
    return Finding(mark.kind, mark.key.name, mark.detail + sizes, shown, worst)


def _example_text(mark: Mark, simulated: bool) -> str:
    """`simulated` says that a variant gave the output, as there is no program to run."""
    training, test = mark.key.case.shown()
    parts = [
        titled("An input that shows it. Training:", training),
        titled("Test:", test),
        titled("Expected:", mark.expected, most_lines=5),
        titled("With that mistake:" if simulated else "Got:", mark.actual, most_lines=5),
    ]
    if working := working_of(mark):
        row, _, table = working.partition("\n")
        parts.append(titled(f"The calculation for {row}:", table))
    return "\n".join(parts)
