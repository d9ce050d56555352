"""Sakai: a folder for each student, beside grades.csv. The upload is a zip of the same shape."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path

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
ATTACHMENT = re.compile(r"(?!feedback)(?:submission attachment\(s\)_|[^/]+/)(.+)", re.I | re.S)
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
        grades = sheet.column(HEADER, "Grade", "Mark")
        groups = sheet.column(HEADER, "Group") == 0 or grades == 3
        if grades not in (None, 3, 4):
            raise sheet.error(HEADER, f"the grade is in column {grades + 1}; Sakai reads column 5")
        gradebook = Gradebook(sheet, 3 if groups else 4)
        for row in range(HEADER + 1, len(sheet.rows)):
            name = sheet.cell(row, 0) if groups else ", ".join(sheet.rows[row][2:4])
            gradebook.enrol(sheet.cell(row, ID), name, row)
        return gradebook

    def read_submissions(self) -> list[str]:
        folders: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
        strays = []
        for name in self.download.names:
            if name.startswith(self._root) and (match := NAME.fullmatch(name[len(self._root) :])):
                folder, who = match["folder"], (match["who"] or "").strip()
                folders[folder, who, match["id"] or folder][match["file"]] = name
            elif name != f"{self._root}grades.csv":
                strays.append(name)
        unclaimed = self.names.keys() - {student for _, _, student in folders}
        self._comments: dict[str, tuple[str, bytes]] = {}
        for (folder, who, student), files in folders.items():
            if student not in self.names and INTERNAL_ID.fullmatch(student):
                alike = [other for other, name in self.names.items() if plain(name) == plain(who)]
                student = alike[0] if len(alike) == 1 and alike[0] in unclaimed else student
            attachments = ((name, ATTACHMENT.fullmatch(file)) for file, name in files.items())
            paths, notes = self.download.unpack((name, m[1]) for name, m in attachments if m)
            stamp, comment = (
                self.download.read(files[file]) if file in files else b""
                for file in ("timestamp.txt", "comments.txt")
            )
            self._comments[student] = folder, comment
            time = _time(
                stamp.decode("utf-8-sig", "replace").strip() or self._after_grade(student, 1)
            )
            late = LATE.get(plain(self._after_grade(student, 2)))
            text = any(file.endswith("submissionText.html") for file in files)
            if paths or notes or text or time:  # Those who never submitted have a folder too.
                self.add(Submission(student, paths, who, time, late, notes), text)
        return strays

    def upload(self, grades: dict[str, Grade]) -> bytes:
        files = {"grades.csv": str(super().upload(grades)).encode()}
        for student, (folder, comment) in self._comments.items():
            if student in grades and student in self.names:
                text = with_feedback(comment.decode("utf-8-sig", "replace"), grades[student])
                comment = text.encode("ascii", "xmlcharrefreplace")
            if comment:  # Other students' comments go back as they came, so that none is cleared.
                files[f"{folder}/comments.txt"] = comment
        return zipped({(self._root or "assignment/") + name: files[name] for name in files})

    def _first_folder(self) -> str:
        return "".join(next(iter(self.download.names), "").partition("/")[:2])

    def _after_grade(self, student: str, offset: int) -> str:
        """The time of submission and the late flag follow the grade, in newer releases."""
        assert self.gradebook
        return self.gradebook.cell(student, self.gradebook.column + offset)


def _time(text: str) -> datetime | None:
    """Read timestamp.txt, which older releases write as 17 digits in GMT.

    >>> print(_time("20191128045807123"))
    2019-11-28 04:58:07.123000+00:00
    """
    return instant(re.sub(r"^(\d{8})(\d{6})(\d{3})$", r"\1T\2.\3Z", text))
