"""Moodle: a folder or a prefix for each participant, and the offline grading worksheet."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from nbexact.errors import quoted
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, plain, points
from nbexact.grading.sites.export import Export, Gradebook, find_header, with_feedback

NAME = re.compile(
    r"(?:[^/]*/)??(?P<prefix>(?P<who>[^/]*?)(?:_(?P<id>\d+))?)"
    r"_assignsubmission_(?P<kind>[a-z]*)_?/?(?P<file>.+)",
    re.DOTALL,
)
TIMES = ("%A, %B %d, %Y, %I:%M %p", "%A, %d %B %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")


class Site(Export):
    upload_name = "moodle.csv"

    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook | None:
        if not path:
            return None
        self._sheet = sheet = Sheet(path)
        # In every language the identifier comes first, and the maximum follows the grade.
        heading = column or "Grade"
        expected = "Moodle's grading worksheet, or the grade's heading in --column"
        self._header = header = find_header(sheet, [heading], expected)
        grades = sheet.column(header, heading) or 0
        rows = [row for row in range(header + 1, len(sheet.rows)) if any(sheet.rows[row])]
        if not rows:
            raise sheet.error(header, "no participant follows the headings")
        maximum = sheet.column(header, "Maximum grade") or grades + 1
        gradebook = Gradebook(sheet, grades, sheet.cell(rows[0], maximum))
        if not gradebook.maximum:
            found = quoted(sheet.cell(rows[0], maximum))
            raise sheet.error(rows[0], f"the maximum is {found}; expected a grade in points")
        for row in rows:
            identifier = sheet.cell(row, sheet.column(header, "Identifier") or 0)
            if student := re.search(r"\d+$", identifier):
                gradebook.enrol(student[0], self._cell(row, "Full name"), row)
        return gradebook

    def read_submissions(self) -> list[str]:
        uploads = defaultdict(list)
        for name in self.download.names:
            match = NAME.fullmatch(name)
            uploads[match and match["prefix"]].append((name, match))
        strays = [name for name, _ in uploads.pop(None, [])]
        groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for student in self.names:
            if group := self._cell(self._row(student), "Group"):
                groups[plain(group)][group].append(student)
        for files in uploads.values():
            matches = [(name, match) for name, match in files if match]
            paths, notes = self.download.unpack(
                (name, match["file"]) for name, match in matches if match["kind"] != "onlinetext"
            )
            match = matches[0][1]
            for student in self._owners(match, groups):
                late = self._late(self._row(student)) if student in self.names else None
                self.add(Submission(student, paths, match["who"], late=late, notes=notes), True)
        return strays

    def fill(self, gradebook: Gradebook, grade: Grade) -> str | None:
        assert grade.score is not None and gradebook.maximum
        row, score = self._row(grade.student), min(grade.score, float(gradebook.maximum))
        who = self.label(grade.student)
        if self._cell(row, "Grade can be changed").lower() == "no":
            self.notices.append(f"The grade of {who} is locked, and stays as it is.")
            return None
        if score < grade.score:
            self.notices.append(
                f"{who} earned {points(grade.score)} but gets {points(score)}, "
                "as Moodle ignores a grade above the maximum."
            )
        if comments := self._sheet.column(self._header, "Feedback comments"):
            self._sheet.change(row, comments, with_feedback(self._sheet.cell(row, comments), grade))
        return gradebook.fill(grade.student, score)

    def _owners(self, match: re.Match[str], groups: dict[str, dict[str, list[str]]]) -> list[str]:
        """Return whose work this is. A group's number may equal some participant's, by chance."""
        who, student = match["who"], match["id"]
        if not groups or not student:
            return _members(who, groups) or [student or who]
        name = plain(self.names.get(student, ""))
        return _members(who, groups) or [
            student if name and name in plain(who) else match["prefix"]
        ]

    def _late(self, row: int) -> bool | None:
        """The worksheet's times have no zone, so they only raise a doubt and never cost points."""
        status = self._cell(row, "Status")
        if re.search(r"\b(late|overdue)\b", status):
            return True
        for layout in TIMES:
            with suppress(ValueError):
                time = datetime.strptime(self._cell(row, "Last modified (submission)"), layout)
                return self.due is not None and time > self.due.replace(tzinfo=None)
        return False if status.startswith("Submitted") else None

    def _row(self, student: str) -> int:
        assert self.gradebook
        return self.gradebook.rows[student][0]

    def _cell(self, row: int, heading: str) -> str:
        return self._sheet.cell(row, self._sheet.column(self._header, heading))


def _members(who: str, groups: dict[str, dict[str, list[str]]]) -> list[str]:
    """Moodle drops some punctuation from a group's name; it must still fit one group only."""
    alike = groups.get(plain(who), {})
    return next(iter(alike.values())) if len(alike) == 1 else []
