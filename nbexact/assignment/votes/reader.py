"""Votes files, as the handout gives them and as people save them."""

import io
import os
import re
from collections.abc import Iterator
from itertools import chain

from nbexact.assignment.votes.model import PARTIES, VOTES
from nbexact.errors import InputError, quoted
from nbexact.files import (
    MAX_BYTES,
    SEPARATORS,
    StrPath,
    as_text,
    in_blocks,
    is_workbook,
    read_bytes,
    with_line_feeds,
)
from nbexact.model.counts import UNKNOWN

MAX_TITLE_LINES = 10
PADDING = " \t\xa0\ufeff\"'"
VALUES = (*VOTES, UNKNOWN)
VOTE_LIKE = {*VALUES, "yes", "no", "yea", "nay"}
PARTY_LIKE = {*PARTIES, "dem", "rep"}
CLASS_HEADINGS = {"party", "class", "label"}
SWAPPED = "the training file comes first, then the test file"


class VotesFile:
    """Training data or, if `training` is given, test data to go with it. It is read once.

    The first row of votes fixes the separator, the party's column if it has one, and in
    training data the number of votes. Iterating gives blocks of rows without their separators.
    """

    def __init__(self, path: StrPath, training: VotesFile | None = None) -> None:
        self.path, self.training = path, training
        self.width: int = training.width if training else 0
        self.header: list[str] = []
        self._blocks = in_blocks(_text(path), path)
        self._separator, self._party_column = ",", 0
        line = self._skip_titles()
        if not line and not training:
            raise InputError(path, "no training rows; expected lines such as democrat,y,n,?")
        if not line and self.header and len(self.header) != self.width:
            raise InputError(path, "no rows of votes; expected lines such as y,n,?")
        cells = self._cells(line)
        self._has_party = not training or _has_party_at_an_end(cells)
        if line and not training:
            self.width = max(len(cells) - 1, 1)
        is_party_last = cells[0] in VALUES and cells[-1] not in VALUES
        if self._has_party and is_party_last:
            self._party_column = -1
        names = training.vote_names if training else []
        if self.vote_names != names and sorted(self.vote_names) == sorted(names):
            raise InputError(path, "the header is in another order; expected the training file's")

    @property
    def vote_names(self) -> list[str]:
        if not self._has_party:
            return self.header
        return self.header[:-1] if self._party_column else self.header[1:]

    def _skip_titles(self) -> str:
        """Leave the blocks at the first line that looks like votes, and return that line."""
        titles = 0
        for first, block in self._blocks:
            lines = io.StringIO(block)
            for number, line in enumerate(lines, first):
                if not line.strip(PADDING + SEPARATORS + "\n"):
                    continue
                self._separator = next((s for s in SEPARATORS if s in line.strip()), " ")
                cells = self._cells(line)
                if _looks_like_votes(cells, prose=self._separator == " "):
                    self._blocks = chain([(number, line + lines.read())], self._blocks)
                    return line
                self.header, titles = cells, titles + 1
                if titles > MAX_TITLE_LINES:
                    problem = f"expected rows of y, n and ? after at most {MAX_TITLE_LINES} titles"
                    raise InputError(self.path, problem, number)
        return ""

    def _plain(self, text: str) -> str:
        """Rewrite lines in lower case, with commas, and without quotes or padding."""
        table = dict.fromkeys(PADDING, "") | dict.fromkeys(";|" + self._separator, ",")
        plain = text.lower().translate({ord(old): new or None for old, new in table.items()})
        return re.sub(",,+", ",", plain) if self._separator == " " else plain

    def _cells(self, line: str) -> list[str]:
        return self._plain(line).strip(",\n").split(",")

    def _row_pattern(self) -> str:
        vote, party = "[yn?]", "(?:democrat|republican)"
        runs, rest = divmod(self.width - 1, 64)  # Written out, a pattern matches twice as fast.
        votes = vote + f",{vote}" * rest
        if runs:
            run = f",{vote}" * 64
            votes += f"(?:{run}){{{runs}}}"
        if not self._has_party:
            return votes
        return f"{votes},{party}" if self._party_column else f"{party},{votes}"

    def __iter__(self) -> Iterator[list[str]]:
        bad_line = re.compile(f"\n(?!,*(?:{self._row_pattern()},*)?$)(.*)", re.MULTILINE)
        for number, block in self._blocks:
            plain = "\n" + self._plain(block)
            if bad := bad_line.search(plain):
                fault = self._fault(bad[1].strip(",").split(","))
                raise InputError(self.path, fault, number + plain.count("\n", 0, bad.start()))
            if self.training and self._has_party:
                plain = plain.replace(PARTIES[0], "").replace(PARTIES[1], "")
            yield plain.translate({ord(","): None}).split()

    def _fault(self, cells: list[str]) -> str:
        if not self._has_party and _has_party_at_an_end(cells):
            return "a row with a party; expected votes alone, as in the first row"
        if self._has_party:
            if {*cells} <= {*VALUES}:
                hint = "as in the first row" if self.training else SWAPPED
                return f"a row with no party; expected democrat or republican ({hint})"
            if (party := cells.pop(self._party_column)) not in PARTIES:
                return f"the party is {quoted(party)}; expected democrat or republican"
        for position, vote in enumerate(cells, 1):
            if vote not in VALUES:
                return f"vote {position} is {quoted(vote)}; expected y, n or ?"
        source = self.training.path if self.training else "the first row"
        wanted = f"{self.width}, as in {source}" if cells else "votes after the party"
        noun = "vote" if len(cells) == 1 else "votes"
        return f"{len(cells)} {noun}; expected {wanted}"


def _has_party_at_an_end(cells: list[str]) -> bool:
    return cells[0] in PARTIES or cells[-1] in PARTIES


def _text(path: StrPath) -> str:
    """Return lines of votes. Delimited text is checked in whole blocks, which is much quicker."""
    content = read_bytes(path, max(MAX_BYTES, os.path.getsize(path)))  # Only a pipe has a limit.
    if not is_workbook(content):
        text = with_line_feeds(as_text(content, path))
        if not text.lstrip().startswith(("%", "@", '"')):
            return text
    from nbexact.grid import parse_grid

    grid = parse_grid(content, path)
    if not grid.attributes:
        return with_line_feeds(grid.text)
    lines = [""] * grid.lines[-1]
    for number, cells in zip(grid.lines[1:], grid.rows[1:], strict=True):
        lines[number - 1] = ",".join(cells)
    return "\n".join(lines)


def _looks_like_votes(cells: list[str], prose: bool = False) -> bool:
    """Tell a row of votes, however mistyped, from a title or a header.

    >>> rows = ["demcrat,y", "0,1,1", "ynn?", "x", "party,vote1", "1,2,3", "votes(y/n)"]
    >>> [_looks_like_votes(row.split(",")) for row in rows]
    [True, True, True, True, False, False, False]
    """
    text = "".join(cells).replace(PARTIES[0], "").replace(PARTIES[1], "")
    letters = "".join(letter for letter in text if letter.isalnum() or letter == UNKNOWN)
    names = [cell for cell in cells if cell]
    ends = {cells[0], cells[-1]}
    is_header = bool(ends & CLASS_HEADINGS) and len(set(names) - set(VALUES)) > 1
    if is_header:
        return False
    has_vote_cells = 3 * sum(cell in VOTE_LIKE for cell in cells) >= len(cells)
    is_mostly_vote_letters = 2 * sum(map(letters.count, VALUES)) > len(letters)
    repeats_its_cells = len(names) > 1 and 2 * len(set(names)) <= len(names) + 1
    is_sentence = prose and len(letters) >= 2 * len(cells)
    has_party = bool(ends & PARTY_LIKE) and not is_sentence
    is_one_letter = len(letters) == 1
    return (
        has_vote_cells or is_mostly_vote_letters or repeats_its_cells or has_party or is_one_letter
    )
