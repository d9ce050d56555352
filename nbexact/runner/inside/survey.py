"""Ask an interpreter to compile a program, and to say what it imports. Nothing of it is run.

Usage: python survey.py MAIN [NAME]. It prints the fields of `interpreters.Survey`, and whether the
standard library has NAME, such as `time.clock`.
"""

# ruff: noqa: UP024

import ast
import os
import sys
import warnings
from typing import Any

VERSION_NAMES = {"version_info", "hexversion", "python_version", "python_version_tuple"}
PYTHON_3_NODES = {"JoinedStr", "AnnAssign", "NamedExpr", "MatMult", "Nonlocal", "YieldFrom"}


def _nodes(path: str) -> list[Any] | None:
    try:
        with open(path, "rb") as file:
            source = file.read()
        compile(source, path, "exec", 0, True)
        return list(ast.walk(ast.parse(source)))
    except SyntaxError, ValueError, TypeError, MemoryError, RuntimeError, EnvironmentError:
        return None


def _imported(node: Any) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return [node.module] + [node.module + "." + alias.name for alias in node.names]
    return []


def _checks_version(node: Any) -> bool:
    if not isinstance(node, ast.Attribute):
        return False
    return node.attr in VERSION_NAMES or (getattr(node.value, "id", ""), node.attr) == (
        "sys",
        "version",
    )


def _makes_a_set(node: Any) -> bool:
    return isinstance(node, (ast.Set, ast.SetComp)) or getattr(node, "id", "") in (
        "set",
        "frozenset",
    )


def survey(main: str) -> dict[str, Any]:
    """Follow the program's imports through the files beside it."""
    folder = os.path.dirname(main)
    paths, imports, nodes, compiles = [main], set(), [], True
    for path in paths:
        found = _nodes(path)
        compiles = compiles and found is not None
        nodes += found or []
        for name in [name for node in found or [] for name in _imported(node)]:
            top, stem = name.partition(".")[0], os.path.join(folder, *name.split("."))
            own = [own for own in (stem + ".py", stem + "/__init__.py") if os.path.isfile(own)]
            paths += [path for path in own if path not in paths]
            place = os.path.join(folder, top)
            if not (os.path.isfile(place + ".py") or os.path.isdir(place)):
                imports.add(top)
    return {
        "compiles": compiles,
        "imports": sorted(imports),
        "is_python_3": any(type(node).__name__ in PYTHON_3_NODES for node in nodes),
        "checks_version": any(map(_checks_version, nodes)),
        "uses_sets": any(map(_makes_a_set, nodes)),
    }


def has(name: str) -> bool:
    """The caller hides every installed package, so this imports from the standard library only."""
    module, _, attribute = name.rpartition(".")
    try:
        return bool(__import__(name)) if not module else hasattr(_module(module), attribute)
    except ImportError:
        return False


def _module(name: str) -> Any:
    __import__(name)
    return sys.modules[name]


if __name__ == "__main__":
    del sys.path[0]
    import json

    warnings.simplefilter("ignore")
    sys.stdout.write(json.dumps([survey(sys.argv[1]), all(map(has, sys.argv[2:]))]))
