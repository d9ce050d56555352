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
    is_sys_version = getattr(node.value, "id", "") == "sys" and node.attr == "version"
    return is_sys_version or node.attr in VERSION_NAMES


def _makes_a_set(node: Any) -> bool:
    if isinstance(node, ast.Name):
        return node.id in ("set", "frozenset")
    return isinstance(node, (ast.Set, ast.SetComp))


def _files_of(module: str, folder: str) -> list[str]:
    stem = os.path.join(folder, *module.split("."))
    return [path for path in (stem + ".py", stem + "/__init__.py") if os.path.isfile(path)]


def _is_in(folder: str, package: str) -> bool:
    place = os.path.join(folder, package)
    return os.path.isfile(place + ".py") or os.path.isdir(place)


def survey(main: str) -> dict[str, Any]:
    """Follow the program's imports through the files beside it."""
    folder = os.path.dirname(main)
    paths, imports, nodes, compiles = [main], set(), [], True
    for path in paths:
        found = _nodes(path)
        if found is None:
            compiles = False
            continue
        nodes += found
        for module in [name for node in found for name in _imported(node)]:
            paths += [file for file in _files_of(module, folder) if file not in paths]
            package = module.partition(".")[0]
            if not _is_in(folder, package):
                imports.add(package)
    return {
        "compiles": compiles,
        "imports": sorted(imports),
        "is_python_3": any(type(node).__name__ in PYTHON_3_NODES for node in nodes),
        "checks_version": any(map(_checks_version, nodes)),
        "uses_sets": any(map(_makes_a_set, nodes)),
    }


def has(name: str) -> bool:
    """Whether the standard library has this name. The caller hides every installed package."""
    module, _, attribute = name.rpartition(".")
    try:
        __import__(module or name)
        return not module or hasattr(sys.modules[module], attribute)
    except ImportError:
        return False


if __name__ == "__main__":
    del sys.path[0]
    import json

    warnings.simplefilter("ignore")
    sys.stdout.write(json.dumps([survey(sys.argv[1]), all(map(has, sys.argv[2:]))]))
