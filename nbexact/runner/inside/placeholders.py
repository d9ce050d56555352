"""Let a program import a missing library, so that an import that it never uses costs nothing.

Any real use of what it imported raises the ImportError after all.
"""

import os
import sys
from typing import Any

builtins: Any = __import__("builtins" if sys.version_info[0] > 2 else "__builtin__")
OPERATORS = "add sub mul div truediv floordiv mod pow matmul and or"
USES = (
    "iter next len getitem contains bool nonzero hash eq ne lt le gt ge str repr format int float "
    "index neg enter fspath mro_entries instancecheck"
)


class Placeholder(object):  # noqa: UP004
    __all__ = ()

    def __init__(self, name: str, lenient: bool) -> None:
        self._name, self._lenient = name, lenient

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return self

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        at_top_level = sys._getframe(1).f_code.co_name == "<module>"
        return self if self._lenient and at_top_level else _refuse(self)

    def __setitem__(self, key: Any, value: Any) -> None:
        pass


def _refuse(placeholder: Placeholder, *arguments: Any) -> Any:
    error = ImportError("No module named " + repr(placeholder._name))
    error.name = placeholder._name
    raise error


for _use in USES.split() + [side + name for name in OPERATORS.split() for side in ("", "r")]:
    setattr(Placeholder, "__" + _use + "__", _refuse)


def _read_import(path: str, line: int) -> tuple[bool, bool]:
    """Say whether the import on that line is inside a `try`, and whether its names are used."""
    import ast

    with open(path, "rb") as file:
        nodes: list[Any] = list(ast.walk(ast.parse(file.read())))

    def imports(statements: list[Any]) -> list[Any]:
        inner: list[Any] = [node for statement in statements for node in ast.walk(statement)]
        kinds = ("Import", "ImportFrom")
        return [node for node in inner if type(node).__name__ in kinds and node.lineno == line]

    guarded = any(imports(node.body) for node in nodes if getattr(node, "handlers", None))
    aliases = [alias for statement in imports(nodes[:1]) for alias in statement.names]
    bound = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
    mentioned = {node.id for node in nodes if isinstance(node, ast.Name)}
    return guarded, "*" in bound or bool(bound & mentioned)


def install(folder: str, report: Any, lenient: bool) -> None:
    """Supply placeholders to the files in that folder, and report each with whether it is used.

    If `lenient`, top-level code may call one, as it does to make a stemmer or to draw a plot.
    """
    real_import = builtins.__import__

    def supply(name: str, frame: Any) -> bool:
        path = os.path.abspath(frame.f_code.co_filename)
        if not (path.startswith(folder + os.sep) and os.path.isfile(path)):
            return False
        guarded, used = _read_import(path, frame.f_lineno)
        if not guarded:
            report(name, used)
        return not guarded

    def import_module(name: str, *arguments: Any, **keywords: Any) -> Any:
        frame = sys._getframe(1)
        while frame.f_globals.get("__name__", "").startswith("_nbexact_") and frame.f_back:
            frame = frame.f_back
        wanted = arguments[2] if len(arguments) > 2 and arguments[2] else ()
        try:
            module = real_import(name, *arguments, **keywords)
        except ImportError:
            if not supply(name, frame):
                raise
            package = sys.modules.get(name.partition(".")[0])
            if wanted or not package:
                return Placeholder(name, lenient)
            vars(package).setdefault(name.split(".")[1], Placeholder(name, lenient))
            return package
        is_own = str(getattr(module, "__file__", "")).startswith(folder + os.sep)
        if frame.f_code.co_filename.startswith(folder) and not is_own:
            for item in wanted:
                if item != "*" and not hasattr(module, item) and supply(name + "." + item, frame):
                    setattr(module, item, Placeholder(name + "." + item, lenient))
        return module

    builtins.__import__ = import_module
