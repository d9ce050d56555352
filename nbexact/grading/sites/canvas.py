"""Canvas: a flat zip of renamed files, and the course's whole gradebook."""

import re
from collections import defaultdict
from pathlib import Path

from nbexact.errors import quoted
from nbexact.grading.policy import Grade
from nbexact.grading.record import Submission
from nbexact.grading.sheet import Sheet, plain
from nbexact.grading.sites.export import Export, Gradebook, find_header

ENDING = r"_(?:\d+_(?P<file>.+)|text\.html|link\.html)"
NAMED = re.compile(rf"_(?P<late>late_)?(?P<id>\d+)(?={ENDING}$)", re.IGNORECASE | re.DOTALL)
ANONYMOUS = re.compile(rf"(?P<late>late_)?(?P<id>anon_[a-z0-9]+){ENDING}", re.I | re.DOTALL)
# Source files keep their -1 here: `find` takes it off, unless another file loads them by it.
RENAMING = re.compile(r"-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=\.tar)-\d+|-\d(?=\.txt$)")
ASSIGNMENT_ID = re.compile(r"\s\((\d+)\)$")


class Site(Export):
    upload_name = "canvas.csv"

    def read_gradebook(self, path: Path | None, column: str | None) -> Gradebook | None:
        if not path:
            return None
        sheet = Sheet(path)
        header = find_header(sheet, ["ID"], "the gradebook as Canvas exports it")
        grades, ids = _column(sheet, header, column), sheet.column(header, "ID")
        rows = range(header + 1, len(sheet.rows))
        maxima = [row for row in rows if plain(sheet.cell(row, 0)) == "pointspossible"]
        maxima = [row for row in maxima if not sheet.cell(row, ids)]
        gradebook = Gradebook(sheet, grades, sheet.cell(maxima[0], grades) if maxima else "")
        for row in rows:
            name = ", ".join(filter(None, sheet.rows[row][:ids]))
            gradebook.enrol(sheet.cell(row, ids), name, row)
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
        if gradebook.sheet.cell(gradebook.rows[grade.student][0], gradebook.column).upper() == "EX":
            self.notices.append(f"{self.label(grade.student)} is excused, and stays so.")
            return None
        return super().fill(gradebook, grade)

    def _parse(self, name: str) -> tuple[str, re.Match[str]] | None:
        """Return the name part of a file's name, and the rest.

        The first number is the id, unless a group's name ends in one (team_1_4107_99012_a.py)
        and the gradebook knows the next.
        """
        if anonymous := ANONYMOUS.fullmatch(name):
            return "", anonymous
        readings = [(name[: match.start()], match) for match in NAMED.finditer(name)][:2]
        known = [(who, match) for who, match in readings if match["id"] in self.names]
        named = [(who, match) for who, match in known if self._agrees(who, match["id"])]
        return next(iter(named or known[::-1] or readings), None)

    def _agrees(self, who: str, student: str) -> bool:
        return sorted(plain(who)) == sorted(plain(self.names[student]))


def _column(sheet: Sheet, header: int, wanted: str | None) -> int:
    """Find the assignment by its heading, title or id. Totals have no id, and are never chosen."""
    headings = sheet.rows[header]
    first = (sheet.column(header, "Section", "ID") or 0) + 1
    others = list(range(first, len(headings)))
    totals = re.compile(r"(Current|Final|Override) (Score|Points|Grade|Status)$|^Notes$|^$")
    columns = [column for column in others if ASSIGNMENT_ID.search(headings[column])]
    columns = found = columns or [c for c in others if not totals.search(headings[c])]
    if wanted:
        exact = [
            c for c in columns if wanted.strip() in (headings[c], *ASSIGNMENT_ID.split(headings[c]))
        ]
        found = exact or [
            c for c in columns if plain(wanted) == plain(ASSIGNMENT_ID.sub("", headings[c]))
        ]
    if len(found) == 1:
        return found[0]
    if not columns:
        raise sheet.error(header, "no assignment has a column; expected Canvas's gradebook")
    choices = ", ".join(quoted(headings[column], 80) for column in found or columns)
    problem = "several assignments fit" if found else f"no assignment is {quoted(wanted or '')}"
    raise sheet.error(header, f"{problem}; give --column one of {choices}")
