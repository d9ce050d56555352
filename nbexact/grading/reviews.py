"""Points for a reviews submission: those of each stage that `check` passes."""

from typing import cast

from nbexact.causes import Blocked
from nbexact.check.finding import Finding
from nbexact.check.reviews.assess import Assessor
from nbexact.check.reviews.stages import RUN
from nbexact.grading.find import find_program, overlooked_program, unpack
from nbexact.grading.record import Case, Example, Result, Settings, Submission, Verdict

STEM = "naiveBayes"
MAIN_FILE = {".py": r"def\s+(transfer|loadData|naiveBayes\w+)|__main__"}


class Marker:
    def __init__(self, settings: Settings) -> None:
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
                main, repairs = find_program(folder, STEM, MAIN_FILE)
            except Blocked as stop:
                blank = Result(submission.student, None, self._rubric.max_score, notes=(*notes,))
                return blank.blocked_by(stop.blocker)
            found = self._assessor.assess(main, folder)
            passes = any(finding.passed for finding in found.findings.values())
            overlooked = None if passes else overlooked_program(folder, main, STEM)
        shown = next((finding for finding in found.findings.values() if finding.example), None)
        cases = tuple(self._case(finding, finding is shown) for finding in found.findings.values())
        example = None
        if shown and (own := shown.example):
            expected = f"{own.expected}\n{own.working}".strip()
            example = Example(f"{shown.where}: {own.input}", expected, own.actual, secret=True)
        result = Result(
            submission.student,
            round(sum(case.points for case in cases), 6),
            self._rubric.max_score,
            cases,
            found.mistakes,
            (*notes, *repairs, *found.notes),
            example,
            stamps=found.stamps,
            rivals=found.rivals,
        )
        return result.blocked_by(*found.blockers, *filter(None, [overlooked]))

    def _case(self, finding: Finding, is_the_example: bool) -> Case:
        most = self._rubric.points[finding.where]
        detail = "" if finding.verdict == "skipped" else finding.message  # That is for the staff.
        if finding.example and not is_the_example:
            detail += "\nInput: {}\nExpected: {}\nYours: {}".format(*finding.example)
        verdict, points = cast(Verdict, finding.verdict), most if finding.passed else 0
        return Case(finding.where, verdict, points, most, detail, finding.where != RUN)
