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
        sheet = Sheet(path)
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
        name, email = (sheet.column(header, heading) for heading in ("Full name", "Email address"))
        for row in rows:
            if student := re.search(r"\d+$", sheet.cell(row, identifiers)):
                gradebook.enrol(student[0], sheet.cell(row, name), row)
                self.aliases.append((student[0], sheet.cell(row, email)))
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
                late = self._late(student)
                self.add(Submission(student, paths, who, late=late, notes=notes), text=True)
        return strays

    def fill(self, gradebook: Gradebook, grade: Grade) -> str | None:
        assert grade.score is not None and gradebook.maximum
        student, score = grade.student, min(grade.score, float(gradebook.maximum))
        who = self.label(student)
        if self._cell(student, "Grade can be changed").lower() == "no":
            self.notices.append(f"The grade of {who} is locked, and stays as it is.")
            return None
        if score < grade.score:
            self.notices.append(
                f"{who} earned {points(grade.score)} but gets {points(score)}, "
                "as Moodle ignores a grade above the maximum."
            )
        if comments := gradebook.sheet.column(self._header, "Feedback comments"):
            comment = with_feedback(gradebook.cell(student, comments), grade)
            gradebook.sheet.change(gradebook.rows[student][0], comments, comment)
        return gradebook.fill(student, score)

    def _groups(self) -> dict[str, list[str]]:
        """Return each group's members by its plain name, as a file name loses some punctuation."""
        members = defaultdict(list)
        for student in self.names:
            if group := self._cell(student, "Group"):
                members[group].append(student)
        uses = Counter(map(plain, members))
        return {
            plain(group): members[group] if uses[plain(group)] == 1 else [] for group in members
        }

    def _agrees(self, who: str, student: str, enough: Callable[[list[bool]], bool]) -> bool:
        found = [plain(word) in plain(who) for word in self.names.get(student, "").split()]
        return who == "Participant" or (bool(found) and enough(found))

    def _late(self, student: str) -> bool | None:
        """The worksheet's times have no zone, so they only raise a doubt and never cost points."""
        status = self._cell(student, "Status")
        if re.search(r"\b(late|overdue)\b", status):
            return True
        for layout in TIMES:
            with suppress(ValueError):
                time = datetime.strptime(self._cell(student, "Last modified (submission)"), layout)
                return self.due is not None and time > self.due.replace(tzinfo=None)
        return False if status.startswith("Submitted") else None

    def _cell(self, student: str, heading: str) -> str:
        book = self.gradebook
        return book.cell(student, book.sheet.column(self._header, heading)) if book else ""
