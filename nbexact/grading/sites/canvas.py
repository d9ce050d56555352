"""Canvas: a flat zip of renamed files, and the course's whole gradebook."""

import re
from collections import defaultdict
from pathlib import Path

from nbexact.errors import quoted
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, plain, whole_number
from nbexact.grading.sites.export import Export, Gradebook, find_header

ENDING = r"_(?:\d+_(?P<file>.+)|text\.html|link\.html)"
NAMED = re.compile(rf"_(?P<late>late_)?(?P<id>\d+)(?={ENDING}$)", re.IGNORECASE | re.DOTALL)
ANONYMOUS = re.compile(rf"(?P<late>late_)?(?P<id>anon_[a-z0-9]+){ENDING}", re.I | re.DOTALL)
# Source files keep their -1 here: `find` takes it off, unless another file loads them by it.
RENAMING = re.compile(r"-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=\.tar)-\d+|-\d(?=\.txt$)")
ASSIGNMENT_ID = re.compile(r"\s\((\d+)\)$")
OTHER = re.compile(
    r"^(Student|LastName|FirstName|Section|Root Account|Notes|(.* )?ID|)$"
    r"|(Current|Final|Override) (Score|Points|Grade|Status)$",
    re.IGNORECASE,
)


class Site(Export):
    upload_name = "canvas.csv"

    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook | None:
        if not path:
            return None
        sheet = Sheet(path)
        header = find_header(sheet, ["ID"], "the gradebook as Canvas exports it")
        grades, ids = _column(sheet, header, column), sheet.column(header, "ID")
        names = [sheet.column(header, heading) for heading in ("Student", "LastName", "FirstName")]
        logins = [sheet.column(header, heading) for heading in ("SIS User ID", "SIS Login ID")]
        rows = range(header + 1, len(sheet.rows))
        maxima = [row for row in rows if sheet.column(row, "Points Possible") is not None]
        maxima = [row for row in maxima if not sheet.cell(row, ids)]
        gradebook = Gradebook(sheet, grades, sheet.cell(maxima[0], grades) if maxima else "")
        for row in rows:
            name = ", ".join(filter(None, (sheet.cell(row, column) for column in names)))
            gradebook.enrol(student := whole_number(sheet.cell(row, ids)), name, row)
            self.aliases += [(student, sheet.cell(row, column)) for column in logins if student]
        return gradebook

    def read_submissions(self) -> list[str]:
        uploads = defaultdict(list)
        strays = []
        for name in self.download.names:
            if found := self._parse(name.rpartition("/")[2]):
                uploads[found[1]["id"]].append((name, *found))
            else:
                strays.append(name)
        groups = []
        for student, files in uploads.items():
            paths, notes = self.download.unpack(
                (name, RENAMING.sub("", match["file"])) for name, _, match in files if match["file"]
            )
            who, late = files[0][1], any(match["late"] for _, _, match in files)
            self.add(Submission(student, paths, who, late=late, notes=notes), text=True)
            if student in self.names and not self._agrees(who, student):
                groups.append(f"{who}, under {self.label(student)}")
        self.notice(
            "These look like groups. Canvas names one member; give the others an override", groups
        )
        return strays

    def fill(self, gradebook: Gradebook, grade: Grade) -> str | None:
        if gradebook.cell(grade.student, gradebook.column).upper() == "EX":
            self.notices.append(f"{self.label(grade.student)} is excused, and stays so.")
            return None
        return super().fill(gradebook, grade)

    def _parse(self, name: str) -> tuple[str, re.Match[str]] | None:
        """Return the name part of a file's name, and the rest.

        The first number is the id, unless it ends a group's name (team_1_4107_99012_a.py): it is
        then short, and the gradebook knows the next one.
        """
        if anonymous := ANONYMOUS.fullmatch(name):
            return "", anonymous
        readings = [(name[: match.start()], match) for match in NAMED.finditer(name)][:2]
        if len(readings) == 2:
            (who, first), (_, second) = readings
            own = self._agrees(who, first["id"])
            if not own and len(first["id"]) <= 2 and second["id"] in self.names:
                return readings[1]
        return readings[0] if readings else None

    def _agrees(self, who: str, student: str) -> bool:
        return sorted(plain(who)) == sorted(plain(self.names.get(student, "")))


def _column(sheet: Sheet, header: int, wanted: str | None) -> int:
    """Find the assignment by its heading, title or id. Totals have no id, and are never chosen."""
    headings = sheet.rows[header]
    columns = [column for column, text in enumerate(headings) if ASSIGNMENT_ID.search(text)]
    columns = found = columns or [c for c, text in enumerate(headings) if not OTHER.search(text)]
    if wanted:
        titles = {column: ASSIGNMENT_ID.split(headings[column]) for column in columns}
        found = [c for c in columns if wanted.strip() in (headings[c], *titles[c])]
        found = found or [c for c in columns if plain(wanted) == plain(titles[c][0])]
    if len(found) == 1:
        return found[0]
    if not columns:
        raise sheet.error(header, "no assignment has a column; expected Canvas's gradebook")
    choices = ", ".join(quoted(headings[column], 80) for column in found or columns)
    problem = "several assignments fit" if found else f"no assignment is {quoted(wanted or '')}"
    raise sheet.error(header, f"{problem}; give --column one of {choices}")
