"""Lists of words, and stems."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from nbexact.errors import InputError, quoted
from nbexact.files import StrPath, read_text
from nbexact.model.counts import BUCKET


def commonest(counts: Mapping[str, int], size: int) -> list[str]:
    """Return that many words, equally common ones in alphabetical order."""
    return sorted(counts, key=lambda word: (-counts[word], word))[:size]


def stem(word: str) -> str:
    return str(_stemmer().stemWord(word))


@cache
def _stemmer() -> Any:
    import Stemmer

    return Stemmer.Stemmer("english", 0)


def read_words(path: StrPath, may_repeat: bool = False) -> list[str]:
    """Read one word a line, or a list of them on one line.

    Single quotes are dropped only if every word has them, since `'acting'` is a token too.
    """
    in_brackets = r"(?s)\A(\s*)[\[{](.*)[\]}]\s*\Z"  # As Python prints a list or a set.
    text = re.sub(in_brackets, r"\1\2", read_text(path))
    found = [(number, _cells(line.strip())) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, cells) for number, cells in found if cells]
    bare = [cell for _, cells in lines for cell, is_bare in cells if is_bare]
    are_quoted = all(re.fullmatch("'.+'", cell) or cell.upper() == BUCKET for cell in bare)
    words: dict[str, int] = {}
    for number, cells in lines:
        if len(cells) > 1 and len(lines) > 1:
            line = " ".join(cell for cell, _ in cells)
            raise InputError(path, f"{quoted(line)}; expected one word a line", number)
        for cell, is_bare in cells:
            word = re.sub("^'(.+)'$", r"\1", cell) if is_bare and are_quoted else cell
            word = BUCKET if word.upper() == BUCKET else word
            if word in words and not may_repeat:
                problem = f"{quoted(word)} is also on line {words[word]}; expected each word once"
                raise InputError(path, problem, number)
            words[word] = number
    if not words:
        raise InputError(path, "no words; expected one word a line")
    return list(words)


def _cells(line: str) -> list[tuple[str, bool]]:
    """Split at separators, but not in double quotes or in a number. One character is a word.

    Each cell comes with whether it stood outside double quotes.
    """
    if len(line) == 1:
        return [(line, False)]
    cells = re.findall(r'"((?:[^"]|"")+)"|((?:[^\s,;]|(?<=\d),(?=\d))+)', line)
    return [(in_quotes.replace('""', '"') or bare, bool(bare)) for in_quotes, bare in cells]
