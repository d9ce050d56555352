"""Moodle: a folder or a prefix for each participant, and the offline grading worksheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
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
        identifiers = sheet.column(header, "Identifier") or 0
        maximum = sheet.column(header, "Maximum grade") or grades + 1
        gradebook = Gradebook(sheet, grades, sheet.cell(rows[0], maximum))
        if not gradebook.maximum:
            found = quoted(sheet.cell(rows[0], maximum))
            raise sheet.error(rows[0], f"the maximum is {found}; expected a grade in points")
        for row in rows:
            if student := re.search(r"\d+$", sheet.cell(row, identifiers)):
                gradebook.enrol(student[0], self._cell(row, "Full name"), row)
                self.aliases.append((student[0], self._cell(row, "Email address")))
        return gradebook

    def read_submissions(self) -> list[str]:
        uploads, strays = defaultdict(list), []
        for name in self.download.names:
            if match := NAME.fullmatch(name):
                uploads[match["who"], match["id"] or ""].append(match)
            else:
                strays.append(name)
        groups = self._groups()
        # A group's number may by chance be some participant's, so the name must agree as well,
        # unless this site's prefixes hold no names.
        named = {key for key in uploads if self._agrees(*key, all if groups else any)}
        for (who, number), matches in uploads.items():
            paths, notes = self.download.unpack(
                (match[0], match["file"]) for match in matches if match["kind"] != "onlinetext"
            )
            doubtful = (groups or named) and (who, number) not in named and number in self.names
            alone = number if number and not doubtful else matches[0]["prefix"]
            for student in groups.get(plain(who)) or [alone]:
                late = self._late(self._row(student)) if student in self.names else None
                self.add(Submission(student, paths, who, late=late, notes=notes), text=True)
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

    def _groups(self) -> dict[str, list[str]]:
        """Return each group's members by its plain name, as a file name loses some punctuation."""
        members = defaultdict(list)
        for student in self.names:
            if group := self._cell(self._row(student), "Group"):
                members[group].append(student)
        uses = Counter(map(plain, members))
        return {
            plain(group): members[group] if uses[plain(group)] == 1 else [] for group in members
        }

    def _agrees(self, who: str, student: str, enough: Callable[[list[bool]], bool]) -> bool:
        found = [plain(word) in plain(who) for word in self.names.get(student, "").split()]
        return who == "Participant" or (bool(found) and enough(found))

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
