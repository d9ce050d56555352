"""Turn the exception that ended a program into plain facts: the fields of `crash.Crash`."""

# ruff: noqa: UP031

import linecache
import os
import re
import sys
import traceback
import types
from typing import Any

BUILT_IN = ("builtins", "__builtin__", "exceptions")
LONGEST_MESSAGE = 300
NLTK_ADVICE = re.compile(r"\*{9,} | Please use the NLTK Downloader.*")
"""Cut from NLTK's errors, since it is meant for the staff and lists this machine's folders."""


def is_own(path: Any, folder: str) -> bool:
    """Whether a file is the student's."""
    return isinstance(path, str) and os.path.abspath(path).startswith(folder + os.sep)


def _frames(trace: Any) -> list[Any]:
    """Return each frame and its line, the outermost first, without those of nbexact."""
    frames = []
    while trace:
        if not os.path.basename(trace.tb_frame.f_code.co_filename).startswith("_nbexact_"):
            frames.append((trace.tb_frame, trace.tb_lineno))
        trace = trace.tb_next
    return frames


def _owner(value: Any, folder: str) -> str:
    """Name the module or the class that lacks an attribute, unless the student wrote it."""
    if isinstance(value, types.ModuleType):
        return "" if is_own(vars(value).get("__file__"), folder) else value.__name__
    kind = value if isinstance(value, type) else type(value)
    module = sys.modules.get(kind.__module__)
    if kind.__module__ == "__main__" or is_own(getattr(module, "__file__", None), folder):
        return ""
    return "%s:%s" % (kind.__module__.partition(".")[0], kind.__name__)


def _missing(error: Any, frames: list[Any], folder: str) -> dict[str, Any]:
    """Say what was looked for and not found."""
    if isinstance(error, EnvironmentError):
        return {"errno": error.errno, "name": str(error.filename or "")}
    if isinstance(error, ImportError):
        own = is_own(getattr(error, "path", None), folder)
        return {} if own else {"name": getattr(error, "name", None) or "a library"}
    if isinstance(error, AttributeError):
        if not getattr(error, "name", None):  # Before Python 3.10, the error does not tell.
            return {}
        return {"name": error.name, "owner": _owner(error.obj, folder)}
    if isinstance(error, NameError):
        return {"name": getattr(error, "name", None) or ""}
    if type(error) is LookupError and frames:
        wanted = frames[-1][0].f_locals.get("resource_name", "")  # In nltk.data.find.
        return {"name": re.sub(r"^[^/]*/|[/.]zip.*|(?<=\w)/.*", "", wanted)}
    return {}


def describe(error: Any, trace: Any, folder: str) -> dict[str, Any]:
    frames = _frames(trace)
    own = [pair for pair in frames if is_own(pair[0].f_code.co_filename, folder)]
    line, code, variables = None, "", {}
    if isinstance(error, SyntaxError):
        line, code = error.lineno, error.text or ""
    elif own:
        frame, line = own[-1]
        code = linecache.getline(frame.f_code.co_filename, line)
        variables = dict(frame.f_globals, **frame.f_locals)
    library = ""
    if own and frames[-1] != own[-1]:
        innermost, _ = frames[-1]
        library = innermost.f_globals.get("__name__", "").partition(".")[0]
    words = " ".join(traceback.format_exception_only(type(error), error)[-1].split())
    facts = {
        "text": NLTK_ADVICE.sub("", words)[:LONGEST_MESSAGE],
        "kind": next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ in BUILT_IN),
        "line": line,
        "code": code.strip()[:LONGEST_MESSAGE],
        "types": [type(variables[n]).__name__ for n in re.findall(r"\w+", code) if n in variables],
        "library": library,
    }
    facts.update(_missing(error, frames, folder))
    return facts


def print_traceback(error: Any, trace: Any) -> None:
    """Print what Python would, less the frames of nbexact."""
    lines = traceback.format_exception(type(error), error, trace)
    sys.stderr.write("".join(line for line in lines if "_nbexact_" not in line))
