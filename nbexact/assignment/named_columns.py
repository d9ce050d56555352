"""A grid's header and body, as named columns."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from nbexact.assignment.classes import key_of, listed, tidy
from nbexact.assignment.column_cells import Texts
from nbexact.assignment.numbers import non_numbers
from nbexact.errors import InputError, quoted
from nbexact.files import StrPath, read_bytes
from nbexact.grid import SAMPLE_LINES, Attribute, Grid, parse_grid

LARGE_BYTES = 1 << 20
_RULE = re.compile(r"[ ,]*(:?-{3,}:?([ ,]+|$))+|sep=.?|#TYPE .*")
"""The rule under a header in Markdown or PowerShell, or a line that tells a program how to read."""
_TOTALS = {"total", "totals", "grand total", "sum", "count", "average", "mean"}


class Table(NamedTuple):
    path: object
    names: list[str]
    """Without a header, they are the columns' numbers from 1."""
    columns: list[Texts]
    lines: Sequence[int]
    attributes: Sequence[Attribute] = ()
    separator: str = ","

    def find(self, column: str | int) -> int | None:
        """Return the index of the column with that name, or that number from 1 or from -1."""
        keys = [key_of(name) for name in self.names]
        if isinstance(column, str):
            if key_of(column) in keys:
                return keys.index(key_of(column))
            if not re.fullmatch(r"-?[1-9]\d{0,8}", column):
                return None
        number = int(column)
        if abs(number) > len(keys):
            return None
        return number - 1 if number > 0 else number + len(keys)

    def has_data_for_header(self) -> bool:
        """Whether most of the names are numbers, or are among their column's values."""
        alike = (
            not non_numbers([name]) or key_of(name) in map(key_of, column.coded[1])
            for name, column in zip(self.names, self.columns, strict=True)
        )
        return 2 * sum(alike) > len(self.names)


def read_table(path: StrPath, has_header: bool, wanted: Sequence[str], spaces: bool) -> Table:
    content = read_bytes(path)
    if len(content) > LARGE_BYTES:
        with suppress(InputError):  # The whole file gives the right message.
            head_end = content.rfind(b"\n", 0, LARGE_BYTES // 8) + 1
            head = parse_grid(content[:head_end], path, spaces)
            if table := _continued(table_of(head, has_header, wanted), head, content):
                return table
    return table_of(parse_grid(content, path, spaces), has_header, wanted)


def _continued(head: Table, grid: Grid, content: bytes) -> Table | None:
    """Extend the start of a large file to its end, if all the rest is plain rows."""
    from nbexact.assignment.large_columns import plain_columns

    if head.attributes or not head.lines or len(grid.rows[-1]) != len(head.names):
        return None
    first = head.lines[0]
    *above, body = content.removeprefix(BOM_UTF8).split(b"\n", first - 1)
    repeats_header = any(line.strip() and line in body for line in above)
    if repeats_header:
        return None
    columns = plain_columns(body, grid.separator, len(head.names))
    if not columns or list(islice(columns[0], len(head.lines))) != list(head.columns[0]):
        return None
    table = head._replace(columns=columns, lines=range(first, first + len(columns[0])))
    _check_last_row(table)
    return table


def table_of(grid: Grid, has_header: bool, wanted: Sequence[str] = ()) -> Table:
    """The header is the first row to name a wanted column, or with none, the first full row."""
    filled = [row for row, cells in enumerate(grid.rows) if any(map(str.strip, cells))]
    rules = {row for row in filled[:SAMPLE_LINES] if _RULE.fullmatch(",".join(grid.rows[row]))}
    if rules:
        filled = [row for row in filled if row not in rules]
    if not filled:
        raise InputError(grid.path, "the file is empty; expected a table")
    if has_header or grid.attributes:
        start = _header_row(grid, filled, wanted)
        header = grid.rows[start]
        filled = [row for row in filled if row > start and grid.rows[row] != header]
        names = [tidy(cell) for cell in header]
        if _has_row_names(grid, filled, len(names)):
            names = ["", *names]
    else:
        start, names = filled[0], _numbered(grid, filled)
    for name, times in Counter(name.casefold() for name in names if name).items():
        if times > 1:
            raise grid.error(start, f"two columns are {quoted(name)}; expected one")

    named = [position for position, name in enumerate(names) if name]
    rows = [grid.rows[row] for row in filled]
    if len(named) < len(names) or set(map(len, rows)) - {len(names)}:
        for row in filled:
            _check_width(grid, row, names, named, "the header" if has_header else "most rows")
    columns = list(zip(*rows, strict=False)) or [()] * len(names)
    lines = [grid.lines[row] for row in filled]
    table = Table(grid.path, [names[i] for i in named], [Texts(columns[i]) for i in named], lines)
    _check_last_row(table)
    return table._replace(attributes=grid.attributes, separator=grid.separator)


def _header_row(grid: Grid, filled: list[int], wanted: Sequence[str]) -> int:
    if grid.attributes:
        return 0
    headings = wanted or grid.rows[_first_full_row(grid, filled)]
    keys = {key_of(heading) for heading in headings} - {""}
    start = grid.header(lambda cell: key_of(cell) in keys)
    if start is None:
        found = listed([cell.strip() for cell in grid.rows[filled[0]]])
        raise InputError(grid.path, f"found {found}; expected a header with {listed(wanted)}")
    return start


def _first_full_row(grid: Grid, filled: list[int]) -> int:
    """Pass over titles: return the first row with at most one cell fewer than most rows have."""
    sample = filled[:SAMPLE_LINES]
    widths = Counter(_width(grid.rows[row]) for row in sample)
    usual = max(widths, key=lambda width: (widths[width], width))
    least = usual - 1 if usual > 2 else usual
    for row in sample:
        if sum(1 for cell in grid.rows[row] if cell.strip()) >= least:
            return row
    return filled[0]


def _width(cells: Sequence[str]) -> int:
    """Count the cells from the first filled one to the last."""
    filled = [position for position, cell in enumerate(cells) if cell.strip()]
    return filled[-1] - filled[0] + 1


def _numbered(grid: Grid, filled: list[int]) -> list[str]:
    """Number the columns, but for a last one that is always empty, from a trailing separator."""
    widths = Counter(len(grid.rows[row]) for row in islice(filled, SAMPLE_LINES))
    [(width, _)] = widths.most_common(1)
    while width > 1 and not any("".join(grid.rows[row][width - 1 :]).strip() for row in filled):
        width -= 1
    return [str(number) for number in range(1, width + 1)]


def _check_width(grid: Grid, row: int, names: list[str], named: list[int], source: str) -> None:
    """A first column with no name holds the row names that pandas and R write."""
    cells = grid.rows[row]
    unnamed = [cell for i, cell in enumerate(cells) if i and (i >= len(names) or not names[i])]
    strays = [cell.strip() for cell in unnamed if cell.strip()]
    if len(cells) <= named[-1] or strays:
        found = f"{quoted(strays[0])} is in no column" if strays else f"{len(cells)} cells"
        raise grid.error(row, f"{found}; expected {len(named)} cells, as in {source}")


def _check_last_row(table: Table) -> None:
    """Refuse a last row that looks like a spreadsheet's totals."""
    cells = [column[-1].strip() for column in table.columns if len(column) > 1]
    if not any(cells):
        return
    word, *others = filter(None, cells)
    if key_of(word).rstrip(":") in _TOTALS and not non_numbers(others):
        column = table.columns[cells.index(word)]
        if column.count(column[-1]) == 1:
            problem = f"the row {quoted(word)} looks like a total; expected only data"
            raise InputError(table.path, problem, table.lines[-1])


def _has_row_names(grid: Grid, filled: list[int], width: int) -> bool:
    """R's write.table gives each row a name, and the header no cell for it."""
    rows = [grid.rows[row] for row in filled]
    if not rows or any(len(cells) != width + 1 for cells in rows) or not rows[0][-1].strip():
        return False
    names = {cells[0] for cells in rows}
    return len(names) == len(rows) and grid.text.startswith('"') and not grid.attributes
