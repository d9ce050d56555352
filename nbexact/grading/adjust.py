"""The --adjust file: the marks and the decisions that people give."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from nbexact.errors import InputError, quoted
from nbexact.grading.rubric import Rubric
from nbexact.grading.sheet import Sheet, number, plain, whole_number

HEADINGS = {
    "student": ["student id", "id", "sid", "identifier", "user id", "username", "student", "name"],
    "name": [
        "name",
        "full name",
        "student name",
        "student",
        "first name",
        "last name",
        "email",
        "section",
    ],
    "report": ["report", "report points"],
    "questions": ["questions", "question", "question points", "questions points"],
    "extra credit": ["extra credit", "extra", "bonus"],
    "late days used": ["late days used", "late days already used", "used late days", "days used"],
    "days late": ["days late"],
    "override": ["override", "overrides", "score override", "grade override"],
    "comment": ["comment", "comments", "feedback"],
}
MEANINGS = {plain(name): key for key in reversed(HEADINGS) for name in HEADINGS[key]}
DAYS = ("late days used", "days late")


@dataclass(frozen=True)
class Adjustment:
    """One row. `numbers` holds the cells that are filled in, by their heading."""

    student: str = ""
    line: int = 0
    numbers: dict[str, Decimal] = field(default_factory=dict)
    comment: str = ""


def read_adjustments(path: Path, rubric: Rubric) -> list[Adjustment]:
    sheet = Sheet(path)
    header, columns = _header(sheet)
    adjustments = []
    for row in range(header + 1, len(sheet.rows)):
        if sheet.rows[row] == sheet.rows[header]:
            continue
        for column, text in enumerate(sheet.rows[row]):
            if text and not sheet.cell(header, column):
                problem = f"{quoted(text)} is under no heading; put quotes around a cell with a "
                raise sheet.error(row, problem + repr(sheet.separator))
        cells = {key: sheet.cell(row, column) for key, column in columns.items()}
        student, comment = cells.pop("student"), cells.pop("comment", "")
        try:
            numbers = {
                key: value
                for heading, text in cells.items()
                if text not in ("", "-")
                for key, value in [_value(heading, text, rubric)]
            }
        except ValueError as error:
            raise sheet.error(row, str(error)) from None
        if numbers or comment:
            if not student:
                raise sheet.error(row, "the student is missing")
            adjustments.append(Adjustment(student, sheet.lines[row], numbers, comment))
    return adjustments


def _header(sheet: Sheet) -> tuple[int, dict[str, int]]:
    """Find the headings, below any title. An unknown one may be misspelt, so it is refused."""
    expected = ", ".join(key for key in HEADINGS if key != "name")
    for row, cells in enumerate(sheet.rows):
        student = sheet.column(row, *HEADINGS["student"])
        if student is None:
            continue
        columns = {"student": student}
        for column, cell in enumerate(cells):
            key = MEANINGS.get(plain(re.sub(r"[(/].*", "", cell)))  # As in "Report (40)".
            if not cell or cell.startswith("#") or key in ("student", "name"):
                continue
            if key is None:
                problem = f"unknown column {quoted(cell)}; expected {expected}"
                raise sheet.error(row, problem + ", or a heading that starts with # to be ignored")
            if columns.setdefault(key, column) != column:
                raise sheet.error(row, f"two columns hold {key}; expected one")
        return row, columns
    raise InputError(sheet.path, f"no column is headed student; expected the headings {expected}")


def _value(key: str, text: str, rubric: Rubric) -> tuple[str, Decimal]:
    if key in ("report", "questions") and key not in rubric.manual:
        raise ValueError(f"the {rubric.assignment} rubric has no points for {key}")
    if key == "override" and text.endswith("%"):
        key, text = "override percent", text[:-1].strip()
    whole = rubric.max_score + sum(rubric.manual.values())
    most = {"override": whole, "extra credit": whole, "override percent": 200, **rubric.manual}
    low, high = -whole if key == "extra credit" else 0, most.get(key, 365)
    value = number(text)
    if value is None or not low <= float(value) <= high or (key in DAYS and value % 1):
        kind = "whole number" if key in DAYS else "number"
        raise ValueError(f"{key} is {quoted(text)}; expected a {kind} from {low:g} to {high:g}")
    return key, value


def match(
    path: Path, adjustments: list[Adjustment], names: dict[str, str]
) -> tuple[dict[str, Adjustment], list[str]]:
    """Give each row to the one student whom it names. Also say which rows name nobody."""
    by_id, by_name = defaultdict(list), defaultdict(list)
    for student, name in names.items():
        by_id[_typed(student)].append(student)
        by_name[_typed(name)].append(student)
    matched: dict[str, Adjustment] = {}
    notices = []
    for row in adjustments:
        who, typed = quoted(row.student), _typed(row.student)
        found = [row.student] if row.student in names else by_id[typed] or by_name[typed]
        if not found:
            notices.append(f"{path}:{row.line}: {who} matches no student, so the row is not used.")
        elif len(found) > 1:
            raise InputError(path, f"{who} could be {' or '.join(found)}; give the id", row.line)
        elif (first := matched.setdefault(found[0], row)) is not row:
            raise InputError(
                path, f"{who} is also on line {first.line}; expected one row", row.line
            )
    return matched, notices


def _typed(student: str) -> str:
    """Forget what typing and spreadsheets change in an id: its case, zeros and guarding quote.

    >>> _typed("'004107"), _typed("Participant 4107"), _typed("Ada  OKORO")
    ('4107', '4107', 'ada okoro')
    """
    text = " ".join(unicodedata.normalize("NFC", student).casefold().replace("\u2019", "'").split())
    return whole_number(text.removeprefix("'").removeprefix("participant "))
