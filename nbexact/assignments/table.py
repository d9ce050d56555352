"""Any small table of categories: a CSV with a header, one of whose columns is the class."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest

from nbexact.assignments.categorical import UNKNOWN, Classifier, Counts
from nbexact.assignments.conventions import CONVENTIONS
from nbexact.errors import InputError, LimitError, UndefinedError, quoted
from nbexact.files import Row, StrPath, read_rows

UNKNOWN_SPELLINGS = {"", "?", "na"}
MAX_TITLES = 20
SHORT_WORDS = {"y", "n", "no"}
BLANK = re.compile(",*(:?-{3,}:?(,+|$))*")
"""An empty row, or the rule under a Markdown header."""
MAX_PARAMETERS = 10_000_000


class Table:
    """The training table. Names and values are matched in any letter case."""

    def __init__(self, path: StrPath, target: str, convention: str = "plain") -> None:
        self.convention = convention
        header, rows = _read(path, [target])
        position = [name.casefold() for name in header].index(target.strip().casefold())
        if not rows:
            raise InputError(path, "a header and no rows; expected training rows below it")
        self._spellings = [_spellings(path, name, rows, i) for i, name in enumerate(header)]
        classes = list(self._spellings.pop(position).values())
        self.target, self.features = header.pop(position), header
        if len(classes) * sum(map(len, self._spellings)) > MAX_PARAMETERS:
            raise LimitError(f"{path}: classes times values is over {MAX_PARAMETERS:,}")

        groups: dict[str, list[list[str]]] = {name: [] for name in classes}
        for line, cells in rows:
            if (label := cells.pop(position)) not in groups:
                raise InputError(path, f"{quoted(self.target)} is unknown; expected a class", line)
            groups[label].append(cells)
        matches = [
            [
                {value: seen[value] for value in spellings.values()}
                for seen, spellings in zip(
                    map(Counter, zip(*group, strict=True)), self._spellings, strict=True
                )
            ]
            for group in groups.values()
        ]
        counts = Counts(classes, header, [len(group) for group in groups.values()], matches)
        self.classifier = Classifier(counts, CONVENTIONS[convention].rules)

    def given(self, texts: Sequence[str]) -> list[str]:
        """Return the row that `a=1,b=1` stands for. Other columns are unknown."""
        lines = "\n".join(texts).splitlines()
        pairs = [part.partition("=") for parts in csv.reader(lines) for part in parts]
        pairs = [pair for pair in pairs if "".join(pair).strip()]
        names, values = ([pair[i].strip() for pair in pairs] for i in (0, 2))
        known, folded = [*map(str.casefold, self.features)], [*map(str.casefold, names)]
        for name, equals, _ in pairs:
            if not equals or (key := name.strip().casefold()) not in known:
                wanted = f"COLUMN=VALUE, with a column of {_listed(self.features)}"
                raise InputError("--given", f"found {quoted(name)}; expected {wanted}")
            if folded.count(key) > 1:
                raise InputError("--given", f"{quoted(name)} is given twice; expected it once")
        return self._row(dict(zip(folded, values, strict=True)))

    def test_rows(self, path: StrPath) -> list[Row]:
        """Read a table with some or all of the columns, in any order. Its classes are ignored."""
        header, rows = _read(path, self.features)
        names = [*map(str.casefold, header)]
        absent = [name for name in self.features if name.casefold() not in names]
        known = {name.casefold() for name in [self.target, *self.features]}
        if absent and (strange := [name for name in header if name.casefold() not in known]):
            problem = f"no column {quoted(strange[0])} in training; expected {_listed(absent)}"
            raise InputError(path, problem)
        return [(line, self._row(dict(zip(names, cells, strict=True)))) for line, cells in rows]

    def _row(self, cells: dict[str, str]) -> list[str]:
        values = (cells.get(name.casefold(), UNKNOWN) for name in self.features)
        return [
            UNKNOWN if (key := _key(value)) in UNKNOWN_SPELLINGS else known.get(key, value)
            for value, known in zip(values, self._spellings, strict=True)
        ]

    def unseen(self, row: Sequence[str]) -> list[str]:
        return [
            f"{quoted(name)} is never {quoted(value)} in training"
            for name, value, known in zip(self.features, row, self._spellings, strict=True)
            if value != UNKNOWN and _key(value) not in known
        ]

    @contextmanager
    def answering(self, row: Sequence[str], source: object, line: int | None) -> Iterator[None]:
        """Say where a row is, and what to do, if the convention has no answer for it."""
        try:
            if CONVENTIONS[self.convention].refuses_unseen and self.unseen(row):
                raise UndefinedError(f"{self.convention} refuses a new value")
            yield
        except UndefinedError as error:
            cause = "".join(f" ({reason})" for reason in self.unseen(row)[:1])
            problem = f"{error}{cause}; --convention laplace smooths zero counts"
            raise InputError(source, problem, line) from None


def _key(value: str) -> str:
    """Return what two spellings of one value share. pandas writes 1 as 1.0 beside an empty cell."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", value) if value.endswith(".0") else value.casefold()


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:8])) + ", ..." * (len(names) > 8)


def _read(path: StrPath, wanted: Sequence[str]) -> tuple[list[str], list[Row]]:
    """Return the header and the rows below it.

    The header is the first row to name a wanted column, though a lone cell may be just a title.
    """
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in read_rows(path)[0]]
    rows = [(line, cells) for line, cells in rows if not BLANK.fullmatch(",".join(cells))]
    keys = {name.strip().casefold() for name in wanted} - {""}
    naming = [
        i for i, (_, cells) in enumerate(rows[:MAX_TITLES]) if keys & {*map(str.casefold, cells)}
    ]
    start = min(naming, key=lambda i: sum(map(bool, rows[i][1])) == 1, default=None)
    if start is None:
        found = f"found {_listed(rows[0][1])}" if rows else "the file is empty"
        raise InputError(path, f"{found}; expected a header with {_listed(wanted)}")
    first, header = rows[start]
    body = [(line, cells) for line, cells in rows[start:] if cells != header]
    for name, times in Counter(name.casefold() for name in header if name).items():
        if times > 1:
            raise InputError(path, f"two columns are {quoted(name)}; expected one", first)
    named = [position for position, name in enumerate(header) if name]
    for line, cells in body:
        # A first column with no name holds the row names that pandas and R write.
        strays = [c for name, c in zip_longest(header[1:], cells[1:]) if c and not name]
        if len(cells) <= named[-1] or strays:
            found = f"{quoted(strays[0])} is in no column" if strays else f"{len(cells)} cells"
            raise InputError(path, f"{found}; expected {len(named)} cells, as in the header", line)
    return [header[i] for i in named], [(line, [cells[i] for i in named]) for line, cells in body]


def _spellings(path: StrPath, name: str, rows: Sequence[Row], position: int) -> dict[str, str]:
    """Return a column's values in the order met, by their spelling in lower case.

    High and HIGH are one value, and its cells are rewritten alike. Aa and aa may well be two.
    """
    values: dict[str, str] = {}
    for line, cells in rows:
        key = _key(value := cells[position])
        if key in UNKNOWN_SPELLINGS or (first := values.setdefault(key, value)) == value:
            continue
        word = len(key) > 2 or key in SHORT_WORDS
        usual = {first, value} <= {key, key.upper(), key.title(), key.capitalize()}
        if key != key.upper() and not (word and usual):
            both = f"{quoted(name)} has both {quoted(first)} and {quoted(value)}"
            wanted = "one letter case for one value, or names that differ by more than case"
            raise InputError(path, f"{both}; expected {wanted}", line)
        cells[position] = first
    return values
