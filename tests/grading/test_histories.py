"""Random histories of a course, against a small model of each grade and of the upload."""

import contextlib
import io
import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from nbexact.cli import main
from nbexact.grading import marking
from nbexact.grading.store import Store
from tests.grading.classes import StandIn, results, rows, scores, zipped
from tests.grading.test_sites import sakai_upload

STUDENTS = st.sampled_from(["ada", "bo", "cy"])
POINTS = st.integers(0, 20).map(lambda n: 2 * n)
START = datetime(2019, 11, 27, 12, tzinfo=UTC)
OPTIONS = st.dictionaries(
    st.sampled_from(["--due", "--out-of", "--rubric", "--adjust"]), st.booleans()
)
VALUES = {
    "--due": START.isoformat(),
    "--out-of": "21",
    "--rubric": "late.toml",
    "--adjust": "marks.csv",
}


class Course(RuleBasedStateMachine):
    """The model is `work`, `options` and `bonus`: what the folder has been told so far."""

    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.top = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        (self.top / "course").mkdir()
        self.stack.enter_context(contextlib.chdir(self.top / "course"))
        self.stack.enter_context(
            mock.patch.object(marking, "new_marker", lambda own: StandIn(own, {}))
        )
        Path("late.toml").write_text("late.percent_per_day = 25")
        Path("marks.csv").write_text("student,bonus\n")
        self.site = {"ada": (40, 0), "bo": (30, 1)}  # Each student's points, and days late.
        self.marks, self.bonus, self.options = {}, {}, set()
        self.downloaded, self.replaced, self.work = {}, {}, {}
        self.shown, self.changes, self.names = {}, [], iter(range(10**6))

    def teardown(self):
        self.stack.close()

    def nbexact(self, *arguments):
        with (
            mock.patch.object(sys, "argv", ["nbexact", *arguments]),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
            pytest.raises(SystemExit) as stop,
        ):
            main()
        return stop.value.code or 0

    def run(self, arguments, options, students, interrupted=False):
        """Run a command that has these students' work in hand. An interrupted one is resumed."""
        for flag, is_on in options.items():
            arguments = [*arguments, flag, VALUES[flag] if is_on else "none"]
            (self.options.add if is_on else self.options.discard)(flag)
        if interrupted:
            with mock.patch.object(Store, "save", side_effect=KeyboardInterrupt):
                assert self.nbexact(*arguments) == 130
            self.nothing_moves_between_runs()
            arguments, students = ["regrade", "out"], self.downloaded
        assert self.nbexact(*arguments) == 0
        for student in students:
            points, days = self.downloaded[student]
            if student in self.replaced and self.replaced[student][0] != points:
                del self.replaced[student]
            self.work[student] = self.replaced.get(student, (None, points))[1], days
        self.bonus = dict(self.marks) if "--adjust" in self.options else {}
        new = {student: self.grade(student) for student in self.work}
        self.changes += [
            (s, old, new[s])
            for s, old in sorted(self.shown.items())
            if old[0] != new[s][0] or old[1] != new[s][1]
        ]
        self.shown = new

    def grade(self, student):
        points, days = self.work[student]
        days = days if "--due" in self.options else 0
        rate = Fraction(25 if "--rubric" in self.options else 10, 100)
        most = 21 if "--out-of" in self.options else 42
        kept = 0 if days > 3 else 1 - rate * days
        return float((points + self.bonus.get(student, 0)) * kept * Fraction(most, 42)), most

    @initialize(options=OPTIONS)
    def first_run(self, options):
        self.grade_the_class(options, interrupted=False)

    @rule(options=OPTIONS, interrupted=st.booleans())
    def grade_the_class(self, options, interrupted):
        sheet, files = 'HW,Points\n""\nDisplay ID,ID,Last,First,grade,Date,Late\n', {}
        for student, (points, days) in self.site.items():
            sheet += f"{student},{student},A,B,,{(START + timedelta(days)).isoformat()},\n"
            files[f"HW/A, B({student})/Submission attachment(s)/answer.txt"] = str(points)
        (download := Path(f"{next(self.names)}.zip")).write_bytes(
            zipped(files | {"HW/grades.csv": sheet})
        )
        self.downloaded = dict(self.site)
        command = ["grade", "reviews", "--from", "sakai", str(download), "--out", "out"]
        self.run(command, options, self.downloaded, interrupted)

    @rule(student=STUDENTS, points=POINTS, days=st.integers(0, 5))
    def resubmit(self, student, points, days):
        self.site[student] = points, days

    @rule(student=STUDENTS, options=OPTIONS)
    def regrade_one(self, student, options):
        if student in self.work:
            self.run(["regrade", "out", student], options, [student])

    @rule(options=OPTIONS, interrupted=st.booleans())
    def regrade_all(self, options, interrupted):
        self.run(["regrade", "out"], options, self.downloaded, interrupted)

    @rule(student=STUDENTS, points=POINTS, interrupted=st.booleans())
    def replace_one(self, student, points, interrupted):
        if student not in self.work or points == self.work[student][0]:
            return
        (folder := Path(f"fixed{next(self.names)}", student)).mkdir(parents=True)
        (folder / "answer.txt").write_text(str(points))
        command = ["grade", "reviews", str(folder), "--out", "out"]
        assert self.nbexact(*command) == 2
        self.nothing_moves_between_runs()
        self.replaced[student] = self.downloaded[student][0], points
        self.run([*command, "--replace"], {}, [student], interrupted)

    @rule(student=STUDENTS, bonus=st.sampled_from([0, 2]))
    def edit_marks(self, student, bonus):
        self.marks[student] = bonus
        lines = [f"{own},{points}\n" for own, points in self.marks.items()]
        Path("marks.csv").write_text("".join(["student,bonus\n", *lines]))

    @rule()
    def move_the_course(self):
        (self.top / str(name := next(self.names))).mkdir()
        os.chdir(shutil.move(os.getcwd(), self.top / str(name) / "course"))

    @invariant()
    def nothing_moves_between_runs(self):
        expected = {student: score for student, (score, _) in self.shown.items()}
        assert scores() == pytest.approx(expected)
        assert {s: entry["max_score"] for s, entry in results().items()} == {
            s: most for s, (_, most) in self.shown.items()
        }
        sheet = rows(sakai_upload()["HW/grades.csv"].decode())[3:]
        assert {row[1]: float(row[4]) for row in sheet} == pytest.approx(expected)
        recorded = rows(Path("out/history.csv").read_text())[1:]
        numbers = [(row[1], *(float(cell.split()[0]) for cell in row[3:5])) for row in recorded]
        assert numbers == [(student, old[0], new[0]) for student, old, new in self.changes]
        assert "marked again" not in [row[5] for row in recorded]


TestCourse = Course.TestCase
TestCourse.settings = settings(
    max_examples=settings.default.max_examples // 3, stateful_step_count=15
)
