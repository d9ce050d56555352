"""Run an instructor's driver over a student's module, so that only the driver's lines are output.

Usage: python driving.py DRIVER NAME SCRIPT HOME ARGUMENT...

SCRIPT holds the student's code, and HOME is where that file was handed in. It becomes the module
NAME. Notebooks try things out between their functions, so a top-level statement may fail.
"""

import __future__

import ast
import os
import sys
import types
from typing import Any

MOST_HELD = 100000
"""Of the pieces of text that the student's code prints."""


class Output(object):  # noqa: UP004
    """Holds back what is printed while the student's code is running."""

    def __init__(self, stream: Any, module: Any) -> None:
        self._stream, self._globals = stream, vars(module)
        self.held: list[str] = []
        self.has_written = False

    def write(self, text: str) -> Any:
        frame: Any = sys._getframe(1)
        while frame and frame.f_globals is not self._globals:
            frame = frame.f_back
        if not frame:
            self.has_written = True
            return self._stream.write(text)
        if len(self.held) < MOST_HELD:
            self.held.append(text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _names_set_by(statement: Any) -> list[str]:
    names = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.append(node.id)
        elif isinstance(node, ast.alias):
            names.append(node.asname or node.name)
    names.append(getattr(statement, "name", "-"))
    return names


def load(module: Any, script: str) -> dict[str, BaseException]:
    """Run each statement. Return, for each name that was not set, the error that kept it so."""
    with open(script, "rb") as file:
        source = file.read()
    futures = sum(getattr(__future__, n).compiler_flag for n in __future__.all_feature_names)
    flags = compile(source, script, "exec", 0, True).co_flags & futures
    tree = ast.parse(source)
    failures: dict[str, BaseException] = {}
    for statement in tree.body[:]:
        tree.body = [statement]
        try:
            eval(compile(tree, script, "exec", flags, True), vars(module))
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            for name in _names_set_by(statement):
                failures.setdefault(name, error)
    return failures


def main(driver: str, name: str, script: str, home: str) -> None:
    sys.argv[:5] = [driver]
    sys.path[:1] = [os.path.dirname(home), os.path.dirname(driver)]
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = home
    stream = sys.stdout
    output = sys.stdout = Output(stream, module)
    failures = load(module, script)
    del output.held[:]
    with open(driver, "rb") as file:
        code = compile(file.read(), driver, "exec", 0, True)
    try:
        eval(code, {"__name__": "__main__", "__file__": driver})
    except (NameError, AttributeError, ImportError) as error:
        missing = getattr(error, "name_from", None) or getattr(error, "name", None) or ""
        if isinstance(failures.get(missing), Exception):
            raise failures[missing]  # noqa: B904 (Python 2 has no `from`)
        raise
    finally:
        if not output.has_written:  # The handout's function is what prints the lines.
            stream.write("".join(output.held))


if __name__ == "__main__":
    main(*sys.argv[1:5])
