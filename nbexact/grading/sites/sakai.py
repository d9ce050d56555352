"""Sakai: a folder for each student, beside grades.csv. The upload is a zip of the same shape."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path

from nbexact.causes import Cause
from nbexact.errors import InputError, quoted
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, plain
from nbexact.grading.sites.export import Export, Gradebook, instant, with_feedback
from nbexact.grading.store import zipped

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
LATE = {"late": True, "ontime": False}


class Site(Export):
    upload_name = "sakai.zip"

    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook:
        inside = self.download.outermost("grades.csv")
        self._root = re.sub(r"[^/]*$", "", inside) if inside else self._first_folder()
        if path:
            sheet = Sheet(path)
        elif inside:
            copy = self.download.scratch / "grades.csv"
            copy.write_bytes(self.download.read(inside))
            sheet = Sheet(copy, shown=f"{self.download.path}/{inside}")
        else:
            raise InputError(
                self.download.path, "has no grades.csv; tick the CSV grade file in Sakai"
            )
        places = {(n, sheet.column(n, "Display ID")) for n in range(len(sheet.rows))}
        moved = any(column is not None for _, column in places - {(HEADER, 0)})
        if len(sheet.rows) <= HEADER or any(sheet.rows[1]) or not any(sheet.rows[HEADER]) or moved:
            problem = "expected a title, an empty row and then the headings, in Sakai's order"
            raise InputError(sheet.path, problem)
        if re.search("letter|pass|check|ungraded", kind := sheet.cell(0, 1), re.IGNORECASE):
            raise sheet.error(0, f"the grade type is {quoted(kind)}; expected points")
        self.assignment = sheet.cell(0, 0)
        self._folders, self._strays = self._read_folders()
        grades = sheet.column(HEADER, "Grade", "Mark")
        # A group's folder is its title, a space and its id; a person's has no space there.
        titles = {plain(sheet.cell(row, 0)) for row in range(HEADER + 1, len(sheet.rows))}
        groups = any(
            f"{who} (" in folder and plain(who) in titles for folder, who, _ in self._folders
        )
        groups = groups or sheet.column(HEADER, "Group") == 0 or grades == 3
        if grades not in (None, 3, 4):
            raise sheet.error(HEADER, f"the grade is in column {grades + 1}; Sakai reads column 5")
        gradebook = Gradebook(
            sheet, 3 if groups else 4, mark="," if sheet.separator == ";" else "."
        )
        for row in range(HEADER + 1, len(sheet.rows)):
            name = sheet.cell(row, 0) if groups else ", ".join(sheet.rows[row][2:4])
            gradebook.enrol(sheet.cell(row, ID), name, row)
        return gradebook

    def _read_folders(self) -> tuple[dict[tuple[str, str, str], dict[str, str]], list[str]]:
        """Return the files of each folder, by its name, owner and id, and any other files."""
        folders: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
        strays = []
        for name in self.download.names:
            if name.startswith(self._root) and (match := NAME.fullmatch(name[len(self._root) :])):
                folder, who = match["folder"], (match["who"] or "").strip()
                folders[folder, who, match["id"] or folder][match["file"]] = name
            elif name != f"{self._root}grades.csv":
                strays.append(name)
        return folders, strays

    def read_submissions(self) -> list[str]:
        assert self.gradebook
        unclaimed = self.names.keys() - {student for _, _, student in self._folders}
        attachments = {key: _attachments(files) for key, files in self._folders.items()}
        handed_in = self._students_folder([*attachments.values()])
        has_dates = bool(self.gradebook.sheet.cell(HEADER, self.gradebook.column + 2))
        has_dates |= any("timestamp.txt" in files for files in self._folders.values())
        self._comments: dict[str, tuple[str, bytes]] = {}
        for key, files in self._folders.items():
            folder, who, student = key
            if student not in self.names and INTERNAL_ID.fullmatch(student):
                alike = [other for other, name in self.names.items() if plain(name) == plain(who)]
                student = alike[0] if len(alike) == 1 and alike[0] in unclaimed else student
            own = [
                each
                for name, each in attachments[key].items()
                if name == handed_in or not handed_in
            ]
            paths, notes = self.download.unpack(file for each in own for file in each)
            stamp, comment = (
                self.download.read(files[file]) if file in files else b""
                for file in ("timestamp.txt", "comments.txt")
            )
            self._comments[student] = folder, comment
            dated = stamp.decode("utf-8-sig", "replace").strip() or self._after_grade(student, 1)
            late = LATE.get(plain(self._after_grade(student, 2)))
            texts = (
                self.download.read(name) for file, name in files.items() if file.endswith(TEXT)
            )
            text = any(text.strip() for text in texts)
            blocker = Cause.DRAFT.blocker() if paths and has_dates and not dated else None
            if own and not handed_in:
                blocker = Cause.MIXED_FILES.blocker(student=student)
            if paths or notes or text or dated:  # Those who never submitted have a folder too.
                self.add(Submission(student, paths, who, _time(dated), late, notes, blocker), text)
        return self._strays

    def _students_folder(self, attachments: list[dict[str, list[tuple[str, str]]]]) -> str | None:
        """Return the name of the folders that hold students' files, or None if that is unclear.

        Both it and the staff's are translated. Sakai writes the student's first, and nobody has
        the staff's alone.
        """
        names = {name for own in attachments for name in own if not FEEDBACK.search(name)}
        if len(names) <= 1:
            return names.pop() if names else "none of them"
        order = self.download.order
        firsts = {
            min(own, key=lambda name: order.get(own[name][0][0], 0)) for own in attachments if own
        }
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


def _attachments(files: dict[str, str]) -> dict[str, list[tuple[str, str]]]:
    """Return, by folder, each attachment's name in the download and its own name."""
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
