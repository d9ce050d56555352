"""The --adjust file: the marks and the decisions that people give."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Container
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from nbexact.assignment.rubric import Price, Rubric
from nbexact.errors import InputError, quoted
from nbexact.grading.names import Directory
from nbexact.grading.prices import unknown_name
from nbexact.grading.sheet import Sheet, number, plain

LABELS = {
    "student": r"(students?|canvas|sis|computing|display|net|full|user|login|participant)*"
    r"(s?id(number)?|eid|identifier|name|email(address)?)?",
    "name part": "(first|last|given|family|sur)name",
    "ignored": "section|grader|gradedby|marker|ta",
}
"""A pattern for the heading, in plain letters, of each column that holds no mark."""
MARKS = {
    "notes": "notes?|remarks?",
    "code": "code|coding|program",
    "report": "report|writeup",
    "questions": "questions?|qa",
    "extra credit": "extra(credit)?|bonus|ec",
    "late days used": "(late)?days(already|previously)?used(sofar|before)?"
    "|(used|previous|prior)latedays",
    "days late": "dayslate",
    "override": "(final|manual)?overrides?",
    "comment": "((feedback)?comments?|feedback)((to|for)student)?",
    "mistake": "mistakes?",
    "price": "prices?|deductions?",
    "group name": "groupname|called",
    "score": "final|",
}
"""The same for the other columns, once FILLER is taken out."""
FILLER = re.compile("points?|pts|scores?|marks?|grades?")
SCALE = re.compile(
    r"(.*?)(?:[\s_(\[/]+(?:(?:out[\s_]of|max|0-)[\s_]*)?(\d+)(?: ?(?:points|pts))?"
    r"|[\s(\[]*(%))[)\]]?",
    re.IGNORECASE,
)
DAYS = ("late days used", "days late")
MOST_DAYS = 365
PRICE_COLUMNS = ("mistake", "price", "group name")
GUARD = re.compile(r"\A'(?= *[-=+@])")
"""It keeps a spreadsheet from taking a cell for a formula."""


def mark_columns(rubric: Rubric) -> list[str]:
    """Return the headings for what people can give a student."""
    items = [name for name, most in rubric.manual.items() if most]
    return ["code", *items, "extra credit", *DAYS, "override", "comment"]


def scales(rubric: Rubric) -> dict[str, float]:
    """Return the columns that are marked out of some points, with those points."""
    return {"code": rubric.max_score, **rubric.manual}


def limits(column: str, rubric: Rubric) -> tuple[float, float]:
    """Return the least and the most that a column other than the override may hold."""
    if column == "extra credit":
        return -rubric.whole_score, rubric.whole_score
    return 0, scales(rubric).get(column, MOST_DAYS)


@dataclass(frozen=True)
class Adjustment:
    """One row: the cells that name the student, and the numbers that are filled in, by column."""

    who: tuple[str, ...] = ()
    line: int = 0
    numbers: dict[str, Decimal] = field(default_factory=dict)
    comment: str = ""


def read_adjustments(path: Path, rubric: Rubric) -> tuple[list[Adjustment], dict[str, Price]]:
    """Return the students' rows, and the prices from the rows that name a mistake."""
    sheet = Sheet(path)
    header, columns = _header(sheet, rubric)
    adjustments, prices = [], dict[str, Price]()
    for row in range(header + 1, len(sheet.rows)):
        if sheet.rows[row] == sheet.rows[header]:
            continue
        texts, numbers = defaultdict(list), dict[str, Decimal]()
        try:
            for column, text in enumerate(sheet.rows[row]):
                key, scale = columns.get(column, ("", ""))
                if text in ("", "-"):
                    continue
                if not key:
                    advice = f"put quotes around a cell with a {sheet.separator!r}"
                    raise ValueError(f"{quoted(text)} is under no heading; {advice}")
                if key in (*LABELS, *PRICE_COLUMNS, "comment"):
                    texts[key].append(text if key == "student" else GUARD.sub("", text))
                else:
                    numbers |= _value(key, text, scale, rubric)
            if any(texts[key] for key in PRICE_COLUMNS):
                prices |= _price(texts, numbers, rubric, prices)
                continue
        except ValueError as error:
            raise sheet.error(row, str(error)) from None
        who = tuple(filter(None, [*texts["student"], " ".join(texts["name part"])]))
        if numbers or texts["comment"]:
            if not who:
                raise sheet.error(row, "the student is missing")
            adjustments.append(Adjustment(who, sheet.lines[row], numbers, *texts["comment"]))
    return adjustments, prices


def _price(
    texts: dict[str, list[str]], numbers: dict[str, Decimal], rubric: Rubric, priced: Container[str]
) -> dict[str, Price]:
    """Read a row that prices a mistake. With no price, its cases cost what they usually do."""
    mistake, price, name, comment = ("".join(texts[key]) for key in (*PRICE_COLUMNS, "comment"))
    if not mistake or numbers or texts["student"] or texts["name part"]:
        raise ValueError("a price needs a row of its own; expected a mistake, and no student")
    if problem := unknown_name(mistake):
        raise ValueError(problem)
    if mistake in priced:
        raise ValueError(f"{quoted(mistake)} is on an earlier line too; expected one row")
    value = number(price)
    if price.lower() in ("", "none"):
        return {mistake: Price(None, name, comment)}
    if value is None or not 0 <= value <= rubric.max_score:
        raise ValueError(
            f"price is {quoted(price)}; expected a number from 0 to {rubric.max_score:g}"
        )
    return {mistake: Price(float(value), name, comment)}


def _header(sheet: Sheet, rubric: Rubric) -> tuple[int, dict[int, tuple[str, str]]]:
    """Find the headings, below any title. An unknown one may be misspelt, so it is refused."""
    row = sheet.header(lambda cell: _meaning(cell)[0] in ("student", "name part"))
    row = sheet.header(lambda cell: _meaning(cell)[0] == "mistake") if row is None else row
    expected = ", ".join(["student", *mark_columns(rubric)])
    if row is None:
        raise InputError(
            sheet.path, f"no column is headed student; expected the headings {expected}"
        )
    cells = sheet.rows[row]
    columns = {column: _meaning(cell, rubric.manual) for column, cell in enumerate(cells) if cell}
    keys = [key for key, _ in columns.values()]
    for column, (key, scale) in columns.items():
        heading = quoted(cells[column])
        if not key:
            problem = f"unknown column {heading}; expected {expected}"
            raise sheet.error(row, problem + ", or a heading that starts with # to be ignored")
        if keys.count(key) > 1 and key not in LABELS:
            raise sheet.error(row, f"two columns hold {key}; expected one")
        if key == "notes":
            if "comment" not in keys:
                problem = f"{heading} may be private, or meant for the student"
                raise sheet.error(row, f"{problem}; head it '# notes' or 'comment'")
            columns[column] = "ignored", ""
        if key == "score":
            if {"code", "override", *rubric.manual} & {*keys}:
                problem = f"{heading} may be a sum of the other columns, or the final grade"
                raise sheet.error(row, f"{problem}; head it '# total' or 'override'")
            columns[column] = "override", scale
    return row, columns


def _meaning(heading: str, items: Collection[str] = ()) -> tuple[str, str]:
    """Return the column that a heading names, if any, and the scale that it states.

    >>> _meaning("Report (40 pts)"), _meaning("override_score %"), _meaning("reprot")
    (('report', '40'), ('override', '%'), ('', ''))
    """
    if heading.startswith("#"):
        return "ignored", ""
    scaled = SCALE.fullmatch(unicodedata.normalize("NFKC", heading[:200]))
    words, scale = (scaled[1], scaled[2] or scaled[3]) if scaled else (heading, "")
    name = plain(words)
    by_letters = {plain(item): item for item in items}
    whole = plain(heading), "%" if scale == "%" else ""  # The 1 of "Question 1" is no scale.
    for text, own in whole, (name, scale), (FILLER.sub("", name), scale):
        if text in by_letters:
            return by_letters[text], own
    for patterns, text in ((LABELS, name), (MARKS, FILLER.sub("", name))):
        for key, pattern in patterns.items():
            if name and re.fullmatch(pattern, text):
                return key, scale
    return "", ""


def _value(key: str, text: str, scale: str, rubric: Rubric) -> dict[str, Decimal]:
    """Read a cell. It, or else its heading, may state a scale: 85%, 35/40, Report (40)."""
    if key in ("report", "questions") and key not in rubric.manual:
        raise ValueError(f"the rubric has no points for {key}")
    low, high = limits(key, rubric)
    digits = GUARD.sub("", text)
    if stated := re.fullmatch(r"([^/%]*)(?:/ ?(\d{1,5})|(%))", text):
        digits, scale = stated[1].strip(), stated[2] or stated[3]
    out_of = 100 if scale == "%" else int(scale or 0)
    if key in scales(rubric):
        is_wrong_scale = bool(scale) and out_of != high
    else:  # A heading such as "Bonus (5)" only tells the most that is given.
        is_wrong_scale = bool(stated) or scale == "%"
    if key == "override":
        high = 2 * out_of or rubric.whole_score
    elif is_wrong_scale:
        raise ValueError(f"{key} is given out of {out_of}; expected {low:g} to {high:g} points")
    value = number(digits)
    if value is None or not low <= float(value) <= high or (key in DAYS and value % 1):
        kind = "whole number" if key in DAYS else "number"
        raise ValueError(f"{key} is {quoted(text)}; expected a {kind} from {low:g} to {high:g}")
    return {"override share": value / out_of} if key == "override" and out_of else {key: value}


def match(
    path: Path, adjustments: list[Adjustment], directory: Directory
) -> tuple[dict[str, Adjustment], list[str]]:
    """Give each row to the one student whom all its cells name, and say which rows name nobody."""
    matched: dict[str, Adjustment] = {}
    notices = []
    for row in adjustments:
        who = ", ".join(map(quoted, row.who))
        if not (named := [*filter(None, map(directory.find, row.who))]):
            notices.append(f"{path}:{row.line}: {who} matches no student, so the row is not used.")
        elif len(found := set.intersection(*named)) != 1:
            rivals = " or ".join(sorted(found or set.union(*named)))
            raise InputError(path, f"{who} could be {rivals}; give the id alone", row.line)
        elif (first := matched.setdefault(found.pop(), row)) is not row:
            problem = f"{who} is also on line {first.line}; expected one row"
            raise InputError(path, problem, row.line)
    return matched, notices
