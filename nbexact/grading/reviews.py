"""Points for a reviews submission: those of each stage that `check` passes."""

from dataclasses import replace

from nbexact.assignments.reviews.vocabulary import HANDOUT_WORDS, read_dictionary
from nbexact.check.reviews.examine import Examination
from nbexact.check.reviews.findings import ADVICE
from nbexact.check.reviews.models import Standard
from nbexact.check.reviews.obstacles import PYTHON_2
from nbexact.check.reviews.program import read_balanced
from nbexact.check.reviews.smaller import shrink
from nbexact.check.reviews.stages import RUN
from nbexact.check.reviews.trace import Program
from nbexact.corpus.reviews import generate
from nbexact.grading.find import NeedsReview, find_program, unpack
from nbexact.grading.record import Case, Example, Result, Settings, Submission
from nbexact.runner import Limits
from nbexact.runner.languages import python2
from nbexact.runner.sandbox import Runner

MAIN_FILE = {".py": r"def\s+(transfer|loadData|naiveBayes\w+)|__main__"}


class Marker:
    def __init__(self, settings: Settings) -> None:
        self._rubric = rubric = settings.rubric
        words = read_dictionary(rubric.dictionary) if rubric.dictionary else HANDOUT_WORDS
        self._standard = Standard(words, rubric.tolerance)
        self._corpus = generate(settings.seed, words)
        self._course_data = read_balanced(settings.data) if settings.data else None
        self._runner = Runner(settings.isolation, settings.python)
        self.isolation = self._runner.isolation

    def mark(self, submission: Submission) -> Result:
        first = self._mark(submission, self._runner.python)
        if not (any(note.startswith(PYTHON_2) for note in first.notes) and (python := python2())):
            return first
        second = self._mark(submission, python)
        second = replace(second, notes=(*second.notes, "It was run with Python 2."))
        return max(first, second, key=lambda result: sum(case.points for case in result.cases))

    def _mark(self, submission: Submission, python: str) -> Result:
        rubric = self._rubric
        with self._runner.sandbox(pythons=[python]) as box:
            (folder := box.scratch / "submission").mkdir()
            notes: list[str] = []
            try:
                notes += unpack(submission, folder, list(MAIN_FILE))
                path, repairs = find_program(folder, "naiveBayes", MAIN_FILE)
            except NeedsReview as error:
                notes.insert(0, str(error))
                return Result(submission.student, None, rubric.max_score, notes=tuple(notes))
            limits = Limits(rubric.seconds, rubric.megabytes)
            program = Program(path, python, limits, box.write, box.run, box.tidy)
            examination = Examination(program, self._corpus, self._standard, self._course_data)
            small = shrink(examination, confirm=False)

        cases = []
        for stage, found in examination.findings.items():
            most = rubric.points[stage]
            points = most if found.verdict == "passed" else 0
            detail = found.detail
            if found.example and not (small and small.stage == stage):
                detail += "\nInput: {}\nExpected: {}\nYours: {}".format(*found.example)
            cases.append(Case(stage, found.verdict, points, most, detail, stage != RUN))
        example = None
        if small and (shown := small.finding.example):
            expected = f"{shown.expected}\n{shown.working}".strip()
            example = Example(f"{small.stage}: {shown.input}", expected, shown.actual, secret=True)
        return Result(
            submission.student,
            None if examination.obstacles else round(sum(case.points for case in cases), 6),
            rubric.max_score,
            tuple(cases),
            {name: ADVICE[name] for name in examination.mistakes},
            (*examination.obstacles, *notes, *repairs, *examination.notes),
            example,
        )

    def close(self) -> None:
        self._runner.close()
