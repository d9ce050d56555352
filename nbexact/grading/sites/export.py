"""What the sites have in common: the submissions, and a gradebook with a row for each student."""

import html
import re
from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbexact.causes import Cause
from nbexact.errors import InputError, quoted
from nbexact.grading.feedback import feedback_text
from nbexact.grading.policy import Grade, Policy
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, number, plain, points
from nbexact.grading.sites.download import Download

OPENING, CLOSING = "Automatic feedback begins.", "Automatic feedback ends."
LOST_FILES = (Cause.NOT_UNPACKED, Cause.BAD_DOWNLOAD)


class Gradebook:
    """The site's own file, of which only one assignment's cells change."""

    def __init__(self, sheet: Sheet, column: int, maximum: str = "", mark: str = ".") -> None:
        """`mark` is the decimal mark to write if no number in the column shows another."""
        self.sheet, self.column = sheet, column
        self.maximum = number(maximum)
        self.rows: dict[str, list[int]] = {}
        self.names: dict[str, str] = {}
        examples = [maximum, *(sheet.cell(row, column) for row in range(len(sheet.rows)))]
        decimals = (re.fullmatch(r"\d+([.,])\d+", example) for example in examples)
        marks_shown = {decimal[1] for decimal in decimals if decimal}
        if marks_shown:
            mark = "," if "," in marks_shown else "."
        self._decimal_mark = mark

    def enrol(self, student: str, name: str, row: int) -> None:
        if student:
            self.rows.setdefault(student, []).append(row)
            self.names[student] = name

    def cell(self, student: str, column: int | None) -> str:
        return self.sheet.cell(self.rows[student][0], column) if student in self.rows else ""

    def fill(self, student: str, score: float | None) -> str | None:
        """Write a score, and return the different grade that it replaces, if any."""
        for row in self.rows[student]:
            self.sheet.change(row, self.column, points(score).replace(".", self._decimal_mark))
        old = self.cell(student, self.column)
        return old if old and points(number(old)) != points(score) else None


class Export(ABC):
    title: str
    """The site's name."""
    upload_name: str
    update_advice = ""
    """What to know before importing a second time."""
    assignment = ""
    """The site's own name for the assignment, if its files tell."""

    def __init__(
        self, download: Download, gradebook: Path | None, column: str | None, due: datetime | None
    ) -> None:
        self.download, self.due = download, due
        self.submissions: dict[str, Submission] = {}
        self.notices: list[str] = []
        self.aliases: list[tuple[str, str]] = []
        """Ids, each with an address or a login by which --adjust may name the student."""
        self.gradebook = self.read_gradebook(gradebook, column)
        self.names = self.gradebook.names if self.gradebook else {}
        strays = self.read_submissions()
        if not self.submissions:
            problem = f"holds no submission; expected the download of a class from {self.title}"
            raise InputError(download.path, problem)
        self.notice("Files that belong to no student", strays)
        if self.gradebook:
            unmatched = [self.label(who) for who in self.submissions if who not in self.names]
            self.notice("Not in the gradebook, so not uploaded", unmatched)

    @abstractmethod
    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook | None: ...

    @abstractmethod
    def read_submissions(self) -> list[str]:
        """Call `add` for each student, and return the names of the files that are left over."""

    def check_maximum(self, policy: Policy) -> None:
        if not self.gradebook:
            return
        theirs, ours = points(self.gradebook.maximum), points(policy.max_score)
        if theirs and theirs != ours:
            problem = f"the assignment is out of {theirs} there, but out of {ours} here; "
            if policy.rubric.manual and not policy.manual:
                items = " and ".join(policy.rubric.manual)
                problem += f"bring the points for {items} with --adjust, or "
            raise InputError(self.gradebook.sheet.path, f"{problem}rescale with --out-of {theirs}")

    def upload(self, grades: dict[str, Grade]) -> dict[str, bytes]:
        """Return the files that the site imports, by name. Only the students in `grades` change."""
        if not self.gradebook:
            self.notices.append("There are no grades to upload without --gradebook.")
            return {}
        replaced = []
        for student, grade in grades.items():
            if student in self.names and (old := self.fill(self.gradebook, grade)):
                replaced.append(f"{self.label(student)} had {old}")
        self.notice("The upload replaces other grades", replaced)
        present = {*self.submissions, *grades}
        others = [who for who in self.names if who not in present]
        absent = [self.label(who) for who in others if not self.has_handed_in(who)]
        self.notice("No submission, so left as they were", absent)
        missed = [self.label(who) for who in others if self.has_handed_in(who)]
        self.notice("Submitted, but not in the download, so download it again", missed)
        unknown = grades.keys() - self.names.keys() - self.submissions.keys()
        self.notice("Graded here but not in the gradebook, so not uploaded", sorted(unknown))
        return {self.upload_name: self.gradebook.sheet.text().encode()}

    def has_handed_in(self, student: str) -> bool:
        """Whether the gradebook says so. Most sites' do not tell."""
        return False

    def fill(self, gradebook: Gradebook, grade: Grade) -> str | None:
        return gradebook.fill(grade.student, grade.score)

    def add(self, submission: Submission, text: bool = False) -> None:
        """Record a submission. `text` says that the student typed something into the site."""
        name = self.names.get(submission.student) or submission.name
        paths, notes = submission.paths, submission.notes
        if other := self.submissions.get(submission.student):
            paths, notes = other.paths + paths, other.notes + notes
        blocker = submission.blocker
        if other and _has_lost_files(other):
            blocker = other.blocker
        elif text and not (paths or notes or _has_lost_files(submission)):
            blocker = Cause.TEXT_ONLY.blocker()
        self.submissions[submission.student] = replace(
            submission, name=name, paths=paths, notes=notes, blocker=blocker
        )

    def label(self, student: str) -> str:
        name = self.names[student] if student in self.names else self.submissions[student].name
        return f"{name} ({student})" if name else student

    def notice(self, heading: str, items: list[str]) -> None:
        if items:
            self.notices.append(f"{heading}: {'; '.join(items)}.")


def _has_lost_files(submission: Submission) -> bool:
    return submission.blocker is not None and submission.blocker.cause in LOST_FILES


def find_header(sheet: Sheet, names: list[str], expected: str) -> int:
    """Return the first row with one of these headings."""
    if (header := sheet.header(lambda cell: plain(cell) in map(plain, names))) is None:
        raise InputError(sheet.path, f"no column is headed {quoted(names[0])}; expected {expected}")
    return header


def with_feedback(comment: str, grade: Grade) -> str:
    """Add our feedback to a comment in HTML. It replaces earlier feedback of ours, and no more."""
    text = html.escape(f"{OPENING}\n{feedback_text(grade)}{CLOSING}", quote=False)
    ours = text.replace("\n", "<br>").replace("  ", "&nbsp; ")
    before, found, rest = comment.partition(OPENING)
    if found and CLOSING in rest:
        return before + ours + rest.rpartition(CLOSING)[2]
    return f"{comment}<br><br>{ours}" if comment.strip() else ours


def instant(text: str) -> datetime | None:
    """Read a time in ISO 8601 or as Ruby writes it. Return None unless it has a zone.

    >>> print(instant("2024-03-01 04:05:06.000000000 Z"), instant("2024-03-01 04:05"))
    2024-03-01 04:05:06+00:00 None
    """
    try:
        time = datetime.fromisoformat(
            re.sub(r" (?=Z|[-+]\d)", "", text.strip().replace("UTC", "Z"))
        )
    except ValueError:
        return None
    return time if time.tzinfo else None
