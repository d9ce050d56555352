"""Canvas: a flat zip of renamed files, and the course's whole gradebook."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from nbexact.errors import quoted
from nbexact.grading.feedback import feedback_text
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, plain, whole_number
from nbexact.grading.sites.export import Export, Gradebook, find_header
from nbexact.runner.archives import zipped
from nbexact.runner.languages import BY_SUFFIX

ENDING = r"_(?:\d+_(?P<file>.+)|text\.html|link\.html)"
NAMED = re.compile(rf"_(?P<late>late_)?(?P<id>\d+)(?={ENDING}$)", re.IGNORECASE | re.DOTALL)
ANONYMOUS = re.compile(rf"(?P<late>late_)?(?P<id>anon_[a-z0-9]+){ENDING}", re.I | re.DOTALL)
# Source files keep their -1 here: `find` takes it off, unless another file loads them by it.
RENAMING = re.compile(r"-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=\.tar)-\d+|-\d(?=\.txt$)")
ASSIGNMENT_ID = re.compile(r"\s\((\d+)\)$")
NOT_AN_ASSIGNMENT = re.compile(
    r"^(Student|LastName|FirstName|Section|Root Account|Notes|(.* )?ID|)$"
    r"|(Current|Final|Override) (Score|Points|Grade|Status)$",
    re.IGNORECASE,
)


FEEDBACK = "canvas-feedback.zip"


class Upload(NamedTuple):
    """One reading of a file's name in the download."""

    name: str
    who: str
    student: str
    late: bool
    file: str
    """The student's own name for it. Empty for text or a link."""


class Site(Export):
    title = "Canvas"
    upload_name = "canvas.csv"
    update_advice = (
        "The upload has changed. Canvas adds a comment for every file in each upload of the "
        "feedback, and takes every other column of the gradebook as it was when you exported it."
    )

    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook | None:
        if not path:
            return None
        sheet = Sheet(path)
        header = find_header(sheet, ["ID"], "the gradebook as Canvas exports it")
        grades, ids = _column(sheet, header, column), sheet.column(header, "ID")
        self.assignment = "".join(ASSIGNMENT_ID.findall(sheet.cell(header, grades)))
        names = [sheet.column(header, heading) for heading in ("Student", "LastName", "FirstName")]
        logins = [sheet.column(header, heading) for heading in ("SIS User ID", "SIS Login ID")]
        rows = range(header + 1, len(sheet.rows))
        gradebook = Gradebook(sheet, grades, _points_possible(sheet, rows, ids, grades))
        for row in rows:
            name = ", ".join(filter(None, (sheet.cell(row, column) for column in names)))
            if student := whole_number(sheet.cell(row, ids)):
                gradebook.enrol(student, name, row)
                self.aliases += [(student, sheet.cell(row, column)) for column in logins]
        return gradebook

    def read_submissions(self) -> list[str]:
        uploads: dict[str, list[Upload]] = defaultdict(list)
        strays, by_start = [], defaultdict(list)
        for name in self.download.names:
            if readings := _readings(name):
                by_start[readings[0].who, readings[0].student].append(readings)
            else:
                strays.append(name)
        identified = {student for (who, student) in by_start if self._agrees(who, student)}
        for files in by_start.values():
            for upload in self._choose(files, identified):
                uploads[upload.student].append(upload)
        self._attachments: dict[str, Upload] = {}
        groups = []
        for student, chosen in uploads.items():
            attachments = [upload for upload in chosen if upload.file]
            paths, notes, blocker = self.download.unpack(
                (upload.name, RENAMING.sub("", upload.file)) for upload in attachments
            )
            who, late = chosen[0].who, any(upload.late for upload in chosen)
            self.add(Submission(student, paths, who, None, late, notes, blocker), text=True)
            if attachments:
                self._attachments[student] = min(attachments, key=_unfitness_for_feedback)
            if student in self.names and not self._agrees(who, student):
                groups.append(f"{who}, under {self.label(student)}")
        self.notice(
            "These look like groups. Canvas gives one grade to the whole group, that of its last "
            "row, unless its members are graded individually. Only then do the others need an "
            "override",
            groups,
        )
        return strays

    def _choose(self, files: list[list[Upload]], identified: set[str]) -> list[Upload]:
        """Choose one reading for files whose names start alike.

        The first number is the user's id, unless it ends a group's name, as in
        lab_101_4107_900_a.py. A later number is the id if the gradebook has it, and if it cannot
        be an attachment's. The `identified` students handed in under their own names, so a later
        number is never taken for theirs.
        """
        first = files[0][0]
        earliest, *others = [
            readings
            for readings in zip(*files, strict=False)
            if len({upload.student for upload in readings}) == 1
        ]
        unclaimed = self.names.keys() - identified
        later = [readings for readings in others if readings[0].student in unclaimed]
        if not later or self._agrees(first.who, first.student):
            return list(earliest)
        if len(later) == 1 and (len(files) > 1 or first.student not in self.names):
            return list(later[0])
        latest = later[-1]
        uncertain = f"{latest[0].who}_{latest[0].student}"  # It matches no row of the gradebook.
        return [upload._replace(student=uncertain) for upload in latest]

    def upload(self, grades: dict[str, Grade]) -> dict[str, bytes]:
        """Add the feedback, as the zip that Re-upload Submissions takes."""
        feedback = {}
        for student, upload in self._attachments.items():
            is_stranger = self.names and upload.who and student not in self.names
            if student in grades and not is_stranger:
                file_name = upload.name.rpartition("/")[2]
                feedback[file_name] = feedback_text(grades[student]).encode(errors="replace")
        files = super().upload(grades)
        if feedback:
            files[FEEDBACK] = zipped(feedback)
        return files

    def fill(self, gradebook: Gradebook, grade: Grade) -> str | None:
        cell, who = gradebook.cell(grade.student, gradebook.column), self.label(grade.student)
        if cell.upper() == "EX":
            self.notices.append(f"{who} is excused, so their cell is left unchanged.")
            return None
        old = super().fill(gradebook, grade)
        if cell.upper() == "N/A":
            self.notices.append(
                f"Canvas will drop the grade of {who}, whose cell is N/A. Assign the work to them "
                "there, and export the gradebook again."
            )
            return None
        return old

    def _agrees(self, who: str, student: str) -> bool:
        return student in self.names and sorted(plain(who)) == sorted(plain(self.names[student]))


def _points_possible(sheet: Sheet, rows: range, ids: int | None, grades: int) -> str:
    for row in rows:
        if sheet.column(row, "Points Possible") is not None and not sheet.cell(row, ids):
            return sheet.cell(row, grades)
    return ""


def _readings(name: str) -> list[Upload]:
    """Return each way to split a file's name, with the earliest number as the user's first."""
    base = name.rpartition("/")[2]
    anonymous = ANONYMOUS.fullmatch(base)
    return [
        Upload(name, base[: match.start()], match["id"], bool(match["late"]), match["file"] or "")
        for match in ([anonymous] if anonymous else NAMED.finditer(base))
    ]


def _unfitness_for_feedback(upload: Upload) -> tuple[bool, bool, bool]:
    """The student sees the feedback under the attachment's name, which should open as text."""
    name = upload.file.lower()
    is_text = name.endswith((".txt", ".md"))
    return (
        not (is_text and "readme" in plain(name)),
        not is_text,
        Path(name).suffix not in BY_SUFFIX,
    )


def _column(sheet: Sheet, header: int, wanted: str | None) -> int:
    """Find the assignment by its heading, title or id. Totals have no id, and are never chosen."""
    headings = sheet.rows[header]
    columns = [column for column, text in enumerate(headings) if ASSIGNMENT_ID.search(text)]
    if not columns:
        columns = [n for n, text in enumerate(headings) if not NOT_AN_ASSIGNMENT.search(text)]
    found = columns
    if wanted:
        title_and_id = {column: ASSIGNMENT_ID.split(headings[column]) for column in columns}
        found = [n for n in columns if wanted.strip() in (headings[n], *title_and_id[n])]
        if not found:
            found = [n for n in columns if plain(wanted) == plain(title_and_id[n][0])]
    if len(found) == 1:
        return found[0]
    if not columns:
        raise sheet.error(header, "no assignment has a column; expected Canvas's gradebook")
    choices = ", ".join(quoted(headings[column], 80) for column in found or columns)
    problem = "several assignments fit" if found else f"no assignment is {quoted(wanted or '')}"
    raise sheet.error(header, f"{problem}; give --column one of {choices}")
