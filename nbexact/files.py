"""Text and delimited files, as editors and spreadsheets save them."""

import io
import os
import re
from collections.abc import Iterator
from itertools import islice

from nbexact.errors import InputError

StrPath = str | os.PathLike[str]
Row = tuple[int, list[str]]
"""A line number and the cells of the row that starts there."""

MAX_LINE = 1_000_000
SEPARATORS = ",;\t|"
NOT_TEXT = "[\0\udc80-\udcff]"
"""A NUL, as UTF-16 and binary files hold, or a byte that did not decode."""


def read_blocks(path: StrPath) -> Iterator[tuple[int, str]]:
    """Yield a UTF-8 file in blocks of whole lines, each block with its first line's number.

    Lines end in LF however they were saved.
    """
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        number = 1
        while block := file.read(MAX_LINE) + file.readline(MAX_LINE + 1):
            if ("\0" in block or not block.isascii()) and (bad := re.search(NOT_TEXT, block)):
                number += block.count("\n", 0, bad.start())
                raise InputError(path, "not UTF-8 text; save it as UTF-8 text or CSV", number)
            last = block.rfind("\n", 0, -1) + 1  # Only the last line can be too long.
            if len(block) - last > MAX_LINE:
                number += block.count("\n", 0, last)
                raise InputError(path, f"longer than the limit of {MAX_LINE:,} characters", number)
            yield number, block
            number += block.count("\n")


def read_lines(path: StrPath) -> Iterator[str]:
    for _, block in read_blocks(path):
        yield from io.StringIO(block)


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
    # Two blank lines at the end stay a row of their own unless an open quote swallows them.
    reader = csv.reader([*lines, "\n", "\n"], delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    start = 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(path, f"{error}; expected CSV with every quote closed", start) from None
    if rows[-1][1]:
        raise InputError(path, "a quote is never closed; expected a matching one", rows[-1][0])
    return rows[:-2], separator


def make_empty_folder(path: StrPath) -> None:
    """Make a folder to write into, and refuse one in which something could be overwritten."""
    if not os.path.exists(path):
        os.makedirs(path)
    elif os.listdir(path):
        raise InputError(path, "already holds files; expected a new or empty folder")
