"""The marks and prices that people have given, and guards against losing or misreading them.

Each --adjust file takes the place of the last. So the page and the sheet hold every mark in force,
and a stamp of those marks in a heading, which tells whether others were applied in the meantime.
"""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from nbexact.assignment.rubric import Price
from nbexact.check.diagnosis import GROUP
from nbexact.errors import InputError, quoted
from nbexact.grading.adjust import PRICE_COLUMNS, Adjustment, mark_columns
from nbexact.grading.history import Basis
from nbexact.grading.policy import Grade, Policy
from nbexact.grading.sheet import Sheet, points, table
from nbexact.grading.store import digest, write

type Cells = dict[str, str]
"""One row of a marks file, by heading."""
type InForce = dict[str, dict[str, Cells]]
"""Under "student" and "mistake", each one's row."""

BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel misreads UTF-8."""
STAMP = re.compile(r"# after [0-9a-f]{8}")
SAVED = re.compile(r"# saved \S+")
"""The heading with the time at which the page saved a file."""


def mark_cells(row: Adjustment) -> Cells:
    cells = {name: f"{value.normalize():f}" for name, value in row.numbers.items()}
    if cells.pop("override share", None):
        cells["override"] = _share_text(row.numbers["override share"])
    if row.comment:
        cells["comment"] = row.comment
    return cells


def _share_text(share: Decimal) -> str:
    """
    >>> _share_text(Decimal("0.85")), _share_text(Decimal(40) / 42)
    ('85%', '20/21')
    """
    fraction = Fraction(share).limit_denominator(99_999)
    if share == round(share, 8):
        return f"{(100 * share).normalize():f}%"
    return f"{fraction.numerator}/{fraction.denominator}"


def price_cells(price: Price) -> Cells:
    cost = "" if price.points is None else f"{price.points:g}"
    return {"price": cost, "group name": price.name, "comment": price.comment}


def in_force(policy: Policy) -> InForce:
    """Return what the marks file gives. A price that is just the rubric's is left out."""
    students = {student: mark_cells(row) for student, row in policy.adjustments.items()}
    students |= {row.who[0]: mark_cells(row) for row in policy.unmatched}
    prices = {
        name: price_cells(price)
        for name, price in policy.prices.items()
        if price != policy.rubric.deductions.get(name)
    }
    filled = {student: students[student] for student in sorted(students) if students[student]}
    return {"student": filled, "mistake": dict(sorted(prices.items()))}


def stamp(marks: InForce) -> str:
    return f"# after {digest(marks)[:8]}"


def sheet(grades: list[Grade], policy: Policy) -> str:
    """Return a file for --adjust with a row for each student, and the marks given so far."""
    marks = in_force(policy)
    names = {grade.student: grade.name for grade in grades}
    unmatched = [student for student in marks["student"] if student not in names]
    rows = [
        {"student": student, "# name": names.get(student, ""), **marks["student"].get(student, {})}
        for student in [*names, *unmatched]
    ]
    rows += [{"mistake": name, **cells} for name, cells in marks["mistake"].items()]
    header = ["student", "# name", *mark_columns(policy.rubric), *PRICE_COLUMNS, stamp(marks)]
    return BYTE_ORDER_MARK + table(
        [header, *([row.get(key, "") for key in header] for row in rows)]
    )


def keep_sheet(
    path: Path, adjust: Path | None, state: dict[str, Any], grades: list[Grade], policy: Policy
) -> list[str]:
    """Bring the sheet up to date, unless someone has typed in it. `state` is the store's."""
    found = digest(path.read_bytes()) if path.exists() else None
    if found in (None, state.get("sheet")):
        content = sheet(grades, policy).encode(errors="backslashreplace")
        write(path, content)
        state["sheet"] = digest(content)
        return []
    if adjust and digest(adjust.read_bytes()) == found:
        state["applied sheet"] = found
    if found == state.get("applied sheet"):
        return []
    return [f"{path} has been filled in. To apply it, give it to --adjust."]


def refuse_losses(path: Path, last: Path | None, state: dict[str, Any], policy: Policy) -> None:
    """Stop at a marks file that would undo a mark, or change what one means.

    The last file may be edited in place, so only another is held to the marks in force. One that
    is copied over it shows by its headings, which are noted in `state` for the next run.
    """
    cells = [cell for row in Sheet(path).rows[:5] for cell in row]
    headings = [cell for cell in cells if STAMP.fullmatch(cell) or SAVED.fullmatch(cell)]
    is_in_place = last and last.resolve() == path.resolve()
    is_last_file = is_in_place and headings == state.get("marks headings", headings)
    if last and "marks" in state and not is_last_file:
        own_stamp = next(filter(STAMP.fullmatch, headings), None)
        _refuse_outdated(path, own_stamp, state["marks"], policy)
    state["marks headings"] = headings
    _refuse_rescaled_overrides(path, state.get("grades", {}), policy)


def _refuse_outdated(path: Path, own_stamp: str | None, earlier: InForce, policy: Policy) -> None:
    """Refuse a new file that would undo marks which were applied after it was begun."""
    if own_stamp is None or own_stamp == stamp(earlier):
        return
    for name, column in _undone(earlier, in_force(policy)):
        raise InputError(
            path,
            f"was begun before the latest marks were applied, and would undo the {column} of "
            f"{quoted(name)}. Reload the report, which keeps what you typed, and save again; "
            f"or delete the heading {quoted(own_stamp)} to use the file as it is",
        )


def _undone(earlier: InForce, now: InForce) -> Iterator[tuple[str, str]]:
    for kind, rows in earlier.items():
        for name, cells in rows.items():
            for column, text in cells.items():
                if text and now[kind].get(name, {}).get(column) != text:
                    yield name, column


def _refuse_rescaled_overrides(path: Path, earlier: Mapping[str, Basis], policy: Policy) -> None:
    """The scale grows with the first mark for a manual item, and an override may predate that."""
    for student, row in policy.adjustments.items():
        basis, override = earlier.get(student, {}), row.numbers.get("override")
        is_unchanged = override and override == Decimal(basis.get("marks", {}).get("override", 0))
        if override and is_unchanged and policy.manual and basis.get("manual") is False:
            given = points(override)
            was, now = points(policy.rubric.max_score), points(policy.total)
            problem = f"override is {given}, which was out of {was} and would now be out of {now}"
            raise InputError(path, f"{problem}; write {given}/{was} or {given}/{now}", row.line)


def record(
    state: dict[str, Any], grades: list[Grade], works: Mapping[str, str], policy: Policy
) -> list[str]:
    """Note the marks in force in the store's state, and return the notices about them."""
    state["marks"] = in_force(policy)
    state["marked work"] = _marked_work(state.get("marked work", {}), works, policy)
    return list(_notices(grades, state["marked work"], works, policy))


def _marked_work(earlier: Mapping[str, Any], works: Mapping[str, str], policy: Policy) -> Any:
    """Return, for each student with a hand mark, that mark and the work that it was given to."""
    marked = {}
    for student in filter(policy.settles, works):
        cells = mark_cells(policy.adjustments[student])
        mark = cells.get("override") or cells["code"]
        is_same_mark = student in earlier and earlier[student]["mark"] == mark
        marked[student] = (
            earlier[student] if is_same_mark else {"mark": mark, "work": works[student]}
        )
    return marked


def _notices(
    grades: list[Grade], marked: Mapping[str, Any], works: Mapping[str, str], policy: Policy
) -> Iterator[str]:
    """Say which hand marks and prices may no longer do what was meant."""
    for student, given in marked.items():
        if given["work"] != works[student]:
            yield (
                f"The work of {student} has changed since it was marked {given['mark']} by hand. "
                "That mark stands until you change or remove it."
            )
    groups = {group for grade in grades for group in grade.code.groups}
    for name, price in policy.prices.items():
        if GROUP.fullmatch(name) and name not in groups:
            yield (
                f"Nobody is in the group {price.name or name} now, so its price is not used. "
                "If the cases have changed, price the new group."
            )
