"""Points for a reviews submission: those of each stage that `check` passes."""

from collections.abc import Iterable, Sequence
from itertools import chain, product
from typing import cast

from nbexact.causes import Blocked
from nbexact.check.finding import Finding
from nbexact.check.reviews.assess import Assessor
from nbexact.check.reviews.mistakes import LOGS, Names
from nbexact.check.reviews.stages import RUN
from nbexact.grading.find import files_in, find_program, overlooked_program, read_readme, unpack
from nbexact.grading.record import Example, MarkedCase, MarkingSettings, Result, Submission, Verdict

STEM = "naiveBayes"
MAIN_FILE = {".py": r"def\s+(transfer|loadData|naiveBayes\w+)|__main__"}


class Marker:
    def __init__(self, settings: MarkingSettings) -> None:
        self._rubric = settings.rubric
        self._assessor = Assessor(
            self._rubric,
            settings.seed,
            settings.isolation,
            settings.python,
            settings.data,
            settings.say,
        )
        self.isolation = self._assessor.runner.isolation
        self.notices: list[str] = []

    def close(self) -> None:
        self._assessor.close()

    def mark(self, submission: Submission) -> Result:
        notes: list[str] = []
        with self._assessor.runner.folder() as folder:
            try:
                notes += unpack(submission, folder, list(MAIN_FILE))
                readme = read_readme(files_in(folder), [])
                main, repairs = find_program(folder, STEM, MAIN_FILE)
            except Blocked as stop:
                blank = Result(submission.student, None, self._rubric.max_score, notes=(*notes,))
                return blank.blocked_by(stop.blocker)
            found = self._assessor.assess(main, folder)
            passes = any(finding.passed for finding in found.findings.values())
            overlooked = None if passes else overlooked_program(folder, main, STEM)
        findings = found.findings.values()
        shown = next((finding for finding in findings if finding.example), None)
        cases = tuple(self._case(finding, finding is shown) for finding in findings)
        free = [name for finding in findings if finding.passed for name in finding.mistakes]
        result = Result(
            submission.student,
            round(sum(case.points for case in cases), 6),
            self._rubric.max_score,
            cases,
            found.mistakes,
            (*notes, *repairs, *found.notes),
            _example(shown) if shown else None,
            stamps=found.stamps,
            rivals=found.rivals,
            readme=readme,
            explanations=_explanations(cases, free),
        )
        return result.blocked_by(*found.blockers, *filter(None, [overlooked]))

    def _case(self, finding: Finding, is_the_example: bool) -> MarkedCase:
        most = self._rubric.points[finding.where]
        detail = "" if finding.verdict == "skipped" else finding.message  # That is for the staff.
        if finding.example and not is_the_example:
            detail += "\nInput: {}\nExpected: {}\nYours: {}".format(*finding.example)
        verdict = cast(Verdict, finding.verdict)
        points = most if finding.passed else 0
        is_secret = finding.where != RUN
        return MarkedCase(finding.where, verdict, points, most, detail, is_secret, _causes(finding))


def _example(finding: Finding) -> Example | None:
    if not (shown := finding.example):
        return None
    return Example(
        f"{finding.where}: {shown.input}", shown.expected, shown.actual, True, shown.working
    )


def _causes(finding: Finding) -> tuple[Names, ...]:
    """Return each set of mistakes that accounts for a failed stage."""
    if finding.passed or not finding.mistakes:
        return ((finding.group,),) if finding.group else ()
    if not finding.is_reproduced:
        return ()
    certain = tuple(name for name in finding.mistakes if name not in (*finding.rivals, LOGS))
    causes = [(*certain, rival) for rival in finding.rivals] or [certain]
    return tuple(filter(None, causes))


def _explanations(cases: Sequence[MarkedCase], free: Sequence[str]) -> tuple[Names, ...]:
    """Take one cause for each stage. The `free` mistakes fail no stage."""
    choices = product(*(case.causes for case in cases if case.causes))
    explanations = (_distinct(chain(free, *causes)) for causes in choices)
    return _distinct(explanations)


def _distinct[Item](items: Iterable[Item]) -> tuple[Item, ...]:
    return tuple(dict.fromkeys(items))
