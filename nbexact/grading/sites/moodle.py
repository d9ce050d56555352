"""Moodle: a folder or a prefix for each participant, and the offline grading worksheet."""

import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from nbexact.causes import Cause
from nbexact.errors import quoted
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, plain, points
from nbexact.grading.sites.export import OPENING, Export, Gradebook, find_header, with_feedback

NAME = re.compile(
    r"(?:[^/]*/)??(?P<prefix>(?P<who>[^/]*?)(?:_(?P<id>\d+))?)"
    r"_assignsubmission_(?P<kind>[a-z]*)_?/?(?P<file>.+)",
    re.DOTALL,
)
TIMES = ("%A, %B %d, %Y, %I:%M %p", "%A, %d %B %Y, %I:%M %p", "%A, %d %B %Y, %H:%M")


class Site(Export):
    """The worksheet's headings follow the site's language, so its columns are found by place."""

    title = "Moodle"
    upload_name = "moodle.csv"
    update_advice = (
        "The upload has changed. If you imported the last one, Moodle will skip this: download the "
        "worksheet again, or allow the import to update records that were modified more recently."
    )

    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook | None:
        if not path:
            return None
        sheet = Sheet(path)
        header, grades = _grade_column(sheet, column)
        self._header = header
        rows = [row for row in range(header + 1, len(sheet.rows)) if any(sheet.rows[row])]
        if not rows:
            raise sheet.error(header, "no participant follows the headings")
        self._identifiers = sheet.column(header, "Identifier") or 0
        maximum = sheet.column(header, "Maximum grade") or grades + 1
        gradebook = Gradebook(sheet, grades, sheet.cell(rows[0], maximum))
        if not gradebook.maximum:
            found = quoted(sheet.cell(rows[0], maximum))
            raise sheet.error(rows[0], f"the maximum is {found}; expected a grade in points")
        self._is_english = sheet.column(header, "Grade") is not None
        self._name_column = sheet.column(header, "Full name")
        if not self._is_english and not self._is_blind(sheet.cell(rows[0], self._identifiers)):
            self._name_column = 1 if grades > 1 else None
        for row in rows:
            if number := re.search(r"\d+$", sheet.cell(row, self._identifiers)):
                student = number[0]
                gradebook.enrol(student, sheet.cell(row, self._name_column), row)
                addresses = [cell for cell in sheet.rows[row][:grades] if "@" in cell]
                self.aliases += [(student, address) for address in addresses]
        self._comments = self._find_comments(sheet, rows, maximum)
        return gradebook

    def _find_comments(self, sheet: Sheet, rows: list[int], maximum: int) -> int | None:
        """Return the column of feedback comments. In other languages it is the last, if any."""
        last = len(sheet.rows[self._header]) - 1
        cells = (sheet.cell(row, last) for row in rows)
        # Without comments, the last column is a date, and that is never empty.
        has_comments = any(OPENING in cell or not cell for cell in cells)
        if not self._is_english and last >= maximum + 4 and has_comments:
            return last
        return sheet.column(self._header, "Feedback comments")

    def _is_blind(self, identifier: str) -> bool:
        """Under blind marking, the word before a participant's number stands for every name."""
        matches = filter(None, map(NAME.fullmatch, self.download.names))
        label = plain(identifier.rstrip("0123456789"))
        return bool(label) and any(plain(match["who"]).endswith(label) for match in matches)

    def read_submissions(self) -> list[str]:
        uploads, strays = defaultdict(list), []
        for name in self.download.names:
            if match := NAME.fullmatch(name):
                uploads[match["who"], match["id"] or ""].append(match)
            else:
                strays.append(name)
        self._group_column = self._find_groups([who for who, _ in uploads])
        groups = self._groups()
        for (who, numbered), matches in uploads.items():
            paths, notes, damage = self.download.unpack(
                (match[0], match["file"]) for match in matches if match["kind"] != "onlinetext"
            )
            # A group's number may by chance be some participant's, so the name must agree as well.
            is_certain = numbered and (numbered not in self.names or self._agrees(who, numbered))
            alone = numbered if is_certain else matches[0]["prefix"]
            for student in groups.get(_in_a_file_name(who)) or [alone]:
                draft = Cause.DRAFT.blocker() if self._is_draft(student) else None
                late = self._late(student)
                submission = Submission(student, paths, who, None, late, notes, damage or draft)
                self.add(submission, text=True)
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
        if comments := self._comments:
            comment = with_feedback(gradebook.cell(student, comments), grade)
            gradebook.sheet.change(gradebook.rows[student][0], comments, comment)
        return gradebook.fill(student, score)

    def has_handed_in(self, student: str) -> bool:
        return self._cell(student, "Status").startswith("Submitted")

    def _details(self) -> list[int]:
        """Return the columns between a participant's name and the grade."""
        columns = range(self.gradebook.column if self.gradebook else 0)
        return [n for n in columns if n not in (self._identifiers, self._name_column)]

    def _find_groups(self, folders: list[str]) -> int | None:
        """Return the column of groups: by its heading, or else the one that names a folder."""
        if not (book := self.gradebook):
            return None
        if self._is_english:
            return book.sheet.column(self._header, "Group")
        # Older releases name a folder Group-Participant.
        before_hyphens = [who.rpartition("-")[0] for who in folders]
        starts = {plain(start) for start in folders + before_hyphens} - {""}
        for column in self._details():
            if starts & {plain(book.cell(student, column)) for student in self.names}:
                return column
        return None

    def _group(self, student: str) -> str:
        return self.gradebook.cell(student, self._group_column) if self.gradebook else ""

    def _groups(self) -> dict[str, list[str]]:
        """Return each group's members by its folder's name. A name that two share has none."""
        members = defaultdict(list)
        for student in filter(self._group, self.names):
            members[self._group(student)].append(student)
        uses = Counter(map(_in_a_file_name, members))
        return {
            _in_a_file_name(group): members[group] if uses[_in_a_file_name(group)] == 1 else []
            for group in members
        }

    def _agrees(self, who: str, student: str) -> bool:
        """Whether a folder has the participant's name, blind label or login.

        Older releases put the group's name first, and sites may add words of their own.
        """
        assert self.gradebook
        label = self.gradebook.cell(student, self._identifiers).rstrip("0123456789")
        group = self._group(student)
        if plain(who) in (plain(label), plain(group + label)):
            return True
        name = [*filter(None, map(plain, self.names[student].split()))]
        words = {plain(word) for word in who.split() + re.split(r"[\s_-]", who)}
        if name and all(word in words or plain(group) + word in words for word in name):
            return True
        cells = (self.gradebook.cell(student, column) for column in self._details())
        logins = {plain(cell.partition("@")[0]) for cell in cells if not re.search(r"\s", cell)}
        return plain(who) in logins - {""} and self._group_column is None

    def _is_draft(self, student: str) -> bool:
        """In other languages, a draft's status is the one with "(not submitted)" in brackets."""
        if student not in self.names or not self.gradebook:
            return False
        if self._is_english:
            return self._cell(student, "Status").startswith(("Draft", "Reopened"))
        columns = [column for column in self._details() if column != self._group_column]
        statuses = (self.gradebook.cell(student, column).partition(" - ")[0] for column in columns)
        return any(re.search("[(\uff08]", status) for status in statuses)

    def _late(self, student: str) -> bool | None:
        """Whether the work looks late. It costs no points: the worksheet's times have no zone."""
        if re.search(r"\b(late|overdue)\b", self._cell(student, "Status")):
            return True
        for layout in TIMES:
            with suppress(ValueError):
                time = datetime.strptime(self._cell(student, "Last modified (submission)"), layout)
                return self.due is not None and time > self.due.replace(tzinfo=None)
        return False if self.has_handed_in(student) else None

    def _cell(self, student: str, heading: str) -> str:
        book = self.gradebook
        return book.cell(student, book.sheet.column(self._header, heading)) if book else ""


def _grade_column(sheet: Sheet, heading: str | None) -> tuple[int, int]:
    """Return the header's row and the grade's column, which stands before the maximum."""
    has_english = any(sheet.column(row, "Grade") is not None for row in range(len(sheet.rows)))
    rows = [n for n in range(1, len(sheet.rows)) if re.fullmatch(r"\D+\d+", sheet.cell(n, 0))]
    if rows and not (heading or has_english):
        for column in reversed(range(2, len(sheet.rows[rows[0]]))):
            cells = {sheet.cell(row, column) for row in rows}
            if len(cells) == 1 and re.fullmatch(r"\d+[.,]\d+", cells.pop()):
                return rows[0] - 1, column - 1
    expected = "Moodle's grading worksheet, or the grade's heading in --column"
    if heading:
        expected = "the grade's heading. Moodle's worksheet usually needs no --column"
    header = find_header(sheet, [heading or "Grade"], expected)
    return header, sheet.column(header, heading or "Grade") or 0


def _in_a_file_name(name: str) -> str:
    """Drop only what Moodle or a disk drops from a name, so that Group 1.1 is not Group 11."""
    kept = re.sub(r"""[&<>"`|':\\/?*]""", "", unicodedata.normalize("NFC", name))
    return " ".join(kept.replace("_", " ").split()).casefold()
