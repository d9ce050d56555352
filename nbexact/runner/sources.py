"""Source files as students save them: in any usual encoding, as notebooks, or exported from one."""

import ast
import json
import re
import textwrap
import threading
import warnings
from contextlib import suppress
from pathlib import Path

from nbexact.errors import InputError, quoted
from nbexact.files import decode
from nbexact.runner.versions import NEWER_SYNTAX, PYTHON_2_SYNTAX

NOTEBOOK = ".ipynb"
MAX_SOURCE_BYTES = 1_000_000
MAX_NOTEBOOK_BYTES = 50_000_000
"""Its outputs may hold pictures."""
COMPILING = threading.Lock()
"""Held while the warnings that a student's code raises are switched off."""
CODING = re.compile(r"\A((?:.*\n)?[ \t]*#.*?)coding[:=]")
PIECES = re.compile(
    r"\#.*"
    r'|"{3}(?:\\[\s\S]|[^\\])*?"{3}'
    r"|'{3}(?:\\[\s\S]|[^\\])*?'{3}"
    r'|"(?:\\[\s\S]|[^"\\\n])*"'
    r"|'(?:\\[\s\S]|[^'\\\n])*'"
    r"|\\\n|[][(){}\n]"
)
"""Comments, strings, brackets and line ends: all that tells where a statement starts."""
NOT_PYTHON = re.compile(
    r"([ \t]*)(?:%time[ \t]+(?P<timed>.*)"
    r"|(?:[%!?]|\w+ *= *(?:!|%\w|get_ipython\(\))|get_ipython\(\)|[\w.]+\?+$"
    r"|(?:pip3?|conda) install |(?:ls|pwd)$|cd +[\w/.~])(?:.*\\\n)*.*)",
    re.MULTILINE,
)
EXPORTED_CELL = re.compile(r"^get_ipython\(\)\.run_cell_magic(\(.*\))[ \t]*$", re.MULTILINE)
PYTHON_CELLS = ("time", "timeit", "capture", "prun", "writefile", "file")
"""The cell magics whose body is Python."""


def read_source(path: Path) -> str:
    with path.open("rb") as file:
        return decode(file.read(MAX_SOURCE_BYTES))


def without_magics(code: str) -> str:
    r"""Put `pass` for each line that only IPython understands.

    >>> print(without_magics("%matplotlib inline\nif x:\n  !ls\n%time y = (x\n % 2)"))
    pass
    if x:
      pass
    y = (x
     % 2)
    """
    done, position = "", 0
    while position < len(code):
        if magic := NOT_PYTHON.match(code, position):
            indent = magic[1]
            if magic["timed"]:
                done += indent
                position = magic.start("timed")
            else:
                done += indent + "pass"
                position = magic.end()
        end = _end_of_statement(code, position)
        done += code[position:end]
        position = end
    return done


def _end_of_statement(code: str, start: int) -> int:
    """Return the position after the next line end that is outside brackets and strings."""
    depth = 0
    for piece in PIECES.finditer(code, start):
        if piece[0] in ("(", "[", "{"):
            depth += 1
        elif piece[0] in (")", "]", "}"):
            depth -= 1
        elif piece[0] == "\n" and depth <= 0:
            return piece.end()
    return len(code)


def _cell_code(magic: str, line: str, body: str) -> str:
    writes_other_file = magic in ("writefile", "file") and not line.strip().endswith(".py")
    return body if magic in PYTHON_CELLS and not writes_other_file else ""


def _exported_cell(call: re.Match[str]) -> str:
    with suppress(ValueError, SyntaxError, TypeError, AttributeError):
        return _cell_code(*ast.literal_eval(call[1]))
    return call[0]


def _cells(path: Path) -> list[str]:
    """Return the Python in each code cell."""
    try:
        with path.open("rb") as file:
            notebook = json.loads(file.read(MAX_NOTEBOOK_BYTES))
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        code = [cell for cell in cells if cell["cell_type"] == "code"]
        texts = ["".join(cell.get("source", cell.get("input"))) for cell in code]
    except (ValueError, TypeError, LookupError, RecursionError):
        expected = f"expected a Jupyter notebook of at most {MAX_NOTEBOOK_BYTES // 10**6} MB"
        raise InputError(path.name, expected) from None
    for index, text in enumerate(texts):
        if magic := re.match(r"\s*%%(\w+)(.*)\n?([\s\S]*)", text):
            text = _cell_code(*magic.groups())
        texts[index] = without_magics(textwrap.dedent(text.replace("\r\n", "\n")))
    return texts


def _is_python(cell: str) -> bool:
    """Whether some Python accepts it. In a notebook, any other cell fails and harms nothing."""
    try:
        with COMPILING, warnings.catch_warnings(action="ignore"):
            ast.parse(cell)
    except SyntaxError as error:
        line = (error.text or "").strip()
        is_old = isinstance(error, TabError) or PYTHON_2_SYNTAX.search(line)
        return bool(is_old or NEWER_SYNTAX.search(line))
    except (ValueError, MemoryError, RecursionError):
        return False
    return True


def _notebook_code(path: Path) -> str:
    script = "\n".join(filter(_is_python, _cells(path))) + "\n"
    if "display(" in script:
        return "from pprint import pprint as display\n" + script
    return script


def as_script(path: Path) -> bytes:
    """Return a Python file or a notebook as a script that any Python can read."""
    if path.suffix == NOTEBOOK:
        return _encoded(_notebook_code(path))
    content = path.read_bytes()
    original = text = decode(content)
    if re.search(r"^\s*(get_ipython\(\)|[%!]\w)", text, re.MULTILINE):
        text = without_magics(EXPORTED_CELL.sub(_exported_cell, text.replace("\r\n", "\n")))
    if text == original and content.isascii():
        return content
    return _encoded(text)


def _encoded(text: str) -> bytes:
    # Even Python 2 takes a byte order mark to mean UTF-8, so long as no comment says otherwise.
    return CODING.sub(r"\1", text).encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def repair(path: Path) -> str | None:
    """Save a source file as its tools expect it, and return a note if that is worth one.

    A notebook gets a script beside it.
    """
    if path.suffix == NOTEBOOK:
        path.with_suffix(".py").write_bytes(as_script(path))
        left_out = [str(n) for n, cell in enumerate(_cells(path), 1) if not _is_python(cell)]
        note = f"Took the code cells of {quoted(path.name, 80)} as a script"
        if left_out:
            note += f", less those that are not Python: {', '.join(left_out[:20])}"
        return f"{note}."
    content = path.read_bytes()
    text = decode(content)
    repaired = as_script(path) if path.suffix == ".py" else text.encode()
    if repaired != content:
        path.write_bytes(repaired)
    return None if content.endswith(text.encode()) else f"Saved {quoted(path.name, 80)} as UTF-8."
