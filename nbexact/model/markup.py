"""A document of headings, paragraphs and tables, in Markdown or LaTeX. All its text is escaped."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nbexact.errors import printable

COLUMNS_A_PAGE = 3
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*-,!?'"},  # Or they could join what stands beside them.
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
}
_LATEX_OTHERS = "ßæÆøØœŒłŁðÐþÞșȘțȚ‘’“”–—…£€¥°§±×÷µ¡¿«»"  # noqa: RUF001
_LATEX_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"


class Heading(NamedTuple):
    text: str
    level: int = 2


Table = Sequence[Sequence[str]]
"""The first row is the header, and the longest."""
Block = Heading | str | list[list[str]]


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable(text))


def markdown(blocks: Iterable[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {markdown_text(block.text).replace('#', '&num;')}")
        elif isinstance(block, str):
            parts.append(markdown_text(block))
        else:
            parts.append(_markdown_table(block))
    return "\n\n".join(parts) + "\n"


def _markdown_table(table: Table) -> str:
    header, *rows = ([markdown_text(cell.strip()) for cell in row] for row in _padded(table))
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _padded(table: Table) -> list[list[str]]:
    return [[*row, *[""] * (len(table[0]) - len(row))] for row in table]


def latex_text(text: str) -> str:
    """A character that pdfLaTeX has no glyph for is written as its code."""

    def written(character: str) -> str:
        if character.isascii():
            return _LATEX.get(character, character)
        parts = unicodedata.normalize("NFD", character)
        is_accented = len(parts) == 2 and parts[0].isascii() and parts[1] in _LATEX_ACCENTS
        if (is_accented and ord(character) < 0x180) or character in _LATEX_OTHERS:
            return character
        return f"{{[}}U+{ord(character):04X}{{]}}"

    return "".join(map(written, printable(text)))


def latex(blocks: Iterable[Block]) -> str:
    parts = [
        "\\documentclass{article}\n\\usepackage[T1]{fontenc}\n\\usepackage[utf8]{inputenc}\n"
        "\\usepackage{array,longtable,textcomp}\n\\usepackage[margin=2cm]{geometry}\n"
        "\\setlength{\\parindent}{0pt}\n\\setlength{\\LTleft}{0pt}\n\\begin{document}"
    ]
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"\\{'sub' * (block.level - 1)}section*{{{latex_text(block.text)}}}")
        elif isinstance(block, str):
            parts.append(latex_text(block))
        else:
            rows = _padded(block)
            for start in range(1, max(len(rows[0]), 2), COLUMNS_A_PAGE):
                page = [[row[0], *row[start : start + COLUMNS_A_PAGE]] for row in rows]
                parts.append(_latex_table(page))
    return "\n\n".join([*parts, "\\end{document}\n"])


def _latex_table(table: Table) -> str:
    width = len(table[0])
    column = f">{{\\raggedright\\arraybackslash}}p{{{0.9 / max(width, 3):.3f}\\linewidth}}"
    cells = (
        [latex_text(cell.strip()).replace("/", "/\\allowbreak{}") for cell in r] for r in table
    )
    header, *rows = (" & ".join(own) + " \\\\" for own in cells)
    lines = [f"\\begin{{longtable}}{{*{{{width}}}{{{column}}}}}", header, "\\hline\\endhead", *rows]
    return "\n".join([*lines, "\\end{longtable}"])
