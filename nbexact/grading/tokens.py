"""Source code as tokens: for colour in the report, and for comparison whatever its names."""

import sys
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy
from pygments import token
from pygments.lexers import get_lexer_by_alias

from nbexact.runner.languages import BY_SUFFIX, HEADERS

RUN_LENGTH, WINDOW = 12, 4
"""Runs of this many tokens are compared. A copied passage of 15 always shares a fingerprint."""
COLOURS = {
    "c": (token.Comment, token.String.Doc),
    "s": (token.String,),
    "n": (token.Number,),
    "k": (token.Keyword, token.Operator.Word),
    "f": (token.Name.Function, token.Name.Class),
    "b": (token.Name.Builtin,),
}
"""A letter for each colour, with the kinds of token that get it. The first that fits holds."""
PLAIN = "p"


class Token(NamedTuple):
    kind: Any
    text: str
    line: int


class Fingerprint(NamedTuple):
    value: int
    first_line: int
    last_line: int


def language_of(name: str) -> str | None:
    suffix = PurePath(name).suffix
    return "C++" if suffix in HEADERS else BY_SUFFIX[suffix].name if suffix in BY_SUFFIX else None


@cache
def _lexer(language: str) -> Any:
    return get_lexer_by_alias(language.lower(), stripnl=False, ensurenl=False)


def tokens_of(text: str, language: str) -> list[Token]:
    tokens, line = [], 1
    for kind, piece in _lexer(language).get_tokens(text):
        tokens.append(Token(kind, piece, line))
        line += piece.count("\n")
    return tokens


@cache
def _colour(kind: Any) -> str:
    fitting = (key for key, kinds in COLOURS.items() if any(kind in own for own in kinds))
    return next(fitting, PLAIN)


def colours(tokens: list[Token]) -> str:
    """Write each stretch of one colour as its letter and its length, as in `k3p1f4`.

    Lengths are in UTF-16 units, as the page counts them.
    """
    stretches: list[list[Any]] = []
    for kind, text, _ in tokens:
        length = len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2
        if stretches and (stretches[-1][0] == _colour(kind) or text.isspace()):
            stretches[-1][1] += length
        else:
            stretches.append([_colour(kind), length])
    return "".join(f"{colour}{length}" for colour, length in stretches)


@cache
def _stand_in(kind: Any) -> str | None:
    """Return what every token of a kind counts as: "" for nothing, and None for itself."""
    if kind in token.Comment or kind in token.String.Doc or kind in token.Text:
        return ""
    return "name" if kind in token.Name else "text" if kind in token.String else None


def _essence(tokens: list[Token]) -> Iterator[tuple[str, int]]:
    """Yield what renaming, rewording and new comments do not change, with each one's line."""
    previous = ""
    for kind, text, line in tokens:
        word = text.strip() if (stand_in := _stand_in(kind)) is None else stand_in
        if word and not word == previous == "text":
            yield word, line
        previous = word or previous


@cache
def _winnow() -> Any:
    """Import copydetect's sampler without its plots, whose import would take a second."""
    mode = sys.get_lazy_imports()
    sys.set_lazy_imports("all")
    try:
        import copydetect  # noqa: F401
    finally:
        sys.set_lazy_imports(mode)
    from copydetect.utils import winnow

    return winnow


def fingerprints(tokens: list[Token], every_run: bool = False) -> list[Fingerprint]:
    """Return a sample of the runs of tokens, chosen so that two copies choose alike."""
    essence = list(_essence(tokens))
    words = [word.encode(errors="replace") for word, _ in essence]
    starts = range(len(words) - RUN_LENGTH + 1)
    values = [zlib.crc32(b" ".join(words[start : start + RUN_LENGTH])) for start in starts]
    chosen: Any = starts
    if values and not every_run:
        chosen = _winnow()(numpy.array(values), WINDOW, remove_duplicates=False)[1].tolist()
    return [Fingerprint(values[n], essence[n][1], essence[n + RUN_LENGTH - 1][1]) for n in chosen]
