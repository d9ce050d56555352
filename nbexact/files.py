"""Text and delimited files, as editors and spreadsheets save them."""

import os
from collections.abc import Iterator
from itertools import islice

from nbexact.errors import InputError

StrPath = str | os.PathLike[str]
Row = tuple[int, list[str]]
"""A line number and the cells of the row that starts there."""

MAX_LINE = 1_000_000
SEPARATORS = ",;\t|"


def read_lines(path: StrPath) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, each ending in LF however it was saved."""
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        number = 0
        while line := file.readline(MAX_LINE + 1):
            number += 1
            if len(line) > MAX_LINE:
                raise InputError(path, f"longer than the limit of {MAX_LINE:,} characters", number)
            if "\0" in line or not (line.isascii() or _is_unicode(line)):
                raise InputError(path, "not UTF-8 text; save it as UTF-8 text or CSV", number)
            yield line


def _is_unicode(line: str) -> bool:
    return not any("\udc80" <= character <= "\udcff" for character in line)


def read_rows(path: StrPath) -> tuple[list[Row], str]:
    """Return every row of a CSV file, with its cells as they stand, and the separator."""
    import csv  # Not needed by the votes script, whose start-up time counts.

    lines = list(read_lines(path))

    def fit(separator: str) -> tuple[int, int]:
        # The true separator splits most rows alike; a title or a decimal comma splits a few.
        sample = csv.reader(islice(filter(str.strip, lines), 50), delimiter=separator)
        try:
            widths = [len(cells) for cells in sample if len(cells) > 1]
        except csv.Error:
            return 0, 0
        return max(((widths.count(width), width) for width in widths), default=(0, 0))

    separator = max(SEPARATORS, key=fit)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    start = 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(path, f"{error}; expected CSV with every quote closed", start) from None
    return rows, separator
