"""Check a command, a saved output or the built-in log-space path, and write the report."""

import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nbexact.assignments.votes.model import HANDOUT
from nbexact.check.report import NOT_SAVED, Report, save_command, titled
from nbexact.check.shrink import Budget
from nbexact.check.votes.case import FAILURES, Key, Mark
from nbexact.check.votes.example import Run, small_example
from nbexact.check.votes.marks import Marks
from nbexact.corpus.golden import votes_suite
from nbexact.corpus.votes import WIDTH, VotesCase
from nbexact.files import StrPath, make_empty_folder, read_text
from nbexact.model.classifier import Classifier
from nbexact.model.output import Style
from nbexact.runner import Limits, Outcome, run
from nbexact.runner.sources import NOTEBOOK, as_script

SHRINK_RUNS, SHRINK_SECONDS = 200, 1.5
OUTPUT_BYTES_A_ROW = 1000


def check_votes(
    command: Sequence[str] = (),
    files: Sequence[StrPath] = (),
    output: StrPath | None = None,
    tolerance: float | None = None,
    seed: int = 0,
    timeout: float = 20,
    save: Path | None = None,
) -> Report:
    """Check a command, or else a saved output, on the two files or else on the built-in cases."""
    cases = [VotesCase.read(str(files[1]), "", *files)] if files else votes_suite(seed)

    def run_command(case: VotesCase) -> Outcome:
        limits = Limits(timeout, output=Limits().output + OUTPUT_BYTES_A_ROW * len(case.test))
        with tempfile.TemporaryDirectory(prefix="nbexact-") as folder:
            paths = files if files and case is cases[0] else case.write(Path(folder))
            return run([*_runnable(command, Path(folder)), *map(str, paths)], limits)

    program: Run | None
    if output is None:
        subject = shlex.join(command) or "The built-in log-space path"
        program = run_command if command else _log_space
        outcomes = _run_all(program, cases)
    else:
        subject, program, outcomes = str(output), None, [_printed(read_text(output))]

    marks = Marks([*map(Key, cases)], outcomes, tolerance)
    if marks.failed and command and files:
        marks = _second_opinion(marks, outcomes, run_command, seed)
    failed = sorted(marks.failed, key=_severity, reverse=True)
    report = Report(
        subject,
        [judgement for mark in marks.cases for judgement in mark.judgements],
        [mark.finding for mark in failed],
        marks.mistakes,
        [*marks.notes, _coverage(marks)],
        extra={"reading": marks.reading, "candidates": [r for r in marks.rivals if r]},
    )
    if failed:
        small = small_example(marks, program, Budget(SHRINK_RUNS, SHRINK_SECONDS))
        report.example = _example_text(small, simulated=not program and small not in failed)
        report.extra["example"] = small.finding.input
        ending = NOT_SAVED
        if save:
            make_empty_folder(save)
            paths: Sequence[StrPath] = small.key.case.write(save)
            paths = files if files and small.key.case is cases[0] else paths
            (save / "expected.txt").write_text(small.expected)
            (save / "output.txt").write_text(small.actual, "utf-8")
            source = ["--", *command] if command else ["--output", save / "output.txt"]
            given = [] if tolerance is None else ["--tolerance", tolerance]
            ending = save_command(save, ["check", "votes", *paths, *given, *source])
        report.example += f"\n\n{ending}"
    return report


def _runnable(command: Sequence[str], folder: Path) -> list[str]:
    """Put a script in place of a notebook, or of a Python file that `grade` would repair."""
    words = [sys.executable, *command] if command[0].endswith(NOTEBOOK) else [*command]
    for place, word in enumerate(words[1:], 1):
        path = Path(word)
        if path.suffix in (".py", NOTEBOOK) and path.is_file():
            if (script := as_script(path)) != path.read_bytes():
                for neighbour in path.parent.glob("*.py"):  # So that it finds its own modules.
                    (folder / neighbour.name).symlink_to(neighbour.absolute())
                (copy := folder / f"{path.stem}.py").unlink(missing_ok=True)
                copy.write_bytes(script)
                words[place] = str(copy)
            break
    return words


def _second_opinion(marks: Marks, outcomes: Sequence[Outcome | None], run: Run, seed: int) -> Marks:
    """One pair of files is thin evidence for a name, and it is not always the cause."""
    [mark], fixed = marks.cases, marks.tolerance.fixed
    case = mark.key.case
    if mark.kind in FAILURES.keys() - {"crashed"}:
        return marks
    if not Marks([mark.key], [run(replace(case))], fixed).failed:
        marks.variant, marks.mistakes, marks.rivals = None, {}, []
        marks.notes = ["It is right on the same rows in the handout's plain format."]
    elif len(case.training[0][1]) == WIDTH:
        suite = votes_suite(seed)
        marks = Marks([mark.key], outcomes, fixed, [*zip(suite, _run_all(run, suite), strict=True)])
    return marks


def _printed(text: str) -> Outcome:
    return Outcome("ok", 0, text, "", 0)


def _log_space(case: VotesCase) -> Outcome:
    style, classifier = Style(arithmetic="log"), Classifier(case.counts, HANDOUT)
    return _printed(style.document(style.answer(classifier, row) for row in case.test))


def _run_all(program: Run, cases: Sequence[VotesCase]) -> list[Outcome | None]:
    """Run the cases in turn, and skip the rest once one has hung."""
    outcomes: list[Outcome | None] = []
    hung = False
    for case in cases:
        outcomes.append(outcome := None if hung else program(case))
        hung = not outcome or outcome.verdict == "timeout"
    return outcomes


def _severity(mark: Mark) -> tuple[int, float]:
    return mark.judgements[mark.row].severity if mark.judgements else (1, 0)


def _coverage(marks: Marks) -> str:
    kinds = [mark.kind for mark in marks.cases]
    skipped = f" and {kinds.count('skipped')} were not run" if "skipped" in kinds else ""
    passed = f"{kinds.count('passed')} of {len(kinds)} cases pass{skipped}. " * (len(kinds) > 1)
    return f"{passed}The reading of ? is taken as {marks.reading}."


def _example_text(mark: Mark, simulated: bool) -> str:
    texts = mark.finding.input
    parts = [
        titled("An input that shows it. Training:", texts["training"]),
        titled("Test:", texts["test"], 5),
        titled("Expected:", texts["expected"], 5),
        titled("With that mistake:" if simulated else "Got:", texts["actual"], 5),
    ]
    if mark.judgements:
        parts.append(titled(f"The calculation for test row {mark.row + 1}:", mark.worked))
    return "\n".join(parts)
