"""The one reader of tabular files: delimited text, workbooks and ARFF become rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from nbexact.errors import InputError, quoted
from nbexact.files import (
    MAX_LINE,
    SEPARATORS,
    StrPath,
    as_text,
    check_unpacked_size,
    is_workbook,
    read_bytes,
    with_line_feeds,
)

MAX_TITLES = 50
SAMPLE_LINES = 50
ARFF = re.compile(r"(?:\s|%[^\r\n]*[\r\n])*@(?:relation|attribute)\s", re.IGNORECASE)
_NEVER_CLOSED = "a quote is never closed; expected a matching one"
_ARFF_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,{}'"][^\s,{}]*"""
_ARFF_CELL = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,][^,]*""")
_ARFF_NUMBERS = ("numeric", "real", "integer")


class Attribute(NamedTuple):
    """A column that ARFF declares."""

    name: str
    values: list[str] | None
    is_numeric: bool


class Grid(NamedTuple):
    path: object
    rows: list[list[str]]
    """Every row, empty ones too. A cell may have spaces round it."""
    lines: Sequence[int]
    """The line on which each row starts."""
    text: str
    """The rows as delimited text, with the line ends that they had."""
    separator: str = ","
    attributes: Sequence[Attribute] = ()
    """If there are any, the first row holds their names."""

    def header(self, is_heading: Callable[[str], bool]) -> int | None:
        """Return the first row to hold such a heading.

        A row of one cell may be just a title, so it is chosen only if no wider row has one.
        """
        filled = (index for index, row in enumerate(self.rows) if any(map(str.strip, row)))
        first_lone = None
        for index in islice(filled, MAX_TITLES):
            cells = [cell.strip() for cell in self.rows[index] if cell.strip()]
            if not any(map(is_heading, cells)):
                continue
            if len(cells) > 1:
                return index
            if first_lone is None:
                first_lone = index
        return first_lone

    def error(self, row: int, problem: str) -> InputError:
        return InputError(self.path, problem, self.lines[row])


def read_grid(path: StrPath, spaces: bool = False) -> Grid:
    return parse_grid(read_bytes(path), path, spaces)


def parse_grid(content: bytes, path: object, spaces: bool = False, strict: bool = False) -> Grid:
    """`spaces` lets white space separate cells. `strict` refuses text after a closing quote."""
    csv.field_size_limit(MAX_LINE)  # A worksheet holds whole essays as online text.
    text = _workbook_text(content, path) if is_workbook(content) else as_text(content, path)
    if ARFF.match(text):
        return _arff(with_line_feeds(text), path)
    lines = list(io.StringIO(text, newline=""))
    if _are_quoted_whole(lines):
        lines = [re.sub(r'^"(.*)"(\s*)$', r"\1\2", line).replace('""', '"') for line in lines]
        text = "".join(lines)
    sample = list(islice(filter(str.strip, lines), SAMPLE_LINES))
    separator = max(SEPARATORS, key=partial(_merit, sample))
    if spaces and _has_spaces_between(sample, _fit(sample, separator)[0]):
        lines, separator = [" ".join(line.split()) + "\n" for line in lines], " "
    quote = "'" if _has_single_quotes(text, separator) else '"'
    if quote not in text:  # The usual large file, for which this is twice as quick.
        rows = [line.rstrip("\r\n").split(separator) for line in lines]
        return Grid(path, rows, range(1, len(rows) + 1), text, separator)
    return Grid(path, *_quoted_rows(lines, path, separator, quote, strict), text, separator)


def _merit(sample: list[str], separator: str) -> tuple[int, bool, int]:
    """Rank a separator by the lines that it splits alike, and then by the cells that it gives.

    Where a semicolon or a tab splits as many lines as a comma, the commas are decimal marks.
    """
    count, width = _fit(sample, separator)
    is_padding = all(f",{separator}" in line or f"{separator}," in line for line in sample)
    beats_comma = count > 0 and separator in ";\t" and not is_padding
    return count, beats_comma, width


def _fit(sample: list[str], separator: str) -> tuple[int, int]:
    """Return how many lines split alike, and into how many cells.

    The true separator splits most lines alike; a title or a decimal comma splits a few.
    """
    try:
        widths = Counter(map(len, csv.reader(sample, delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return 0, 0
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))


def _has_spaces_between(sample: list[str], split_otherwise: int) -> bool:
    """Whether white space separates the cells. The best separator fits `split_otherwise` lines.

    Two columns need every line to split alike, as they may be one column of two-word values.
    """
    count, width = _fit([" ".join(line.split()) for line in sample], " ")
    needed = len(sample) if width == 2 else len(sample) / 2
    return 2 * split_otherwise < len(sample) and count >= needed


def _are_quoted_whole(lines: list[str]) -> bool:
    """Whether each line is one quoted cell, as Excel saves a CSV that it read as one column."""
    filled = list(islice(filter(None, map(str.strip, lines)), SAMPLE_LINES))
    is_one_cell = re.compile(r'"(?:[^"]|"")*"').fullmatch
    if not filled or not all(map(is_one_cell, filled)):
        return False
    return any(all(separator in line for line in filled) for separator in SEPARATORS)


def _has_single_quotes(text: str, separator: str) -> bool:
    """Whether apostrophes only ever stand round whole cells, as Weka writes them."""
    if "'" not in text or '"' in text:
        return False
    edge = re.escape(separator)
    cell = rf"(?:^|(?<={edge})) *'[^'\r\n]*' *(?={edge}|\r|$)"
    return "'" not in re.sub(cell, "", text, flags=re.MULTILINE)


def _quoted_rows(
    lines: list[str], path: object, separator: str, quote: str, strict: bool
) -> tuple[list[list[str]], list[int]]:
    # Two blank lines at the end stay a row of their own unless an open quote swallows them.
    padded = [*lines, "\n", "\n"]
    reader = csv.reader(
        padded, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )
    rows, starts = [], [1]
    try:
        for cells in reader:
            rows.append(cells)
            starts.append(reader.line_num + 1)
    except csv.Error:
        if reader.line_num == len(padded):
            raise InputError(path, _NEVER_CLOSED, starts[-1]) from None
        problem = f"a quote is not closed where its cell ends, or a cell is over {MAX_LINE:,} long"
        raise InputError(path, problem, starts[-1]) from None
    if rows[-1]:
        raise InputError(path, _NEVER_CLOSED, starts[-2])
    return rows[:-2], starts[:-3]


def _workbook_text(content: bytes, path: object) -> str:
    """Return the first sheet that holds anything, as CSV."""
    import zipfile

    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            check_unpacked_size(zipfile.ZipFile(io.BytesIO(content)), path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        )
        sheet = next((sheet for sheet in sheets if sheet.height), None)
        rows = sheet.to_python(skip_empty_area=False) if sheet else []
    except CalamineError, zipfile.BadZipFile:
        raise InputError(path, "cannot be read as a workbook; expected one, or a CSV") from None
    text = io.StringIO()
    csv.writer(text).writerows([_cell_text(cell) for cell in row] for row in rows)
    return text.getvalue()


def _cell_text(cell: object) -> str:
    """A number is written to 15 digits, which is all that a spreadsheet keeps."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _arff(text: str, path: object) -> Grid:
    attributes: list[Attribute] = []
    rows, lines, in_data = [], [1], False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("%"):
            continue
        if in_data:
            rows.append(_arff_row(line, attributes, path, number))
            lines.append(number)
        elif line.lower().startswith("@attribute"):
            attributes.append(_attribute(line, path, number))
        elif line.lower().startswith("@data"):
            in_data = True
        elif not line.lower().startswith("@relation"):
            raise InputError(path, f"found {quoted(line)}; expected @attribute or @data", number)
    if not in_data or not attributes:
        raise InputError(path, "expected lines of @attribute, and then @data")
    return Grid(path, [[a.name for a in attributes], *rows], lines, text, ",", attributes)


def _attribute(line: str, path: object, number: int) -> Attribute:
    parts = re.fullmatch(
        rf"@attribute\s+({_ARFF_WORD})\s*(?:\{{(.*)\}}|(\w+).*?)\s*(?:%.*)?", line, re.I
    )
    if not parts:
        raise InputError(path, "expected @attribute, a name, and a type or {values}", number)
    name, values, kind = parts.groups()
    is_numeric = (kind or "").lower() in _ARFF_NUMBERS
    return Attribute(unquoted(name), None if kind else _arff_cells(values), is_numeric)


def _arff_row(line: str, attributes: list[Attribute], path: object, number: int) -> list[str]:
    if not line.startswith("{"):
        if line.endswith("}"):
            raise InputError(path, "a row with a weight; expected rows that count once", number)
        cells = _arff_cells(line)
        is_spaced = len(cells) == 1 and len(attributes) > 1
        if is_spaced:
            return [unquoted(word) for word in re.findall(_ARFF_WORD, line)]
        return cells
    # A sparse row gives only the cells that differ from the first value, or from 0.
    cells = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    for index, value in re.findall(rf"(\d{{1,9}})\s+({_ARFF_WORD})", line):
        if int(index) >= len(cells):
            raise InputError(path, f"index {index}; expected one below {len(cells)}", number)
        cells[int(index)] = unquoted(value)
    return cells


def _arff_cells(text: str) -> list[str]:
    if not re.search("""['"%]""", text):
        return [cell.strip() for cell in text.split(",")]
    without_comment = re.sub(r"""\s%[^'"]*$""", "", text)
    return [unquoted(cell.strip()) for cell in _ARFF_CELL.findall(without_comment)]


def unquoted(word: str) -> str:
    is_quoted = len(word) > 1 and word[0] == word[-1] and word[0] in "'\""
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if is_quoted else word
