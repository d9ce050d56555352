"""A CSV file that is read cell by cell and written back with everything else as it was."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from nbexact.errors import InputError, printable
from nbexact.grid import parse_grid

MAX_BYTES = 100_000_000


class Sheet:
    def __init__(self, path: Path, shown: str = "") -> None:
        """Read a file. Messages call it `shown`, if it is a copy of one in an archive."""
        if path.stat().st_size > MAX_BYTES:
            raise InputError(path, f"larger than the limit of {MAX_BYTES:,} bytes")
        self.path = shown or path
        content = path.read_bytes()
        self._grid = grid = parse_grid(content, self.path, strict=True)
        self.separator = grid.separator
        self.lines = grid.lines
        """The line on which each row starts."""
        self.rows = [[cell.strip() for cell in cells] for cells in grid.rows]
        lines = list(io.StringIO(grid.text, newline=""))
        spans = pairwise([*grid.lines, len(lines) + 1])
        self._texts = ["".join(lines[start - 1 : end - 1]) for start, end in spans]
        # It is written in UTF-8, with a mark unless it was plain UTF-8 already.
        self._mark = "" if content == grid.text.encode() else "\ufeff"

    def header(self, is_heading: Callable[[str], bool]) -> int | None:
        return self._grid.header(is_heading)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(self.path, problem, self.lines[row])

    def column(self, row: int, *names: str) -> int | None:
        """Return where the row has the first of these names, however it is spelt."""
        cells = [plain(cell) for cell in self.rows[row]]
        for name in map(plain, names):
            if name in cells:
                return cells.index(name)
        return None

    def cell(self, row: int, column: int | None) -> str:
        cells = self.rows[row]
        return cells[column] if column is not None and column < len(cells) else ""

    def change(self, row: int, column: int, value: str) -> None:
        old = self._texts[row]
        cells = next(csv.reader(io.StringIO(old, newline=""), delimiter=self.separator))
        cells += [""] * (column + 1 - len(cells))
        cells[column] = value
        ending = old[len(old.rstrip("\r\n")) :]
        self._texts[row] = _joined([cells], self.separator).removesuffix("\r\n") + ending

    def text(self) -> str:
        return self._mark + "".join(self._texts)


def _joined(rows: Iterable[Sequence[str]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def table(rows: Iterable[Sequence[str]]) -> str:
    r"""Return a new CSV file in which no spreadsheet will take a cell for a formula.

    >>> table([["=1+1", "O'Neil, A", "7.5"]])
    '\'=1+1,"O\'Neil, A",7.5\r\n'
    """
    safe = ([re.sub(r"^(?= *[-=+@])", "'", printable(cell)) for cell in row] for row in rows)
    return _joined(safe, ",")


@lru_cache(maxsize=10_000)
def plain(text: str) -> str:
    """Reduce a heading or a name to its letters and digits, without case or accents.

    >>> plain(" Zoë O'Neil_2"), plain("Łukasz Sørbæk")
    ('zoeoneil2', 'lukaszsorbaek')
    """
    letters = filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold())
    return "".join(letter if letter.isascii() else _unaccented(letter) for letter in letters)


def _unaccented(letter: str) -> str:
    """Unicode does not decompose a stroke or a ligature, but the letter's name spells it out."""
    name = unicodedata.name(letter, "")
    if name.startswith("MODIFIER LETTER"):  # Such as the apostrophe in Hawaiian names.
        return ""
    base = re.fullmatch(r"LATIN SMALL (?:LETTER|LIGATURE) (?:DOTLESS )?(\w\w?)(?: WITH .*)?", name)
    return base[1].lower() if base else {"þ": "th", "ð": "d"}.get(letter, letter)


def number(text: str) -> Decimal | None:
    """Read points with either decimal mark. No grade is large enough to group its thousands.

    >>> number("37,5"), number("n/a")
    (Decimal('37.5'), None)
    """
    text = unicodedata.normalize("NFKC", text).replace(",", ".").replace("−", "-")
    spelling = r"[-+]?(\d{1,6}(\.\d*)?|\.\d+)([Ee][-+]?0?\d)?"
    return Decimal(text) if re.fullmatch(spelling, text) else None


def whole_number(text: str) -> str:
    """Undo what a spreadsheet does to an id that it takes for a number.

    >>> whole_number("004107"), whole_number("4,000"), whole_number("4107.0"), whole_number("ab1")
    ('4107', '4000', '4107', 'ab1')
    """
    match = re.fullmatch(r"(\d{1,3}(?:[,.\s]\d{3})+|\d+)(?:[.,]00?)?", text)
    return re.sub(r"\D|^0+(?=\d)", "", match[1]) if match else text


def points(value: float | Decimal | None) -> str:
    """Write points with no needless digits, and nothing for no score.

    >>> points(100.0), points(37.5), points(None)
    ('100', '37.5', '')
    """
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")
