"""Sakai: a folder for each student, beside grades.csv. The upload is a zip of the same shape."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from nbexact.causes import Cause
from nbexact.errors import InputError, quoted
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, plain
from nbexact.grading.sites.export import Export, Gradebook, instant, with_feedback
from nbexact.runner.archives import zipped

# "Last, First(eid)" is followed by a slash or, in a download without folders, an underscore.
NAME = re.compile(
    r"(?P<folder>(?P<who>[^/]*?)\((?P<id>[^()/]+)\)|[^/]+(?=/))[/_](?P<file>.+)", re.S
)
ATTACHMENT = re.compile(r"(?P<folder>[^/]+(?=/)|[^_]+)[/_](?P<file>.+)", re.S)
TEXT = "submissionText.html"
FEEDBACK = re.compile(
    r"(?i)feedback|comm?ent|komment|r[eé]tro|rückmeld|terugkopp|反[馈饋]|フィードバック"
)
"""The name of the staff's folder of attachments, in the languages that we know."""
INTERNAL_ID = re.compile(r"[-0-9a-f]{36}")
"""Stands in for an id that a file name cannot hold."""
HEADER, ID = 2, 1
"""Sakai imports by position: students start on the fourth row, with the id second."""
GROUP_GRADE, PERSON_GRADE = 3, 4
"""The column of the grade."""
LATE = {"late": True, "ontime": False}

Attachments = dict[str, list[tuple[str, str]]]
"""By subfolder, each attachment's name in the download and its own name."""


class Folder(NamedTuple):
    """The folder of a student or a group."""

    name: str
    who: str
    student: str


class Site(Export):
    title = "Sakai"
    upload_name = "sakai.zip"

    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook:
        inside = self.download.outermost("grades.csv")
        self._root = re.sub(r"[^/]*$", "", inside) if inside else self._first_folder()
        sheet = Sheet(path) if path else self._sheet_inside(inside)
        _check_layout(sheet)
        self.assignment = sheet.cell(0, 0)
        self._folders, self._strays = self._read_folders()
        grades = sheet.column(HEADER, "Grade", "Mark")
        if grades not in (None, GROUP_GRADE, PERSON_GRADE):
            raise sheet.error(HEADER, f"the grade is in column {grades + 1}; Sakai reads column 5")
        is_for_groups = grades == GROUP_GRADE or self._lists_groups(sheet)
        mark = "," if sheet.separator == ";" else "."
        gradebook = Gradebook(sheet, GROUP_GRADE if is_for_groups else PERSON_GRADE, mark=mark)
        for row in range(HEADER + 1, len(sheet.rows)):
            name = sheet.cell(row, 0) if is_for_groups else ", ".join(sheet.rows[row][2:4])
            gradebook.enrol(sheet.cell(row, ID), name, row)
        return gradebook

    def _sheet_inside(self, name: str | None) -> Sheet:
        if not name:
            problem = "has no grades.csv; tick the CSV grade file in Sakai"
            raise InputError(self.download.path, problem)
        copy = self.download.scratch / "grades.csv"
        copy.write_bytes(self.download.read(name))
        return Sheet(copy, shown=f"{self.download.path}/{name}")

    def _lists_groups(self, sheet: Sheet) -> bool:
        if sheet.column(HEADER, "Group") == 0:
            return True
        # A group's folder is its title, a space and its id; a person's has no space there.
        titles = {plain(sheet.cell(row, 0)) for row in range(HEADER + 1, len(sheet.rows))}
        return any(f"{who} (" in name and plain(who) in titles for name, who, _ in self._folders)

    def _read_folders(self) -> tuple[dict[Folder, dict[str, str]], list[str]]:
        """Return each folder's files with their names in the download, and any other files."""
        folders: dict[Folder, dict[str, str]] = defaultdict(dict)
        strays = []
        for name in self.download.names:
            if name.startswith(self._root) and (match := NAME.fullmatch(name[len(self._root) :])):
                who = (match["who"] or "").strip()
                folder = Folder(match["folder"], who, match["id"] or match["folder"])
                folders[folder][match["file"]] = name
            elif name != f"{self._root}grades.csv":
                strays.append(name)
        return folders, strays

    def read_submissions(self) -> list[str]:
        assert self.gradebook
        unclaimed = self.names.keys() - {folder.student for folder in self._folders}
        attachments = {folder: _attachments(files) for folder, files in self._folders.items()}
        handed_in = self._students_folder([*attachments.values()])
        has_late_column = bool(self.gradebook.sheet.cell(HEADER, self.gradebook.column + 2))
        has_timestamps = any("timestamp.txt" in files for files in self._folders.values())
        has_dates = has_late_column or has_timestamps
        self._comments: dict[str, tuple[str, bytes]] = {}
        for folder, files in self._folders.items():
            student = self._owner(folder, unclaimed)
            own_files = []
            for subfolder, attached in attachments[folder].items():
                if subfolder == handed_in or not handed_in:
                    own_files += attached
            paths, notes, blocker = self.download.unpack(own_files)
            stamp = self._read(files, "timestamp.txt").decode("utf-8-sig", "replace").strip()
            self._comments[student] = folder.name, self._read(files, "comments.txt")
            dated = stamp or self._after_grade(student, 1)
            late = LATE.get(plain(self._after_grade(student, 2)))
            has_text = any(self._read(files, file).strip() for file in files if file.endswith(TEXT))
            if own_files and not handed_in:
                blocker = Cause.MIXED_FILES.blocker(student=student)
            elif paths and has_dates and not dated:
                blocker = Cause.DRAFT.blocker()
            # Those who never submitted have a folder too.
            if paths or notes or blocker or has_text or dated:
                work = Submission(student, paths, folder.who, _time(dated), late, notes, blocker)
                self.add(work, has_text)
        return self._strays

    def _owner(self, folder: Folder, unclaimed: set[str]) -> str:
        """Return the id of a folder's student. An internal id is traced by the student's name."""
        if folder.student in self.names or not INTERNAL_ID.fullmatch(folder.student):
            return folder.student
        who = plain(folder.who)
        namesakes = [student for student, name in self.names.items() if plain(name) == who]
        if len(namesakes) == 1 and namesakes[0] in unclaimed:
            return namesakes[0]
        return folder.student

    def _read(self, files: dict[str, str], file: str) -> bytes:
        return self.download.read(files[file]) if file in files else b""

    def _students_folder(self, attachments: list[Attachments]) -> str | None:
        """Return the name of the folders that hold students' files, or None if that is unclear.

        Both it and the staff's are translated. Sakai writes the student's first, and nobody has
        the staff's alone.
        """
        names = {name for own in attachments for name in own if not FEEDBACK.search(name)}
        if not names:
            return "none of them"  # No folder has this name: they are all the staff's.
        if len(names) == 1:
            return names.pop()
        order = self.download.order
        firsts = {_written_first(own, order) for own in attachments if own}
        is_sorted = [*order] == sorted(order)  # As when a folder is zipped again.
        return firsts.pop() if len(firsts) == 1 and not is_sorted else None

    def upload(self, grades: dict[str, Grade]) -> dict[str, bytes]:
        files = {"grades.csv": super().upload(grades)[self.upload_name]}
        for student, (folder, comment) in self._comments.items():
            if student in grades and student in self.names:
                text = with_feedback(comment.decode("utf-8-sig", "replace"), grades[student])
                comment = text.encode("ascii", "xmlcharrefreplace")
            if comment:  # Other students' comments go back as they came, so that none is cleared.
                files[f"{folder}/comments.txt"] = comment
        root = Path(self._root).name or "assignment"  # Sakai takes exactly one.
        return {self.upload_name: zipped({f"{root}/{name}": files[name] for name in files})}

    def _first_folder(self) -> str:
        return "".join(next(iter(self.download.names), "").partition("/")[:2])

    def _after_grade(self, student: str, offset: int) -> str:
        """The time of submission and the late flag follow the grade, in newer releases."""
        assert self.gradebook
        return self.gradebook.cell(student, self.gradebook.column + offset)


def _check_layout(sheet: Sheet) -> None:
    rows = sheet.rows
    has_header = len(rows) > HEADER and not any(rows[1]) and any(rows[HEADER])
    places = [(row, sheet.column(row, "Display ID")) for row in range(len(rows))]
    has_moved = any(column is not None and (row, column) != (HEADER, 0) for row, column in places)
    if has_moved or not has_header:
        problem = "expected a title, an empty row and then the headings, in Sakai's order"
        raise InputError(sheet.path, problem)
    kind = sheet.cell(0, 1)
    if re.search("letter|pass|check|ungraded", kind, re.IGNORECASE):
        raise sheet.error(0, f"the grade type is {quoted(kind)}; expected points")


def _written_first(attachments: Attachments, order: dict[str, int]) -> str:
    """Return the subfolder that comes first in the zip."""

    def place(subfolder: str) -> int:
        name_in_download, _ = attachments[subfolder][0]
        return order.get(name_in_download, 0)

    return min(attachments, key=place)


def _attachments(files: dict[str, str]) -> Attachments:
    folders = defaultdict(list)
    for file, name in files.items():
        is_text = file.endswith(TEXT) and "/" not in file
        if not is_text and (match := ATTACHMENT.fullmatch(file)):
            folders[match["folder"]].append((name, match["file"]))
    return folders


def _time(text: str) -> datetime | None:
    """Read timestamp.txt, which older releases write as 17 digits in GMT.

    >>> print(_time("20191128045807123"))
    2019-11-28 04:58:07.123000+00:00
    """
    return instant(re.sub(r"^(\d{8})(\d{6})(\d{3})$", r"\1T\2.\3Z", text))
