"""Write the record of a run: a line of JSON for each event, and each distinct value once."""

# ruff: noqa: UP024, UP031

import json
import os
import sys
from typing import Any

OPAQUE = "<a value that was not recorded>"
LARGE = 20_000
MOST_ALIKE = 12
"""Of the large values of one shape, as cross-validation makes them, only so many are kept."""
MOST_BYTES = 150_000_000
KEPT_OUTPUT = 50_000

process = os.getpid()
events: Any = None
printed: Any = None
numbers: dict[str, int] = {}
"""The number of each value that was written, by its text."""
alike: dict[Any, int] = {}
written = 0


def start() -> None:
    """Take standard output for the events, and send whatever the program prints to a file."""
    global events, printed
    events, printed = os.fdopen(os.dup(1), "w"), open("printed", "a+b", 0)  # noqa: SIM115
    os.remove("printed")
    os.dup2(printed.fileno(), 1)
    os.dup2(printed.fileno(), 2)


def _plain(value: Any) -> Any:
    """Turn sparse matrices, data frames, arrays and exact numbers into what JSON can hold."""
    if type(value).__name__ == "Placeholder" or callable(value):
        return OPAQUE
    if hasattr(value, "toarray"):
        value = value.toarray()
    if hasattr(value, "columns"):
        value = value.values
    if hasattr(value, "tolist"):
        items = value.tolist()
        return float(value) if type(items) is type(value) else items
    if hasattr(value, "__len__") and hasattr(value, "__iter__"):
        return list(value)
    if hasattr(value, "__float__"):
        return float(value)
    return getattr(value, "__dict__", None) or OPAQUE


_encoder = json.JSONEncoder(default=_plain, skipkeys=True, separators=(",", ":"))


def _encoded(value: Any) -> str:
    try:
        return _encoder.encode(value)
    except Exception:
        return _encoder.encode(OPAQUE)


def emit(kind: str, *values: Any) -> None:
    if os.getpid() == process:
        events.write('["%s",[%s]]\n' % (kind, ",".join(map(_encoded, values))))
        events.flush()


def _shape(value: Any) -> Any:
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], (list, tuple, dict)):
        return len(value), len(value[0])
    return str(value.shape) if hasattr(type(value), "shape") else None


def number(value: Any) -> int:
    """Write a value, unless an equal one was written before, and return its number."""
    global written
    shape = _shape(value)
    text = _encoded(OPAQUE if shape and alike.get(shape, 0) >= MOST_ALIKE else value)
    if text not in numbers and len(text) > LARGE:
        alike[shape] = alike.get(shape, 0) + 1
        text = _encoded(OPAQUE) if written + len(text) > MOST_BYTES else text
    if text not in numbers:
        numbers[text], written = len(numbers), written + len(text)
        events.write('["value",[%s]]\n' % text)
    return numbers[text]


def drain() -> None:
    """Report both ends of what was printed since the last time."""
    for stream in (sys.stdout, sys.stderr):
        try:  # noqa: SIM105
            stream.flush()
        except AttributeError, ValueError, EnvironmentError:
            pass
    printed.seek(0)
    text = printed.read()
    printed.truncate(0)
    if text:
        kept = text[:KEPT_OUTPUT] + text[KEPT_OUTPUT:][-KEPT_OUTPUT:]
        emit("print", kept.decode("utf-8", "replace"))
