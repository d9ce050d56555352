"""How a course's table is typed: its header, quotes, spacing and line ends.

A program that reads the course's own file must be able to read a case, so a case copies them all.
"""

import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from nbexact.assignment.named_columns import Table
from nbexact.errors import InputError
from nbexact.files import as_text, is_workbook, read_bytes
from nbexact.grid import unquoted

SAMPLE_ROWS = 1000
_QUOTED = r""""(?:[^"]|"")*"|'(?:[^'\\]|\\.)*\'"""
_UNWRITABLE = "cases cannot copy this file's layout; save it as plain CSV, with one line a row"


class LineEnds(NamedTuple):
    newline: str = "\n"
    ending: str = "\n"
    """After the last line."""

    @classmethod
    def of(cls, text: str) -> LineEnds:
        newline = "\r\n" if "\r\n" in text else "\n"
        return cls(newline, newline if text.endswith(("\n", "\r")) else "")

    def join(self, lines: Sequence[str]) -> str:
        return self.newline.join(lines) + self.ending


class Layout(NamedTuple):
    preamble: str = ""
    """All that stands above the first row."""
    ends: LineEnds = LineEnds()
    joiner: str = ","
    indent: str = ""
    trail: str = ""
    row_name: str = ""
    """A pattern for the number that pandas and R put before each row."""
    left_out: Sequence[str] = ()
    """In sparse ARFF, the value of each column that is not written."""

    def text(self, rows: Sequence[Sequence[str]]) -> str:
        """Write rows whose cells have their quotes already."""
        lines = [self._line(number, cells) for number, cells in enumerate(rows, 1)]
        return self.preamble + self.ends.join(lines)

    def _line(self, number: int, cells: Sequence[str]) -> str:
        if self.left_out:
            places = (n for n, cell in enumerate(cells) if unquoted(cell) != self.left_out[n])
            return "{" + ",".join(f"{n} {cells[n]}" for n in places) + "}"
        if self.row_name:
            cells = [self.row_name.format(number), *cells]
        return self.indent + self.joiner.join(cells) + self.trail


def read_layout(table: Table) -> tuple[Layout, list[list[str]]]:
    """Return a table's layout, and the cells of its first rows as they were typed."""
    content = read_bytes(str(table.path))
    if is_workbook(content):
        raise InputError(table.path, "cases are written as text; expected this workbook as CSV")
    text = as_text(content, table.path)
    lines = list(io.StringIO(text, newline=""))
    mark = "\ufeff" if content.startswith(BOM_UTF8) else ""
    layout = Layout(mark + "".join(lines[: table.lines[0] - 1]), LineEnds.of(text))
    rows = [lines[number - 1].rstrip("\r\n") for number in table.lines[:SAMPLE_ROWS]]
    if table.attributes and rows[0].lstrip().startswith("{"):
        defaults = [own.values[0] if own.values else "0" for own in table.attributes]
        return layout._replace(left_out=defaults), []

    is_spaced = table.separator == " " or (bool(table.attributes) and "," not in rows[0])
    split = _spaced_cells if is_spaced else _splitter(table.separator)
    first, width = split(rows[0]), len(table.names)
    if is_spaced:
        gaps = Counter(re.findall(r"(?<=\S)\s+(?=\S)", rows[0]))
        indent = rows[0].removesuffix(rows[0].lstrip())
        layout = layout._replace(joiner=max(gaps, key=gaps.__getitem__, default=" "), indent=indent)
    else:
        has_space = len(first) > 1 and first[1].startswith(" ")
        joiner = f"{table.separator} " if has_space else table.separator
        layout = layout._replace(joiner=joiner)

    values = [_letters(column[0]) for column in table.columns]
    found = list(map(_letters, first))
    has_row_name = found[:width] != values or any(found[width:])
    start = 1 if has_row_name else 0
    if found[start : start + width] != values:
        raise InputError(table.path, _UNWRITABLE, table.lines[0])
    if has_row_name:
        layout = layout._replace(row_name='"{}"' if '"' in first[0] else "{}")
    trail = table.separator * (len(first) - start - width)
    if is_spaced:
        trail = rows[0].removeprefix(rows[0].rstrip())
    typed = [[cell.strip() for cell in split(row)[start : start + width]] for row in rows]
    if any(len(cells) != width for cells in typed):
        raise InputError(table.path, _UNWRITABLE)
    return layout._replace(trail=trail), typed


def _spaced_cells(line: str) -> list[str]:
    return re.findall(rf"(?:{_QUOTED})(?!\S)|\S+", line)


def _splitter(separator: str) -> Callable[[str], list[str]]:
    mark = re.escape(separator)
    return re.compile(rf"(?:^|{mark})( *(?:{_QUOTED}) *(?={mark}|$)|[^{mark}]*)").findall


def _letters(cell: str) -> str:
    """Return a cell without what quoting adds to it."""
    return re.sub(r"""["'\\]""", "", cell).strip()
